//! What a commit needs: a pause in all writes, and who has changed each file since it was last committed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::repository::top_above;
use base::text::Version;
use base::work::Work;
use runtime::Call;

use super::Access;
use super::lock::WriteLock;
use super::node::Node;

/// While it lives, every write to the repository through any server waits.
pub struct Hold {
    access: Access,
    top: Arc<Path>,
    lock: WriteLock,
}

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

enum Author {
    Caller,
    Agent(String),
    Outside,
}

/// `top` is the repository's top folder.
pub async fn hold_writes(call: &Call, top: &Path) -> Result<Hold> {
    let top: Arc<Path> = top.into();
    let held = Access::of(call).await?.locked(move |access, mut lock| {
        lock.cover(&[top.join(".git")])?;
        Ok(Hold { access: access.clone(), top, lock })
    });
    held.await
}

/// The absolute paths that the caller has changed and, as far as the journal knows, nobody has committed.
pub async fn uncommitted_paths(call: &Call) -> Result<Vec<PathBuf>> {
    let access = Access::of(call).await?;
    Work::blocking(move || access.journal.uncommitted_paths(&access.call.agent.id)).await
}

impl Hold {
    /// The authors of these absolute paths.
    pub fn authors(&self, paths: Vec<PathBuf>, is_in_head: impl IsInHead) -> Work<Vec<Authored>> {
        let access = self.access.clone();
        Work::blocking(move || paths.into_iter().map(|path| authors(&access, path, &is_in_head)).collect())
    }

    /// The files in which the caller has uncommitted changes. Its changes to files that are now as HEAD has them are
    /// closed, unless they may come back: `stashed` gives the absolute paths that have changes in a stash.
    pub fn callers_files(
        &self,
        is_in_head: impl IsInHead,
        stashed: impl FnOnce() -> Result<BTreeSet<PathBuf>> + Send + 'static,
    ) -> Work<Vec<Authored>> {
        let (access, top) = (self.access.clone(), self.top.clone());
        Work::blocking(move || {
            let (mut authored, mut settled, mut withdrawn) = (Vec::new(), Vec::new(), Vec::new());
            let touched = access.journal.uncommitted_paths(&access.call.agent.id)?;
            for path in touched.into_iter().filter(|path| top_above(path) == Some(&top) && access.door.admits(path)) {
                match authors(&access, path, &is_in_head)? {
                    file if file.by_caller => authored.push(file),
                    Authored { path, agents, outside: false, .. } if agents.is_empty() => {
                        let last = access.journal.step_before(&path, i64::MAX)?;
                        match last.is_none_or(|last| is_committed(&access, &path, last.step.after, &is_in_head)) {
                            true => settled.push(path),
                            false => withdrawn.push(path),
                        }
                    }
                    _ => {}
                }
            }
            if !withdrawn.is_empty() {
                let stashed = stashed()?;
                settled.extend(withdrawn.into_iter().filter(|path| !stashed.contains(path)));
            }
            access.journal.mark_committed(&settled)?;
            Ok(authored)
        })
    }

    /// Where agents have moved the files that were at these absolute paths.
    pub fn destinations(&self, sources: Vec<PathBuf>) -> Work<Vec<PathBuf>> {
        let journal = self.access.journal.clone();
        Work::blocking(move || sources.iter().filter_map(|source| journal.moved_to(source).transpose()).collect())
    }

    /// For a child process to keep open, so that writes wait for it even if the server is killed.
    pub fn share(&self) -> std::io::Result<std::fs::File> {
        self.lock.share()
    }

    /// Refuses absolute paths that another agent has leased.
    pub fn check_leases(&self, paths: Vec<PathBuf>) -> Work<()> {
        let access = self.access.clone();
        Work::blocking(move || access.check_leases(paths.iter().map(PathBuf::as_path)))
    }

    pub fn mark_committed(&self, paths: Vec<PathBuf>) -> Work<()> {
        let journal = self.access.journal.clone();
        Work::blocking(move || journal.mark_committed(&paths))
    }
}

/// A file as it was before the change with this number.
struct Past {
    path: PathBuf,
    state: Option<Node>,
    before: i64,
}

/// A file that was moved here brings along the authors that it had under its old name.
fn authors(access: &Access, path: PathBuf, is_in_head: &impl IsInHead) -> Result<Authored> {
    let present = Past { path: path.clone(), state: access.door.revisit(path.clone()).node(), before: i64::MAX };
    let (mut authored, mut waiting) = (Authored { path, ..Authored::default() }, vec![present]);
    let mut followed_moves = BTreeSet::new();
    while let Some(past) = waiting.pop() {
        for (author, moved_from) in trace(access, past, is_in_head)? {
            match author {
                Author::Caller => authored.by_caller = true,
                Author::Agent(name) => _ = authored.agents.insert(name),
                Author::Outside => authored.outside = true,
            }
            waiting.extend(moved_from.filter(|past| followed_moves.insert(past.before)));
        }
    }
    Ok(authored)
}

/// Follows a path's content back through the journal until it is HEAD's. A gap in that chain is an outside
/// change, so no watcher is needed, and a commit or a reset made with `git` itself is seen for what it is.
fn trace(
    access: &Access,
    Past { path, mut state, mut before }: Past,
    is_in_head: &impl IsInHead,
) -> Result<Vec<(Author, Option<Past>)>> {
    // The steps under an old name are marked as soon as nothing is left there, and still count for the new name.
    let is_old_name = before != i64::MAX;
    let (mut states, mut makers) = (Vec::new(), Vec::new());
    while !is_committed(access, &path, state, is_in_head) {
        states.push(state);
        match access.journal.step_before(&path, before)?.filter(|record| is_old_name || !record.committed) {
            Some(record) if record.step.after == state => {
                before = record.cursor.0;
                let other = record.agent.filter(|_| record.agent_id.as_ref() != Some(&access.call.agent.id));
                let moved_from = record.source.map(|path| Past { path, state, before });
                makers.push((other.map_or(Author::Caller, Author::Agent), moved_from));
                state = record.step.before;
            }
            earlier => {
                makers.push((Author::Outside, None));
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

fn is_committed(access: &Access, path: &Path, state: Option<Node>, is_in_head: &impl IsInHead) -> bool {
    match state.filter(|node| !node.is_dir()) {
        None => is_in_head(path, None),
        Some(node) => content(access, path, node.version).is_some_and(|content| is_in_head(path, Some(&content))),
    }
}

/// A move keeps no copy, so its content is looked for where it went.
fn content(access: &Access, path: &Path, version: Version) -> Option<Vec<u8>> {
    access.journal.content(version).ok()?.or_else(|| {
        let moved_to = std::iter::once_with(|| access.journal.paths_given(version).unwrap_or_default()).flatten();
        let mut loaded =
            [path.into()].into_iter().chain(moved_to).filter_map(|path| access.door.revisit(path).load().ok()?);
        loaded.find(|(node, _)| node.version == version).map(|(_, content)| content)
    })
}
