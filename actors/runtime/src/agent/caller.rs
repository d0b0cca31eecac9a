//! A connection, and which agent each of its calls is from.

use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use base::author::AgentId;
use base::origin::Origin;
use base::work::Work;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::announcements::Announcement;
use super::bindings::Binding;
use super::claim::{Claim, Connection, Conversation, Speaker};
use super::names;
use super::roster::{Hold, Roster};
use super::state::Agent;
use crate::schema::Object;

/// Who a connection's calls are from when they pass no `agent`.
pub enum Identity {
    /// A name that a single call or request gives.
    Named(String),
    /// The connection or the hook of an MCP client.
    Client(Box<Claim>),
    Anonymous,
    /// The person at the dashboard or a terminal, who is not on the roster.
    Person,
}

/// Who may call a tool; each may also call the tools of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Audience {
    /// Served over MCP.
    #[default]
    Agents,
    /// REST and `better-mcp call`.
    Programs,
    /// The dashboard and terminal commands. A person's own call needs no approval.
    Person,
}

/// What a front end knows of a new connection.
pub struct Arrival {
    pub origin: Arc<Origin>,
    pub identity: Identity,
    pub audience: Audience,
    /// Whether a program reads the replies, which then get the large budget.
    pub program: bool,
    /// Whether the connection lasts for one call, so that its end is not its agents' exit.
    pub passing: bool,
}

/// A connection. Dropping it lets its agents go.
pub struct Caller {
    pub origin: Arc<Origin>,
    pub audience: Audience,
    pub program: bool,
    own: Own,
    /// Is given back to the connection's own agent, once.
    former_project: Mutex<Option<String>>,
    roster: Arc<Roster>,
    hold: Hold,
}

enum Own {
    Known(Arc<Agent>),
    /// Looking a claim up takes the disk, so it waits until after the handshake.
    Claimed(Box<Claim>),
}

impl Caller {
    pub(crate) fn arrive(roster: &Arc<Roster>, arrival: Arrival) -> Result<Self> {
        let Arrival { origin, identity, audience, program, passing } = arrival;
        let hold = match &identity {
            _ if !passing => Hold::Connection(AgentId::random()),
            Identity::Client(claim) => claim.process.map_or(Hold::Nothing, Hold::Client),
            _ => Hold::Nothing,
        };
        let mut former_project = None;
        let own = match identity {
            Identity::Anonymous => Own::Known(roster.anonymous.clone()),
            // Names are trimmed, so no agent has this id.
            Identity::Person => Own::Known(Agent::new(AgentId(" person".into()), "person".into(), false)),
            Identity::Named(name) => Own::Known(roster.seat(names::checked(&name)?, None, &hold)?),
            Identity::Client(mut claim) => {
                claim.client = names::of_client(&claim.client);
                claim.given_name = claim.given_name.as_deref().map(names::checked).transpose()?.map(Into::into);
                former_project = claim.former_project.take();
                Own::Claimed(claim)
            }
        };
        let former_project = Mutex::new(former_project);
        Ok(Self { origin, audience, program, own, former_project, roster: roster.clone(), hold })
    }

    /// The name of the MCP client, like `claude-code`.
    pub fn client(&self) -> Option<&str> {
        if let Own::Claimed(claim) = &self.own { Some(&claim.client) } else { None }
    }

    /// The connection's own agent, if that is known by now.
    pub fn known_agent(&self) -> Option<Arc<Agent>> {
        let claim = match &self.own {
            Own::Known(agent) => return Some(agent.clone()),
            Own::Claimed(claim) => claim,
        };
        let given =
            || self.roster.seat(claim.connection.as_ref().and(claim.given_name.as_ref())?, None, &self.hold).ok();
        self.bound_already(claim).map_or_else(given, Result::ok)
    }

    /// The agent of the calls that name no other.
    pub(crate) async fn own_agent(&self) -> Result<Arc<Agent>> {
        let agent = match &self.own {
            Own::Known(agent) => agent.clone(),
            Own::Claimed(claim) => self.bound(claim).await?,
        };
        if let Some(project) = self.former_project.lock().take() {
            agent.choose_project(&project);
        }
        Ok(agent)
    }

