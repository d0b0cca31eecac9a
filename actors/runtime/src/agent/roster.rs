//! The agents that are present on this server.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::author::{AgentId, Author};
use base::os::lineage::Instance;
use base::settings::Workspace;
use base::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::announcements::Announcements;
use super::names::free_name;
use super::register::{OwningAgents, Register};
use super::state::Agent;

const MAX_AGENTS: usize = 10_000;
/// How long an agent that nothing holds is remembered after its last call.
const UNHELD_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct Roster {
    /// By name.
    seats: Mutex<BTreeMap<String, Seat>>,
    pub(super) anonymous: Arc<Agent>,
    pub(super) register: Register,
    pub(super) announcements: Announcements,
}

/// What keeps an agent on the roster.
#[derive(Clone)]
pub(super) enum Hold {
    /// A connection, by a random id, until it closes.
    Connection(AgentId),
    /// The client whose hook calls, until it exits.
    Client(Instance),
    Nothing,
}

struct Seat {
    agent: Arc<Agent>,
    connections: BTreeSet<AgentId>,
    client: Option<Instance>,
    seen: Timestamp,
}

impl Seat {
    fn is_current(&self, now: Timestamp) -> bool {
        !self.connections.is_empty()
            || (now.duration_since(self.seen) < UNHELD_LIFETIME && self.client.is_none_or(Instance::is_running))
    }
}

impl Roster {
    pub fn new(workspace: &Arc<Workspace>, owning_agents: OwningAgents) -> Arc<Self> {
        Arc::new(Self {
            seats: Mutex::default(),
            anonymous: Agent::new(AgentId("".into()), "anonymous".into(), true),
            register: Register::new(workspace, owning_agents),
            announcements: Announcements::default(),
        })
    }

    pub fn agents(&self) -> Vec<Arc<Agent>> {
        let now = Timestamp::now();
        self.seats.lock().values().filter(|seat| seat.is_current(now)).map(|seat| seat.agent.clone()).collect()
    }

    /// Whether a connection or a running client holds the agent.
    pub fn is_held(&self, agent: &Agent) -> bool {
        let is_held = |seat: &Seat| !seat.connections.is_empty() || seat.client.is_some_and(Instance::is_running);
        self.seats.lock().get(&agent.name).is_some_and(is_held)
    }

    /// Those of other servers come first, and some come twice. It blocks.
    pub fn of_all_servers(&self) -> Vec<Author> {
        [self.register.present(), self.authors()].concat()
    }

    pub(super) fn authors(&self) -> Vec<Author> {
        self.agents().iter().map(|agent| Author::clone(agent)).collect()
    }

    /// Finds or adds an agent. With no `id` it is whoever has that name.
    pub(super) fn seat(&self, name: &str, id: Option<&AgentId>, hold: &Hold) -> Result<Arc<Agent>> {
        let now = Timestamp::now();
        let mut seats = self.seats.lock();
        let is_seated = seats.get(name).is_some_and(|seat| id.is_none_or(|id| seat.agent.id == *id));
        if !is_seated && (seats.contains_key(name) || seats.len() >= MAX_AGENTS) {
            seats.retain(|_, seat| seat.is_current(now));
        }
        let name = match id.filter(|_| !is_seated) {
            // A call has taken the name for another agent while this one was away.
            Some(id) => free_name(name, name, |name| seats.get(name).is_some_and(|seat| seat.agent.id != *id)),
            None => name.into(),
        };
        if seats.len() >= MAX_AGENTS && !seats.contains_key(&name) {
            return Err(Error::invalid(format!("The server already has {MAX_AGENTS} agents"))
                .hint("Use the same `agent` name on every call."));
        }
        let seat = seats.entry(name).or_insert_with_key(|name| {
            let id = id.cloned().unwrap_or_else(|| AgentId(name.as_str().into()));
            Seat { agent: Agent::new(id, name.clone(), false), connections: BTreeSet::new(), client: None, seen: now }
        });
        seat.seen = now;
        match hold {
            Hold::Connection(connection) => _ = seat.connections.insert(connection.clone()),
            Hold::Client(client) => seat.client = Some(*client),
            Hold::Nothing => {}
        }
        Ok(seat.agent.clone())
    }

    /// Lets go the agents that only this connection holds.
    pub(super) fn release(&self, connection: &AgentId) {
        self.remove(|seat| seat.connections.remove(connection) && seat.connections.is_empty());
    }

    /// Lets an agent and its sub-agents go, whatever holds them.
    pub fn dismiss(&self, id: &AgentId) {
        self.remove(|seat| seat.agent.id.is_within(id));
    }

    fn remove(&self, mut leaves: impl FnMut(&mut Seat) -> bool) {
        self.seats.lock().extract_if(.., |_, seat| leaves(seat)).for_each(|(_, seat)| seat.agent.gone.cancel());
    }
}
