//! Knowing a file that has come for one that has gone, so that its lines keep their owners.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::text::Version;

use super::moves::departing;
use crate::journal::{KnownFile, Ownership};
use crate::node::Node;
use crate::owners::baseline::Baseline;
use crate::owners::lines::{Maker, Passage, State, follow};

/// With more of them gone, only a file with the very same content counts as renamed.
const MOST_COMPARED: usize = 20;

/// The files that a look has found gone.
#[derive(Default)]
pub struct Renames {
    /// Those with uncommitted lines, and by their blobs the others.
    unclaimed: HashMap<Version, Vec<Departed>>,
    committed: HashMap<String, Vec<Ownership>>,
    /// Those whose lines were all found under another name.
    renamed: HashSet<PathBuf>,
}

struct Departed {
    path: PathBuf,
    node: Node,
    ownership: Ownership,
    /// Read when it is first compared.
    state: Option<State>,
}

impl Renames {
    pub fn note_gone(&mut self, path: &Path, known: Option<&KnownFile>, baseline: Option<&Baseline>) {
        let changed = known.filter(|known| known.differs);
        let ownership = departing(path, changed.map_or_default(|known| known.ownership.clone()), baseline);
        match (changed.map(|known| known.node), &ownership.moved) {
            (Some(Some(node)), _) => {
                let departed = Departed { path: path.into(), node, ownership, state: None };
                self.unclaimed.entry(node.version).or_default().push(departed);
            }
            (None, Some(moved)) => self.committed.entry(moved.blob.clone()).or_default().push(ownership),
            _ => {}
        }
    }

    pub fn is_renamed(&self, path: &Path) -> bool {
        self.renamed.contains(path)
    }

    /// The owners that a file brings along from its old name. `load` gives a past state of a path.
    pub fn owners_of(
        &mut self,
        path: &Path,
        file: &State,
        maker: &Maker,
        load: impl Fn(Node, &Path) -> State,
    ) -> Option<Ownership> {
        let (source, before) = match self.take_equal(path, file.node?) {
            Some(source) => (source, file.clone()),
            None if let Some(ownership) = self.take_committed(file) => return Some(ownership),
            None => self.take_similar(file, load)?,
        };
        let followed = follow(&Passage::in_place(&State::default(), &before, file, &source.ownership), maker);
        self.renamed.extend(followed.victims.is_empty().then_some(source.path));
        Some(Ownership { moved: source.ownership.moved.filter(|_| before.node == file.node), ..followed.ownership })
    }

    fn take_committed(&mut self, file: &State) -> Option<Ownership> {
        let blob = (!self.committed.is_empty()).then(|| file.blob_id())??;
        self.committed.get_mut(&blob.to_string())?.pop()
    }

    /// Of equal files the one with the same name, which is all that tells empty ones apart.
    fn take_equal(&mut self, path: &Path, node: Node) -> Option<Departed> {
        let equal = self.unclaimed.get_mut(&node.version)?;
        let namesake = equal.iter().position(|departed| departed.path.file_name() == path.file_name());
        let chosen = namesake.or_else(|| (node.version != Version::of(b"")).then_some(0))?;
        let source = equal.remove(chosen);
        if equal.is_empty() {
            self.unclaimed.remove(&node.version);
        }
        Some(source)
    }

    /// As git does, it asks for half of the lines.
    fn take_similar(&mut self, file: &State, load: impl Fn(Node, &Path) -> State) -> Option<(Departed, State)> {
        if !(1..=MOST_COMPARED).contains(&self.unclaimed.len()) {
            return None;
        }
        let lines: HashSet<_> = file.lines().into_iter().collect();
        let score = |(version, equal): (&Version, &mut Vec<Departed>)| {
            let Departed { path, node, state, .. } = &mut equal[0];
            let old: HashSet<_> = state.get_or_insert_with(|| load(*node, path)).lines().into_iter().collect();
            let common = old.intersection(&lines).count();
            (2 * common > old.len().max(lines.len())).then_some((common, *version))
        };
        let (_, version) = self.unclaimed.iter_mut().filter_map(score).max_by_key(|(common, _)| *common)?;
        let mut equal = self.unclaimed.remove(&version)?;
        let source = equal.remove(0);
        self.unclaimed.extend((!equal.is_empty()).then_some((version, equal)));
        let before = source.state.clone()?;
        Some((source, before))
    }
}
