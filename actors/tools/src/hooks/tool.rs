//! `hook`, which only `better-mcp hook` calls.

use std::path::Path;
use std::sync::Arc;

use base::error::Context;
use base::settings::Project;
use base::shell_line::Line;
use base::work::Work;
use base::{ErrorKind, Result};
use checkout::Access;
use checkout::door::{Confinement, Door};
use checkout::owners::Kind;
use runtime::Call;
use runtime::agent::Audience;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::{Begun, HookActor, give_up};
use super::event::{Action, Event, Outcome, Ruling, Shown};
use super::places;
use crate::{fs, shell};

const ANYWHERE: Confinement = Confinement {
    roots: |files| &files.allowed_paths,
    setting: "the client's own permissions",
    shows_absolute_paths: false,
    advice_on_unseen: "Read it, then retry; or edit a part of it.",
};

/// Rules on a call of a client's own tool, or records it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Hook {
    pub event: Event,
}

impl Tool for Hook {
    const NAME: &str = "hook";
    const EFFECT: Effect = Effect::Ungated;
    const AUDIENCE: Audience = Audience::Programs;
    const WORKSPACE_WIDE: bool = true;
    const OUTLIVES_WORKTREE: bool = true;
    type Owner = HookActor;
    type Reply = Ruling;

    fn start(self, actor: &mut HookActor, call: Call) -> Result<Work<Ruling>> {
        let (own, ended) = actor.calls_of(&call.agent.id, |calls| match &self.event {
            Event::Before { call, .. } | Event::OwnCall { key: call } => (None, calls.ended_by_start_of(call)),
            Event::After { call, action, .. } => calls.ended_by_end_of(call, !matches!(action, Action::Read { .. })),
            Event::Pause | Event::Entered { .. } | Event::End => (None, calls.take_where(|_| true)),
        });
        match &self.event {
            Event::OwnCall { key } => {
                call.caller.announce(key.clone(), &call.agent, call.whereabouts.client_in.clone())
            }
            Event::End => call.server.dismiss(&call.agent),
            _ => {}
        }
        // A hook stops waiting after a second, and the work goes on.
        let work = tokio::spawn(async move {
            give_up(ended).await;
            match self.event {
                Event::Before { call: id, action } => before(&call, id, action).await,
                Event::After { action, outcome, .. } => after(&call, own, action, outcome).await,
                Event::Entered { worktree } => places::furnish(&call, worktree).await,
                Event::OwnCall { .. } | Event::Pause | Event::End => Ok(()),
            }
        });
        Ok(Work::future(async {
            match work.await.context("The hook hit an internal error")? {
                Ok(()) => Ok(Ruling { refusal: None }),
                Err(error) if error.kind == ErrorKind::Conflict => Ok(Ruling { refusal: Some(error.message) }),
                Err(error) => Err(error),
            }
        }))
    }
}

async fn before(call: &Call, id: String, action: Action) -> Result<()> {
    let begun = match action {
        Action::Read { .. } => return Ok(()),
        Action::Change { mut files } => {
            files.iter_mut().for_each(|file| file.path = call.caller.origin.folder.join(&file.path));
            let (mut edits, mut running) = (Vec::new(), Vec::new());
            for (there, files) in places::of_files(call, files).await? {
                let access = unconfined_access(&there).await?;
                let expected = Work::blocking(move || access.check_built_in(files)).await?;
                running.push(fs::begin_command(&there, "an edit".into(), Kind::Edit(expected.edit())).await?);
                edits.push((there, expected));
            }
            Begun::new(call, running, Some(edits))
        }
        Action::Command { line, folder: start } => {
            let (origin, script) = (call.caller.origin.clone(), line.clone());
            let parsed = Work::blocking(move || {
                Ok(Line::parse(&script, &[], &origin.folder.join(start), &|name| origin.variable(name).map(Into::into)))
            });
            let parsed = parsed.await?;
            shell::guard_line(call, &parsed).await?;
            // A `cd` may take it from where it starts to the agent's own worktree, or to one that it names.
            let mut running = Vec::new();
            for there in shell::worktrees_reached(call, &parsed).await {
                running.push(fs::begin_command(&there, line.clone(), Kind::Foreground(parsed.clone())).await?);
            }
            Begun::new(call, running, None)
        }
    };
    let (agent, is_command) = (call.agent.id.clone(), begun.edit.is_none());
    call.actor::<HookActor>().ask(move |actor| actor.calls_of(&agent, |calls| calls.add(id, is_command, begun))).await
}

async fn after(call: &Call, begun: Option<Begun>, action: Action, Outcome { failed, shown }: Outcome) -> Result<()> {
    let mut made = None;
    if let Some(mut begun) = begun.filter(|begun| begun.edit.is_none() || !failed) {
        made = begun.edit.take();
        begun.record().await;
    }
    for (before_hook, made) in made.into_iter().flatten() {
        // That call has been answered, and a notice must ride on this one.
        let there = call.in_worktree(before_hook.server.top()).await?;
        let access = unconfined_access(&there).await?;
        Work::blocking(move || {
            access.learn_built_in(&made);
            fs::notice_overlaps(&there, access.overlaps_of_built_in(&made));
            Ok(())
        })
        .await?;
    }
    let start = &call.caller.origin.folder;
    let (path, first_line, text) = match (action, shown) {
        (Action::Command { line, folder }, shown) => {
            places::tell_if_astray(call, &line, &start.join(folder));
            let Shown::Text(text) = shown else { return Ok(()) };
            let access = unconfined_access(call).await?;
            return Work::blocking(move || {
                access.shown_by_command(&text);
                Ok(())
            })
            .await;
        }
        (Action::Read { path, first_line }, Shown::Text(text)) if !failed => (start.join(path), first_line, Some(text)),
        (Action::Read { path, .. }, Shown::WholeFile) => (start.join(path), 1, None),
        _ => return Ok(()),
    };
    let access = unconfined_access(&places::holding(call, &path).await?).await?;
    Work::blocking(move || {
        access.saw_built_in_read(&path, first_line, text.as_deref());
        Ok(())
    })
    .await
}

/// What a client's own tools may reach is the client's affair, so `allowedPaths` hides nothing from the checks.
async fn unconfined_access(call: &Call) -> Result<Access> {
    let mut project = Project::clone(&call.project);
    project.files.allowed_paths = vec![Path::new("/").into()];
    let door = Door::new(call.workspace.clone(), Arc::new(project), call.server.vault().clone(), &ANYWHERE);
    Ok(fs::access_for(call).await?.through(door))
}
