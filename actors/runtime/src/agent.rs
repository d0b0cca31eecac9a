//! Who is calling: connections, the agents on them, and the roster of those present.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use base::author::{AgentId, Author};
use base::origin::Origin;
use base::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// How many calls one agent may have under way.
pub(crate) const CALLS_PER_AGENT: usize = 256;
const MAX_AGENTS: usize = 10_000;
const MAX_NAME_CHARS: usize = 100;
/// How long an agent that no connection holds is remembered after its last call.
const UNHELD_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub struct Agent {
    pub author: Arc<Author>,
    /// Fires when the agent's last connection closes.
    pub gone: CancellationToken,
    pub(crate) admission: Semaphore,
    pub(crate) activity: Mutex<Activity>,
    /// What it was last told of other servers on its checkout.
    pub(crate) warned_of: Mutex<Option<Arc<str>>>,
}

#[derive(Clone, Default)]
pub struct Activity {
    /// What `workspace_set_project` chose.
    pub chosen_project: Option<String>,
    /// The project of a call that names none.
    pub default_project: String,
    pub last_call: Option<(String, Timestamp)>,
}

impl Deref for Agent {
    type Target = Author;

    fn deref(&self) -> &Author {
        &self.author
    }
}

impl Agent {
    fn new(id: AgentId, name: String, anonymous: bool) -> Arc<Self> {
        Arc::new(Self {
            author: Arc::new(Author { id, name, anonymous }),
            gone: CancellationToken::new(),
            admission: Semaphore::new(CALLS_PER_AGENT),
            activity: Mutex::default(),
            warned_of: Mutex::default(),
        })
    }

    pub fn activity(&self) -> Activity {
        self.activity.lock().clone()
    }

    pub fn chosen_project(&self) -> Option<String> {
        self.activity.lock().chosen_project.clone()
    }

    pub fn choose_project(&self, name: &str) {
        let mut activity = self.activity.lock();
        activity.chosen_project = Some(name.into());
        activity.default_project = name.into();
    }
}

/// Who a connection's calls are from when they pass no `agent`.
pub enum Identity {
    /// `BETTER_MCP_AGENT` or `?agent=`.
    Named(String),
    /// The connection itself, named after its client.
    Connection {
        id: AgentId,
        client: String,
    },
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
    pub agent: Arc<Agent>,
    roster: Roster,
    /// The names that this connection keeps on the roster; `None` for a passing one.
    held: Option<Mutex<Vec<String>>>,
}

impl Caller {
    pub(crate) fn arrive(roster: &Roster, arrival: Arrival) -> Result<Self> {
        let Arrival { origin, identity, audience, program, passing } = arrival;
        let held = (!passing).then(Mutex::default);
        let agent = match identity {
            Identity::Anonymous => roster.anonymous.clone(),
            // Names are trimmed, so no agent has this id.
            Identity::Person => Agent::new(AgentId(" person".into()), "person".into(), false),
            Identity::Named(name) => roster.seat(checked_name(&name)?, None, held.as_ref())?,
            Identity::Connection { id, client } => roster.seat(&short_name(&client), Some(id), held.as_ref())?,
        };
        Ok(Self { origin, audience, program, agent, roster: roster.clone(), held })
    }

    /// The agent that a call's `agent` argument names.
    pub(crate) fn agent_named(&self, name: &str) -> Result<Arc<Agent>> {
        self.roster.seat(checked_name(name)?, None, self.held.as_ref())
    }

    /// The process whose exit is this connection's end. There is none over HTTP, or for one that only passes.
    pub fn lasting_process(&self) -> Option<u32> {
        Some(self.origin.process).filter(|process| self.held.is_some() && *process != std::process::id())
    }

    /// Lets the connection's agents go without waiting for work that still refers to it.
    pub fn leave(&self) {
        let Some(held) = &self.held else { return };
        let mut seats = self.roster.seats.lock();
        for name in held.lock().drain(..) {
            let Some(seat) = seats.get_mut(&name) else { continue };
            seat.holders -= 1;
            if seat.holders == 0 {
                seat.agent.gone.cancel();
                seats.remove(&name);
            }
        }
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.leave();
    }
}

#[derive(Clone)]
pub(crate) struct Roster {
    seats: Arc<Mutex<BTreeMap<String, Seat>>>,
    anonymous: Arc<Agent>,
}

struct Seat {
    agent: Arc<Agent>,
    holders: usize,
    seen: Timestamp,
}

impl Seat {
    fn is_current(&self, now: Timestamp) -> bool {
        self.holders > 0 || now.duration_since(self.seen) < UNHELD_LIFETIME
    }
}

impl Roster {
    pub fn new() -> Self {
        Self { seats: Arc::default(), anonymous: Agent::new(AgentId("".into()), "anonymous".into(), true) }
    }

    pub fn agents(&self) -> Vec<Arc<Agent>> {
        let now = Timestamp::now();
        self.seats.lock().values().filter(|seat| seat.is_current(now)).map(|seat| seat.agent.clone()).collect()
    }

    /// Finds or adds an agent. One with an `id` of its own gets a number after a name that is taken.
    fn seat(&self, name: &str, id: Option<AgentId>, held: Option<&Mutex<Vec<String>>>) -> Result<Arc<Agent>> {
        let now = Timestamp::now();
        let mut seats = self.seats.lock();
        let mut unique = name.to_owned();
        let mut number = 1;
        while id.as_ref().is_some_and(|id| seats.get(&unique).is_some_and(|seat| seat.agent.id != *id)) {
            number += 1;
            unique = format!("{name}-{number}");
        }
        if seats.len() >= MAX_AGENTS && !seats.contains_key(&unique) {
            seats.retain(|_, seat| seat.is_current(now));
            if seats.len() >= MAX_AGENTS {
                return Err(Error::invalid(format!("The server already has {MAX_AGENTS} agents"))
                    .hint("Use the same `agent` name on every call."));
            }
        }
        let seat = seats.entry(unique).or_insert_with_key(|name| {
            let id = id.unwrap_or_else(|| AgentId(name.as_str().into()));
            Seat { agent: Agent::new(id, name.clone(), false), holders: 0, seen: now }
        });
        seat.seen = now;
        if let Some(mut held) = held.map(Mutex::lock)
            && !held.contains(&seat.agent.name)
        {
            held.push(seat.agent.name.clone());
            seat.holders += 1;
        }
        Ok(seat.agent.clone())
    }
}

fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() || name.chars().nth(MAX_NAME_CHARS).is_some() || name.contains(char::is_control) {
        return Err(Error::invalid(format!("`agent` must be a name of 1 to {MAX_NAME_CHARS} printable characters")));
    }
    Ok(name)
}

/// `Claude Code` becomes `claude-code`.
fn short_name(client: &str) -> String {
    let client: String = client.chars().take(40).flat_map(char::to_lowercase).collect();
    let words: Vec<_> = client.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "agent".into() } else { words.join("-") }
}
