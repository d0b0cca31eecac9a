//! Who has changed each file since it was last committed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::settings::Project;
use base::text::Version;

use super::change::ChangeId;
use super::state::Journal;
use crate::node::Node;

/// Who has a part in a file's difference from HEAD.
#[derive(Default)]
pub struct Authored {
    pub path: PathBuf,
    pub by_caller: bool,
    /// The names of the other agents.
    pub agents: BTreeSet<String>,
    /// An editor or a command.
    pub outside: bool,
}

/// Says whether HEAD has this at the path: a file's bytes, a link's target, or nothing. It may block.
pub trait IsInHead: Fn(&Path, Option<&[u8]>) -> bool + Send + 'static {}

impl<F: Fn(&Path, Option<&[u8]>) -> bool + Send + 'static> IsInHead for F {}

enum Maker {
    Caller,
    Agent(String),
    Outside,
}

/// A file as it was before some change.
struct Past {
    path: PathBuf,
    state: Option<Node>,
    before: ChangeId,
}

impl Journal {
    /// The authors of these absolute paths, as `caller` sees them.
    pub(crate) fn authors(
        &self,
        caller: &AgentId,
        project: &Project,
        paths: Vec<PathBuf>,
        is_in_head: impl IsInHead,
    ) -> Result<Vec<Authored>> {
        let tracer = Tracer { journal: self, caller, project, is_in_head };
        paths.into_iter().map(|path| tracer.authors(path)).collect()
    }

    /// Those of `paths` in which `caller` has uncommitted changes. Its changes to files that are now as HEAD has them
    /// are marked as committed, unless they may come back: `stashed` gives the absolute paths that have changes in a
    /// stash.
    pub(crate) fn files_of(
        &self,
        caller: &AgentId,
        project: &Project,
        paths: impl Iterator<Item = PathBuf>,
        is_in_head: impl IsInHead,
        stashed: impl FnOnce() -> Result<BTreeSet<PathBuf>>,
    ) -> Result<Vec<Authored>> {
        let tracer = Tracer { journal: self, caller, project, is_in_head };
        let (mut authored, mut committed, mut withdrawn) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let file = tracer.authors(path)?;
            if file.by_caller {
                authored.push(file);
            } else if file.agents.is_empty() && !file.outside {
                let last = self.step_before(&file.path, ChangeId::NEXT)?;
                match last.is_none_or(|last| tracer.is_committed(&file.path, last.step.after)) {
                    true => committed.push(file.path),
                    false => withdrawn.push(file.path),
                }
            }
        }
        if !withdrawn.is_empty() {
            let stashed = stashed()?;
            committed.extend(withdrawn.into_iter().filter(|path| !stashed.contains(path)));
        }
        self.mark_committed(&committed)?;
        Ok(authored)
    }
}

struct Tracer<'a, F> {
    journal: &'a Journal,
    caller: &'a AgentId,
    project: &'a Project,
    is_in_head: F,
}

impl<F: IsInHead> Tracer<'_, F> {
    /// A file that was moved here brings along the authors that it had under its old name.
    fn authors(&self, path: PathBuf) -> Result<Authored> {
        let present = Past { path: path.clone(), state: Node::at(&path, self.project), before: ChangeId::NEXT };
        let (mut authored, mut waiting) = (Authored { path, ..Authored::default() }, vec![present]);
        let mut followed_moves = BTreeSet::new();
        while let Some(past) = waiting.pop() {
            for (author, moved_from) in self.trace(past)? {
                match author {
                    Maker::Caller => authored.by_caller = true,
                    Maker::Agent(name) => _ = authored.agents.insert(name),
                    Maker::Outside => authored.outside = true,
                }
                waiting.extend(moved_from.filter(|past| followed_moves.insert(past.before)));
            }
        }
        Ok(authored)
    }

    /// Follows a path's content back through the journal until it is HEAD's. A gap in that chain is an outside
    /// change, so no watcher is needed, and a commit or a reset made with `git` itself is seen for what it is.
    fn trace(&self, Past { path, mut state, mut before }: Past) -> Result<Vec<(Maker, Option<Past>)>> {
        // The steps under an old name are marked as soon as nothing is left there, and still count for the new name.
        let is_old_name = before != ChangeId::NEXT;
        let (mut states, mut makers) = (Vec::new(), Vec::new());
        while !self.is_committed(&path, state) {
            states.push(state);
            match self.journal.step_before(&path, before)?.filter(|record| is_old_name || !record.committed) {
                Some(record) if record.step.after == state => {
                    before = record.cursor.change;
                    let other = record.agent.filter(|_| record.agent_id.as_ref() != Some(self.caller));
                    let moved_from = record.source.map(|path| Past { path, state, before });
                    makers.push((other.map_or(Maker::Caller, Maker::Agent), moved_from));
                    state = record.step.before;
                }
                earlier => {
                    makers.push((Maker::Outside, None));
                    let Some(record) = earlier else { break };
                    state = record.step.after;
                }
            }
            // Changes that lead back to where they began, like one and its undoing, leave nothing of their authors.
            if let Some(start) = states.iter().position(|later| *later == state) {
                states.truncate(start);
                makers.truncate(start);
            }
        }
        Ok(makers)
    }

    fn is_committed(&self, path: &Path, state: Option<Node>) -> bool {
        match state.filter(|node| !node.is_dir()) {
            None => (self.is_in_head)(path, None),
            Some(node) => {
                self.content(path, node.version).is_some_and(|content| (self.is_in_head)(path, Some(&content)))
            }
        }
    }

    /// A move keeps no copy, so its content is looked for where it went.
    fn content(&self, path: &Path, version: Version) -> Option<Vec<u8>> {
        self.journal.content(version).ok()?.or_else(|| {
            let moved_to = std::iter::once_with(|| self.journal.paths_given(version).unwrap_or_default()).flatten();
            let mut loaded = [path.into()]
                .into_iter()
                .chain(moved_to)
                .filter_map(|path: PathBuf| Node::with_content_at(&path, self.project));
            loaded.find(|(node, _)| node.version == version).map(|(_, content)| content)
        })
    }
}
