//! `git_show`.

use base::budget::{fit_text, json_chars};
use base::text::encoding_named;
use base::work::Work;
use base::{Error, Result, secrets};
use bstr::ByteSlice;
use checkout::read::{Content, Window};
use git2::Oid;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diff::{Comparison, GitDiff, State};
use super::history::{self, LogEntry, Record};
use super::repository::as_path;
use super::view::View;
use super::worktrees::{Worktrees, project_top};
use super::{GitActor, revision};

/// Show a commit, or with `path` a file as it was then.
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    r#ref: String,
    path: Option<String>,
    offset: Option<usize>,
    limit: Option<usize>,
    column: Option<usize>,
    encoding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Shown {
    Commit(ShownCommit),
    File(Content),
}

#[derive(Serialize, JsonSchema)]
pub struct ShownCommit {
    #[serde(flatten)]
    entry: LogEntry,
    /// Of a merge, whose patch is against the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parents: Vec<String>,
    #[serde(flatten)]
    diff: GitDiff,
}

impl Tool for Show {
    const NAME: &str = "git_show";
    const EFFECT: Effect = Effect::Reads;
    type Owner = GitActor;
    type Reply = Shown;

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Shown>> {
        let worktrees = git.worktrees.clone();
        Ok(Work::blocking(move || self.show(&worktrees, &call)))
    }

    fn render(shown: Shown) -> Result<Output> {
        match shown {
            Shown::Commit(commit) => Output::json(&commit),
            Shown::File(content) => crate::fs::read::render(content),
        }
    }
}

impl Show {
    fn show(self, worktrees: &Worktrees, call: &Call) -> Result<Shown> {
        let (spelling, given) = self.target(call)?;
        let mut view = worktrees.view(given.as_deref(), call)?;
        let mut path = given.map(|given| view.locate(&given)).transpose()?;
        // A submodule's entry is no file, so its name can only ask for one of its commits.
        if let Some(submodule) = path.take_if(|path| view.is_submodule(path)) {
            view = View::open(&worktrees.at(&view.absolute(&submodule), call), call)?;
        }
        let view = &view;
        let path = path.filter(|path| !path.is_empty() || view.repository.holds_project(call));
        let id = revision::commit(&view.repository, spelling, call)?;
        let Some(path) = path else { return commit(view, id).map(Shown::Commit) };
        let shown = view.show(&path);
        if view.is_secret(&path) {
            return Err(secrets::refusal(&shown));
        }
        let window = Window {
            column: self.column.unwrap_or(1).max(1),
            encoding: encoding_named(self.encoding.as_deref())?,
            ..Window::new(view.call.budget, self.offset, self.limit)
        };
        // A stash, or a commit that was taken back, can hold a secret that HEAD lacks.
        let content = file(view, id, &path)?;
        let secrets = view.door.new_secrets_in(&view.absolute(&path), || Some(&content));
        Content::of(&shown, &secrets.mask_bytes(&content), window, &view.call.cancel, &view.call.notices)
            .map(Shown::File)
    }

    /// Git's own `ref:path` is taken apart, so that its path is confined like any other.
    fn target(&self, call: &Call) -> Result<(&str, Option<String>)> {
        let spelling = revision::or_head(Some(&self.r#ref));
        let joined = spelling.split_once(':').filter(|(name, _)| !name.is_empty() && !name.contains('{'));
        Ok(match (&self.path, joined) {
            (Some(path), _) => (spelling, Some(path.clone())),
            (None, Some((name, path))) if path.starts_with("./") || path.starts_with("../") => {
                (name, Some(path.into()))
            }
            (None, Some((name, path))) => (name, Some(project_top(call)?.join(path).to_string_lossy().into())),
            (None, None) => (spelling, None),
        })
    }
}

fn commit(view: &View, id: Oid) -> Result<ShownCommit> {
    let View { repository, call, .. } = view;
    let Record { mut entry, parents } = history::record(repository, id, call)?;
    let old = parents.first().copied().map_or_else(|| revision::empty_tree(repository), Ok)?;
    let parents: Vec<_> = parents.iter().filter(|_| parents.len() > 1).map(Oid::to_string).collect();
    let kept = fit_text(&entry.message, call.budget / 2).len();
    let cuts_message = kept < entry.message.len();
    entry.message.truncate(kept);
    let budget = call.budget.saturating_sub(json_chars(&(&entry, "parents", &parents)));
    let comparison = Comparison { old, new: State::Commit(id), paths: view.roots()?, context: None, known: None };
    let mut diff = GitDiff::of(view, comparison.patches(view, budget)?, budget);
    if diff.truncated {
        call.notice(format!(
            "The patch was truncated (limits.replyChars). For the rest, call git_diff with target={old}..{id} and `path`."
        ));
    }
    if cuts_message {
        diff.truncated = true;
        call.notice("The message was truncated; a larger limits.replyChars shows more of it.");
    }
    Ok(ShownCommit { entry, parents, diff })
}

fn file(view: &View, commit: Oid, path: &[u8]) -> Result<Vec<u8>> {
    let View { repository, call, .. } = view;
    let (shown, limit) = (view.show(path), call.project.files.max_file_size);
    let quick = repository.in_process(|library| {
        let id = library.find_commit(commit).ok()?.tree().ok()?.get_path(as_path(path)).ok()?.id();
        let size = library.odb().ok()?.read_header(id).ok()?.0;
        (size as u64 <= limit).then(|| Some(library.find_blob(id).ok()?.content().to_vec()))?
    });
    if let Some(content) = quick {
        return Ok(content);
    }
    let listing = repository.git(&["ls-tree", "--long", "-z", &commit.to_string()]).paths([path]).line(call)?;
    match listing.as_bytes().fields().take(4).map(history::text).collect::<Vec<_>>().as_slice() {
        [_, kind, ..] if kind != "blob" || path.is_empty() => {
            Err(Error::invalid(format!("Not a file: `{shown}` is a directory in that commit"))
                .hint("Name a file in it; git_diff takes a folder."))
        }
        [_, _, id, size] if size.parse().is_ok_and(|size: u64| size <= limit) => {
            repository.git(&["cat-file", "blob", id]).output(call)
        }
        [_, _, _, size] => Err(Error::invalid(format!(
            "`{shown}` is too large: {size} bytes, over the limit of {limit} (tools.fs.maxFileSize)"
        ))),
        _ => Err(Error::not_found(format!("Path not found: `{shown}` is not in commit {commit}"))
            .hint("git_log with `path` lists the commits that changed it.")),
    }
}