    /// The agent that a hook has said this call is from. `speaker` gets the folder that the hook gave.
    pub(crate) fn announced(
        &self,
        speaker: &mut Speaker,
        tool: &str,
        arguments: &Object,
    ) -> Option<Result<Arc<Agent>>> {
        let Own::Claimed(claim) = &self.own else { return None };
        claim.connection.as_ref()?;
        let Announcement { author, folder, .. } =
            self.roster.announcements.of_call(claim, speaker.call_id.as_deref(), tool, arguments)?;
        speaker.folder = Some(folder);
        Some(self.roster.seat(&author.name, Some(&author.id), &self.hold))
    }

    /// For a hook: its client is about to make a call as this agent. `key` is the call's id or fingerprint.
    pub fn announce(&self, key: String, agent: &Agent, folder: PathBuf) {
        let Own::Claimed(claim) = &self.own else { return };
        let process = claim.process.filter(|_| self.roster.register.known.lock().has_connection_from(claim));
        let (author, client) = (agent.author.clone(), claim.client.clone());
        self.roster.announcements.add(Announcement { key, author, folder, client, process });
    }

    /// The agent of one call. `named` is its `agent` argument.
    pub(crate) async fn agent_for(
        &self,
        speaker: Speaker,
        announced: Option<Arc<Agent>>,
        named: Option<String>,
    ) -> Result<Arc<Agent>> {
        let named = named.as_deref().map(names::checked).transpose()?;
        let own = match (&self.own, &speaker.conversation) {
            (Own::Claimed(claim), Some(conversation)) => {
                let agent =
                    self.bound(&Claim { conversation: Some(conversation.clone()), ..Claim::clone(claim) }).await?;
                // The project that a pipe remembers is that of the connection's own agent, whichever thread calls.
                if self.former_project.lock().is_some() {
                    self.own_agent().await?;
                }
                agent
            }
            _ => self.own_agent().await?,
        };
        let agent = match (announced, &speaker.sub_agent) {
            (Some(announced), _) => announced,
            (None, Some(id)) if !own.anonymous => {
                self.roster.seat(&names::of_sub_agent(&own.name, id), Some(&own.id.sub_agent(id)), &self.hold)?
            }
            (None, _) => own,
        };
        // A second name would part a sub-agent from its own built-in edits, and from its parent.
        match named.filter(|name| *name != agent.name && agent.id.parent().is_none()) {
            Some(name) => self.agent_named(name, speaker.conversation).await,
            None => Ok(agent),
        }
    }

    /// Two threads of one connection that pass the same name stay two agents.
    async fn agent_named(&self, name: &str, conversation: Option<Conversation>) -> Result<Arc<Agent>> {
        if let (Own::Claimed(claim), Some(Conversation::Thread(thread))) = (&self.own, conversation)
            && let Some(connection) = &claim.connection
        {
            let claim = Claim {
                connection: Some(Connection { id: connection.id.sub_agent(name), ..connection.clone() }),
                given_name: Some(name.into()),
                conversation: Some(Conversation::Thread(format!("{thread} {name}"))),
                ..Claim::default()
            };
            return self.bound(&claim).await;
        }
        self.roster.seat(name, None, &self.hold)
    }

    async fn bound(&self, claim: &Claim) -> Result<Arc<Agent>> {
        if let Some(agent) = self.bound_already(claim) {
            return agent;
        }
        let (roster, claim) = (self.roster.clone(), claim.clone());
        let binding = Work::blocking(move || {
            let (binding, made_way) = roster.register.bind(&claim, roster.authors());
            if let Some(id) = made_way {
                roster.dismiss(&id);
            }
            Ok(binding)
        });
        self.seat(&binding.await?)
    }

    fn bound_already(&self, claim: &Claim) -> Option<Result<Arc<Agent>>> {
        self.roster.register.known.lock().find(claim).map(|binding| self.seat(binding))
    }

    fn seat(&self, binding: &Binding) -> Result<Arc<Agent>> {
        self.roster.seat(&binding.name, (!binding.is_named()).then_some(&binding.id), &self.hold)
    }

    /// The process whose exit is this connection's end. There is none over HTTP, or for one that only passes.
    pub fn lasting_process(&self) -> Option<u32> {
        let lasts = matches!(self.hold, Hold::Connection(_));
        Some(self.origin.process).filter(|process| lasts && *process != std::process::id())
    }

    /// Whether this is a hook whose client has exited since.
    pub fn has_lost_client(&self) -> bool {
        matches!(self.hold, Hold::Client(client) if !client.is_running())
    }

    /// Lets the connection's agents go without waiting for work that still refers to it.
    pub fn leave(&self) {
        if let Hold::Connection(connection) = &self.hold {
            self.roster.release(connection);
        }
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.leave();
    }
}
