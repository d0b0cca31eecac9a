//! What differs between clients, and how a payload becomes an event.

use std::path::PathBuf;

use checkout::copies::is_furnished;
use runtime::agent::{Conversation, Speaker, fingerprint};
use serde_json::Value;
use tools::hooks::{Action, Event, Outcome};

use super::payload::Payload;

pub struct Adapter {
    /// As on the command line.
    pub name: &'static str,
    /// The variable with the project's folder, for a client that runs hooks in others too.
    pub project_variable: Option<&'static str>,
    pub conversation: fn(String) -> Conversation,
    /// The client's name for each moment, and whether its model gets a notice in the answer.
    pub moments: &'static [(&'static str, Moment, bool)],
    /// How the client's names for our tools start, if a hook must say who calls them.
    pub own_tools: Option<&'static str>,
    /// Whether a call of our tools has the id that its hook gets.
    pub sends_call_ids: bool,
    /// The worktree that the client has made itself, if the agent begins to work in one at this moment.
    pub entered_worktree: fn(&Payload) -> Option<PathBuf>,
    /// `None` for a tool that touches no file.
    pub action: fn(&Payload) -> Option<Action>,
    pub outcome: fn(&Payload) -> Outcome,
    pub answer: fn(&Payload, Verdict) -> Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeTool,
    AfterTool,
    AfterFailure,
    /// The start of a session, or the start or end of a turn.
    BetweenTurns,
    SubAgentEnd,
    ThreadEnd,
}

/// There is no "allow", since that would skip the user's own permission prompt.
pub enum Verdict {
    Nothing,
    Notice(String),
    Refusal(String),
}

impl Adapter {
    /// The event, and whether the answer can carry notices. `None` if it is of no concern.
    pub fn event(&self, payload: &Payload) -> Option<(Event, bool)> {
        let &(_, moment, carries_notices) = self.moments.iter().find(|(name, ..)| *name == payload.hook_event_name)?;
        if let Some(worktree) = (self.entered_worktree)(payload).filter(|top| !is_furnished(top)) {
            return Some((Event::Entered { worktree }, carries_notices));
        }
        let no_arguments = serde_json::Map::new();
        let arguments = payload.tool_input.as_object().unwrap_or(&no_arguments);
        let call = || payload.tool_use_id.clone().unwrap_or_else(|| fingerprint(&payload.tool_name, arguments));
        let after = |outcome| Some(Event::After { call: call(), action: (self.action)(payload)?, outcome });
        let event = match moment {
            Moment::BeforeTool
                if let Some(tool) = self.own_tools.and_then(|start| payload.tool_name.strip_prefix(start)) =>
            {
                let key = if self.sends_call_ids { call() } else { fingerprint(tool, arguments) };
                // The call's own reply takes the notices.
                return Some((Event::OwnCall { key }, false));
            }
            Moment::BeforeTool => Event::Before { call: call(), action: (self.action)(payload)? },
            Moment::AfterTool => after((self.outcome)(payload))?,
            Moment::AfterFailure => after(Outcome::failure(payload.error.as_str()))?,
            Moment::BetweenTurns => Event::Pause,
            Moment::SubAgentEnd => self.speaker(payload).sub_agent.map(|_| Event::End)?,
            Moment::ThreadEnd => self.speaker(payload).conversation.map(|_| Event::End)?,
        };
        Some((event, carries_notices))
    }

    pub fn speaker(&self, payload: &Payload) -> Speaker {
        let given = |id: &Option<String>| id.clone().filter(|id| !id.is_empty());
        let conversation = given(&payload.conversation_id).or_else(|| given(&payload.session_id));
        Speaker {
            conversation: conversation.map(self.conversation),
            sub_agent: given(&payload.agent_id),
            call_id: None,
            folder: payload.cwd.clone().filter(|folder| self.own_tools.is_some() && folder.is_absolute()),
        }
    }
}
