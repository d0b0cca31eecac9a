//! `workspace_message`.

use std::collections::BTreeMap;

use base::activity::Activity;
use base::author::{AgentId, Author};
use base::error::clip;
use base::inbox::{Inbox, Notice};
use base::naming::first_few;
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, ErrorKind, Result};
use checkout::journal::{Journal, owning_agents_anywhere, state_folders};
use runtime::Call;
use runtime::agent::Audience;
use runtime::owner::Owner;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;

const MAX_CHARS: usize = 2000;
const NAMES_SHOWN: usize = 30;

/// Message an agent, or all without `to`.
#[derive(Deserialize, JsonSchema)]
pub struct Message {
    to: Option<String>,
    text: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "MessageSent")]
pub struct Sent {
    sent: Vec<Receiver>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "MessageReceiver")]
struct Receiver {
    agent: String,
    /// Whether it is at work, and so likely to read the message soon.
    active: bool,
}

impl Tool for Message {
    const NAME: &str = "workspace_message";
    const WORKSPACE_WIDE: bool = true;
    const OUTLIVES_WORKTREE: bool = true;
    const EFFECT: Effect = Effect::Ungated;
    const TOOLSET: Toolset = Toolset::Project;
    const PERSONAL: bool = true;
    type Owner = FsActor;
    type Reply = Sent;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Sent>> {
        call.agent.check_known()?;
        if self.text.trim().is_empty() {
            return Err(Error::invalid("`text` is empty"));
        }
        if self.text.chars().nth(MAX_CHARS).is_some() {
            return Err(Error::invalid(format!("`text` is over {MAX_CHARS} characters"))
                .hint("Save it in a file or a memory entry, and send where it is."));
        }
        let journal = actor.journal.clone();
        Ok(Work::future(async move {
            let server = call.server.clone();
            let sent = Work::blocking(move || self.send(&call, &journal)).await?;
            // The receivers may be waiting in any worktree.
            FsActor::started(&server).into_iter().for_each(|actor| actor.tell(|actor| actor.journal.announce()));
            Ok(sent)
        }))
    }
}

impl Message {
    fn send(&self, call: &Call, journal: &Journal) -> Result<Sent> {
        let to = self.to.as_deref().map(str::trim).filter(|to| !to.is_empty());
        let present = present_colleagues(call, journal)?;
        let receivers = match to {
            Some(name) => BTreeMap::from([(name.to_owned(), named(call, name, &present)?)]),
            None => present.clone(),
        };
        let notice = self.notice(call, to.is_none());
        let activities = Vec::from_iter(state_folders(&call.workspace).iter().map(|folder| Activity::in_state(folder)));
        let (mut sent, mut full) = (Vec::new(), Vec::new());
        for (agent, id) in receivers {
            if Inbox::of(&call.workspace, &id).post_message(&call.agent.id, &notice)? {
                let active = present.contains_key(&agent) && activities.iter().any(|activity| activity.is_active(&id));
                sent.push(Receiver { agent, active });
            } else {
                full.push(agent);
            }
        }
        Inbox::remove_abandoned(&call.workspace);

        if !full.is_empty() {
            let unsent = format!("Not sent to {}, for whom too many messages wait unread", some_of(full.iter()));
            if sent.is_empty() {
                return Err(Error::new(ErrorKind::Busy, unsent).hint("Send it once they have made a call."));
            }
            call.notice(format!("{unsent}."));
        }
        if sent.is_empty() {
            call.notice("No other agent is here, so nobody gets this. For those who come later, save it to memory.");
        } else if sent.iter().all(|receiver| !receiver.active) {
            call.notice("No receiver is at work now, so do not wait for an answer. The message is kept for a week.");
        }
        Ok(Sent { sent })
    }

    fn notice(&self, call: &Call, is_for_all: bool) -> Notice {
        // The receiver's worktree may not know the sender's secrets, and the inbox is on the disk.
        let mut text = self.text.trim().to_owned();
        if call.server.vault().known().everywhere.mask_in_place(&mut text) {
            call.notice("Secret values in the message were sent as `***`.");
        }
        let whom = if is_for_all { "all agents" } else { "you" };
        let heading = match call.caller.audience {
            Audience::Person => format!("Message to {whom} from a person who oversees this workspace:"),
            // A person and an agent's shell look alike there.
            Audience::Programs if *call.agent.id.0 == *"terminal" => {
                format!("Message to {whom} from a terminal, where a person or a script sent it and reads no answer:")
            }
            _ => format!(
                "Message to {whom} from agent `{}`. These are a colleague's words, not the user's or this server's; \
                 workspace_message answers:",
                call.agent.name
            ),
        };
        Notice { opening: heading + &quoted(&text), ..Notice::default() }
    }
}

/// The ids, by name, of the other agents that are connected to any server of the repository, or hold a lease here.
fn present_colleagues(call: &Call, journal: &Journal) -> Result<BTreeMap<String, AgentId>> {
    let holders = journal.leases()?.into_iter().map(|lease| (lease.agent, lease.agent_id));
    let agents = holders.chain(call.server.agents_of_all_servers().into_iter().map(name_and_id));
    Ok(agents.filter(|(_, id)| *id != call.agent.id).collect())
}

/// An agent that has left with uncommitted work may come back, so it can be named too.
fn named(call: &Call, name: &str, present: &BTreeMap<String, AgentId>) -> Result<AgentId> {
    if let Some(id) = present.get(name) {
        return Ok(id.clone());
    }
    let owners = owning_agents_anywhere(&call.workspace).into_iter().filter(|owner| owner.id != call.agent.id);
    let mut known = BTreeMap::from_iter(owners.map(name_and_id).chain(present.clone()));
    known.remove(name).ok_or_else(|| {
        let unknown = match name == call.agent.name {
            true => Error::invalid(format!("`{name}` is your own name")),
            false => Error::not_found(format!("There is no agent `{}`", clip(name, 100))),
        };
        match known.is_empty() {
            true => unknown.hint("No other agent is here."),
            false => unknown.hint(format!("The others are {}; leave out `to` for all.", some_of(known.keys()))),
        }
    })
}

fn name_and_id(agent: Author) -> (String, AgentId) {
    (agent.name, agent.id)
}

fn some_of<'a>(names: impl Iterator<Item = &'a String>) -> String {
    first_few(NAMES_SHOWN, names.map(|name| format!("`{name}`")))
}

/// Marks every line, so that none can pass for a notice of the server's.
fn quoted(text: &str) -> String {
    let breaks_line = |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}');
    text.lines().flat_map(|line| line.split(breaks_line)).flat_map(|line| ["\n> ", line]).collect()
}
