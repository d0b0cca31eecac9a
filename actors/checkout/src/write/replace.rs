//! Writing a file whole, appending to one, and making a folder.

use base::text::{Version, check_not_lossy, check_not_mixed, encode, encoding_named, encoding_of, is_utf16};
use base::{Error, Result};
use encoding_rs::Encoding;

use super::draft::{Draft, cannot_write};
use super::unseen::{Fate, check_expected};
use crate::access::Access;
use crate::journal::Action;
use crate::node::Node;
use crate::notebook;

const MAX_CONTENT_BYTES: usize = 10 << 20;

pub struct NewText<'a> {
    pub content: &'a str,
    /// A WHATWG label.
    pub encoding: Option<&'a str>,
    pub append: bool,
}

impl Access {
    /// With an `expected` version, that takes the place of the check for unseen work.
    pub fn draft_write(&self, path: &str, new: &NewText, expected: Option<&str>) -> Result<Draft> {
        if new.content.len() > MAX_CONTENT_BYTES {
            return Err(Error::invalid(format!(
                "`content` is too large: {} bytes, over the limit of 10 MB",
                new.content.len()
            ))
            .hint("Write it in parts, with `append`."));
        }
        let named = encoding_named(new.encoding)?;
        let place = self.door.enter(path)?;
        let adds_to_secret = new.append && place.is_env_file() && place.is_secret();
        if adds_to_secret { place.check_unprotected() } else { place.check_changeable() }?;
        if path.ends_with('/') || place.metadata().is_some_and(|metadata| !metadata.is_file()) {
            return Err(cannot_write(&self.door, place.entry(), "it is a directory, FIFO, socket or device"));
        }
        if notebook::is_notebook(place.path()) && notebook::is_view(new.content) {
            return Err(Error::invalid(format!(
                "`{}` is unchanged: that is the view of its cells, not its JSON",
                place.shown()
            ))
            .hint("Read it with `raw: true`, and change that."));
        }

        let old = place.load()?;
        let (node, old_bytes) = old.as_ref().map_or((None, &[][..]), |(node, bytes)| (Some(*node), bytes));
        let version = |node: Node| {
            if adds_to_secret { Version::of_secret(old_bytes.len() as u64) } else { node.version }
        };
        match (expected, node) {
            (Some(expected), _) => check_expected(&place, expected, node.map(version))?,
            (None, Some(node)) if !new.append => self.check_seen(&place, node, Fate::Rewritten)?,
            (None, None) => self.notice_if_taken_away(&place)?,
            _ => {}
        }
        let content = match new.append && !old_bytes.is_empty() {
            true => new.appended(old_bytes, named, adds_to_secret)?,
            false => {
                self.door.hidden(place.path(), old_bytes).restore(new.replacing(old_bytes, named)?, &place.shown())?
            }
        };

        let mut draft = Draft::new(if new.append { Action::Append } else { Action::Write }, place.path());
        draft.secret_addition = adds_to_secret.then(|| new.content.into());
        if old.is_none() {
            draft.make_folders(&self.door, place.path().parent())?;
        }
        draft.put(&place, old, content)?;
        Ok(draft)
    }

    pub fn draft_mkdir(&self, path: &str) -> Result<Draft> {
        let place = self.door.enter(path)?;
        place.check_unprotected()?;
        let mut draft = Draft::new(Action::Mkdir, place.path());
        draft.make_folders(&self.door, Some(place.path()))?;
        Ok(draft)
    }
}

impl NewText<'_> {
    fn appended(&self, old: &[u8], named: &'static Encoding, is_secret: bool) -> Result<Vec<u8>> {
        check_not_mixed(self.content, old, self.encoding)?;
        let encoding = encoding_of(old, named).0;
        // The agent cannot see whether a secret's last line is ended, and would spoil its value.
        let is_open = is_secret && !self.content.starts_with(['\n', '\r']) && !named.decode(old).0.ends_with('\n');
        Ok([old, &encode(if is_open { "\n" } else { "" }, encoding)?, &encode(self.content, encoding)?].concat())
    }

    /// A file that is read and written back keeps its BOM, unless an encoding is named. New UTF-16 gets one.
    fn replacing(&self, old: &[u8], named: &'static Encoding) -> Result<Vec<u8>> {
        check_not_lossy(self.content, old, named)?;
        let marked = Encoding::for_bom(old).map(|(marked, _)| marked);
        let encoding = marked.filter(|_| self.encoding.is_none()).unwrap_or(named);
        let needs_bom = match marked {
            _ if self.encoding.is_none() => marked.is_some(),
            Some(_) => is_utf16(encoding),
            None => is_utf16(encoding) && !old.contains(&0),
        };
        let bom = if needs_bom && !self.content.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
        Ok([encode(bom, encoding)?, encode(self.content, encoding)?].concat())
    }
}
