//! `fs_replace`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use base::budget::{fit_items, fit_text, room_beside};
use base::error::clip;
use base::settings::Gate;
use base::work::Work;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::tree::{PatternFlags, Search};
use checkout::write::{Draft, MOST_REPLACED_FILES, Operation, Substitution};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Intent, Plain, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;
use super::change::{self, FileTool};
use crate::plain;
use crate::tree::Sought;

/// Replace a regex in all files at once, as for a rename. $1 is a group.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replace {
    /// A regex, unless `literal`.
    pattern: String,
    replacement: String,
    #[serde(default)]
    literal: bool,
    #[serde(default)]
    word: bool,
    #[serde(default)]
    ignore_case: bool,
    #[serde(default)]
    multiline: bool,
    file_glob: Option<String>,
    path: Option<String>,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replaced {
    /// The number of matches in each file that changes.
    files: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
    /// Of a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// Not all files are named.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

/// A call, with the files that its search has found.
#[derive(Clone)]
struct Replacing {
    arguments: Replace,
    substitution: Arc<Substitution>,
    files: Vec<PathBuf>,
}

impl Tool for Replace {
    const NAME: &str = Replacing::NAME;
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const PLAIN: Plain<Replaced> = Some(Replaced::plain);
    type Owner = FsActor;
    type Reply = Replaced;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<Replaced>>> {
        if self.dry_run {
            return Ok(Work::done(Plan::Free));
        }
        if !call.needs_approval(Gate::Files) {
            return Ok(Work::done(Plan::Gated(Intent { target: self.target(), ..Intent::default() })));
        }
        let (arguments, access) = (self.clone(), actor.access(&call));
        Ok(Work::future(async move {
            let replacing = arguments.find(&call).await?;
            match replacing.files.is_empty() {
                true => Ok(Plan::Answered(Replaced::default())),
                false => change::plan(&replacing, access, call).await,
            }
        }))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Replaced>> {
        let access = actor.access(&call);
        Ok(Work::future(async move {
            // The search must see the edits that were sent before it.
            access.clone().after_earlier_changes(call.ticket()).await?;
            let replacing = self.find(&call).await?;
            match replacing.arguments.dry_run {
                true => call.clone().heavy(move || replacing.look(&call, &access)).await,
                false => change::run(replacing, access, call).await,
            }
        }))
    }
}

impl Replace {
    fn target(&self) -> String {
        let places =
            Vec::from_iter(self.path.iter().chain(&self.file_glob).map(|place| format!(" in {place}"))).concat();
        format!("{} → {}{places}", clip(&self.pattern, 500), clip(&self.replacement, 500))
    }

    async fn find(self, call: &Call) -> Result<Replacing> {
        let Self { literal, ignore_case, multiline, word, .. } = self;
        let flags = PatternFlags { literal, ignore_case, multiline, word, crlf: true };
        let (pattern, path, file_glob) = (self.pattern.clone(), self.path.clone(), self.file_glob.clone());
        let sought = Sought { pattern, flags, path, file_glob, include_ignored: false };
        let read = move |search: &Search| {
            let substitution = Substitution::new(&self.pattern, flags, &self.replacement)?.into();
            let files = search.paths(MOST_REPLACED_FILES)?;
            if files.is_empty() && !literal && regex::escape(&self.pattern) != self.pattern {
                search.notices.add("`pattern` is a regex. For the text as it stands, pass `literal: true`.");
            }
            Ok(Replacing { substitution, files, arguments: self })
        };
        sought.ask_tree(call.clone(), read).await
    }
}

impl Operation for Replacing {
    fn subjects(&self, _: &Access) -> Result<Vec<PathBuf>> {
        Ok(self.files.clone())
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        access.draft_substitution(&self.files, &self.substitution)
    }
}

impl FileTool for Replacing {
    const NAME: &str = "fs_replace";
    type Reply = Replaced;

    fn target(&self) -> String {
        self.arguments.target()
    }

    fn reply(self, call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Replaced {
        let mut files = Vec::from_iter(draft.matches().map(|(file, count)| (access.door.show(file), count)));
        let (all, matches) = (files.len(), files.iter().map(|(_, count)| count).sum::<usize>());
        let truncated = fit_items(&mut files, call.budget / 4);
        if truncated {
            call.notice(format!("Only the first files are named. In all, there are {matches} matches in {all} files."));
        }
        let (files, change_id) = (files.into_iter().collect(), id.map(|id| id.to_string()));
        let mut reply = Replaced { files, change_id, diff: self.arguments.dry_run.then(String::new), truncated };
        let room = room_beside(&reply, call.budget);
        if let Some(diff) = &mut reply.diff {
            *diff = fit_text(&draft.preview(&access.door, room / 2), room).into();
        }
        reply
    }
}

impl Replaced {
    fn plain(self) -> Result<Output> {
        let heading = match (&self.change_id, self.files.is_empty()) {
            (Some(id), _) => format!("Replaced, change {id}:\n"),
            (None, false) => "It would replace:\n".into(),
            (None, true) => String::new(),
        };
        let files = plain::lines(self.files.iter().map(|(file, count)| format!("{}:{count}", plain::name(file))));
        Ok(Output::plain(heading + &files + &self.diff.unwrap_or_default(), "Nothing to replace."))
    }
}
