//! Replacing parts of a file.

use std::borrow::Cow;

use base::text::{check_not_lossy, check_not_mixed, encoding_named};
use base::{Error, Result};

use super::draft::Draft;
use super::splice::{Replacement, splice};
use super::unseen::check_expected;
use crate::access::Access;
use crate::journal::Action;

const MAX_EDITS: usize = 1000;

impl Access {
    /// All edits or none. `label` names the encoding, and `expected` the version that the file must have.
    pub fn draft_edit(
        &self,
        path: &str,
        edits: &[Replacement],
        label: Option<&str>,
        expected: Option<&str>,
    ) -> Result<Draft> {
        if !(1..=MAX_EDITS).contains(&edits.len()) {
            return Err(Error::invalid(format!("`edits` must hold 1 to {MAX_EDITS} of {{oldText, newText}}")));
        }
        let encoding = encoding_named(label)?;
        let place = self.door.enter(path)?;
        place.check_changeable()?;
        let (node, old) = place.load_file()?;
        if let Some(expected) = expected {
            check_expected(&place, expected, Some(node.version))?;
        }
        // An edit of the real text would tell, by matching or not, what a secret is.
        let hidden = self.door.hidden(place.path(), &old);
        let mut content = Cow::from(hidden.shown());
        for (index, edit) in edits.iter().enumerate() {
            self.check_cancelled()?;
            check_not_lossy(&edit.new_text, &old, encoding)?;
            check_not_mixed(&edit.new_text, &old, label)?;
            let spliced = splice(&content, encoding, edit, self.door.project.files.max_file_size);
            content = spliced.map(Cow::from).map_err(|error| {
                let which = format!("edit {} of {}", index + 1, edits.len());
                Error::new(error.kind, format!("`{}` is unchanged, as {which} failed: {error}", place.shown()))
            })?;
        }
        let content = hidden.restore(content.into_owned(), &place.shown())?;
        let mut draft = Draft::new(Action::Edit, place.path());
        draft.put(&place, Some((node, old)), content)?;
        Ok(draft)
    }
}
