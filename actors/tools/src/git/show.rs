//! `git_show`.

use base::budget::{fit_text, json_chars};
use base::text::encoding_named;
use base::work::Work;
use base::{Result, secrets};
use checkout::git::{self, CommitRecord, Comparison, LogEntry, Repositories, State, View, revision};
use checkout::read::{Content, Window};
use git2::Oid;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::GitActor;
use super::log::in_words;
use super::patch::GitDiff;
use crate::plain;
use crate::repository::{requester, with_repositories};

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
    const PLAIN: Plain<Self::Reply> = Some(Shown::plain);
    type Owner = GitActor;
    type Reply = Shown;

    fn start(self, _: &mut GitActor, call: Call) -> Result<Work<Shown>> {
        Ok(with_repositories(call, |repositories, call| Work::blocking(move || self.show(&repositories, &call))))
    }

    fn render(shown: Shown) -> Result<Output> {
        match shown {
            Shown::Commit(commit) => Output::json(&commit),
            Shown::File(content) => crate::fs::read::render(content),
        }
    }
}

impl Shown {
    fn plain(self) -> Result<Output> {
        match self {
            Self::Commit(ShownCommit { entry, parents, diff }) => {
                let (heading, parents) = (in_words(&entry), plain::listed("parents", parents));
                Ok(Output::plain(format!("{}\n{parents}\n{}", heading.trim_end(), diff.text()), ""))
            }
            Self::File(content) => crate::fs::read::render_plain(content),
        }
    }
}

impl Show {
    fn show(self, repositories: &Repositories, call: &Call) -> Result<Shown> {
        let (spelling, given) = self.target(call)?;
        let mut view = repositories.view(given.as_deref(), requester(call))?;
        let mut path = given.map(|given| view.locate(&given)).transpose()?;
        // A submodule's entry is no file, so its name can only ask for one of its commits.
        if let Some(submodule) = path.take_if(|path| view.is_submodule(path)) {
            view = repositories.view_of_submodule(view, &submodule)?;
        }
        let view = &view;
        let path = path.filter(|path| !path.is_empty() || view.holds_project());
        let id = revision::commit(view, spelling)?;
        let Some(path) = path else { return commit(view, id, call).map(Shown::Commit) };
        let shown = view.show(&path);
        if view.is_secret(&path) {
            return Err(secrets::refusal(&shown));
        }
        let window = Window {
            column: self.column.unwrap_or(1).max(1),
            encoding: encoding_named(self.encoding.as_deref())?,
            ..Window::new(call.budget, self.offset, self.limit)
        };
        // A stash, or a commit that was taken back, can hold a secret that HEAD lacks.
        let content = git::file_in(view, id, &path)?;
        let secrets = view.door().new_secrets_in(&view.absolute(&path), || Some(&content));
        Content::of(&shown, &secrets.mask_bytes(&content), window, &call.cancel, &call.notices).map(Shown::File)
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
            (None, Some((name, path))) => {
                (name, Some(git::project_top(&call.project)?.join(path).to_string_lossy().into()))
            }
            (None, None) => (spelling, None),
        })
    }
}

fn commit(view: &View, id: Oid, call: &Call) -> Result<ShownCommit> {
    let CommitRecord { mut entry, parents } = git::record(view, id)?;
    let old = revision::or_empty_tree(view, parents.first().copied())?;
    let parents: Vec<_> = parents.iter().filter(|_| parents.len() > 1).map(Oid::to_string).collect();
    let kept = fit_text(&entry.message, call.budget / 2).len();
    let cuts_message = kept < entry.message.len();
    entry.message.truncate(kept);
    let budget = call.budget.saturating_sub(json_chars(&(&entry, "parents", &parents)));
    let comparison = Comparison { old, new: State::Commit(id), paths: view.roots()?, context: None, known: None };
    let mut diff = GitDiff::of(view, comparison.patches(view, budget)?, budget, call);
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
