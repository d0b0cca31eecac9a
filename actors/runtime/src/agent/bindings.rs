//! The rules by which a claim becomes an agent. They touch no file.

use base::author::{AgentId, Author};
use base::os::lineage::Instance;
use serde::{Deserialize, Serialize};

use super::claim::{Claim, Connection, Conversation, is_same_client};
use super::names::{free_name, stem};

/// How many are kept beside those that are in use or have uncommitted work.
const SPARE_BINDINGS: usize = 200;
const CONVERSATIONS_KEPT: usize = 20;

/// An agent, with the client, connection and conversations that are known to be it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Binding {
    pub id: AgentId,
    pub name: String,
    client: String,
    process: Option<Instance>,
    /// The last one. `None` where only hooks have come.
    connection: Option<Connection>,
    given_name: Option<String>,
    conversations: Vec<String>,
    /// It is one of a client's later threads, and no connection's own agent.
    is_further_thread: bool,
}

/// The most recently bound is last.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Bindings(Vec<Binding>);

/// The agents that bindings do not tell of, whose names are not free.
#[derive(Default)]
pub(super) struct Others {
    /// On this server's roster.
    pub present: Vec<Author>,
    /// With uncommitted work.
    pub owners: Vec<Author>,
}

impl Binding {
    fn new(claim: &Claim) -> Self {
        let own_id = || claim.connection.as_ref().map_or_else(AgentId::random, |connection| connection.id.clone());
        Self {
            id: claim.given_name.as_deref().map_or_else(own_id, |name| AgentId(name.into())),
            name: claim.given_name.as_deref().or(claim.former_name.as_deref()).unwrap_or(stem(&claim.client)).into(),
            client: claim.client.clone(),
            process: claim.process,
            connection: claim.connection.clone(),
            given_name: claim.given_name.clone(),
            conversations: Vec::new(),
            is_further_thread: false,
        }
    }

    /// Whether the user chose this very name, which then is the id too.
    pub fn is_named(&self) -> bool {
        *self.id.0 == *self.name
    }

    fn has(&self, conversation: &Conversation) -> bool {
        self.conversations.contains(conversation.id())
    }

    fn is_of_process(&self, claim: &Claim) -> bool {
        claim.process.is_some() && self.process == claim.process && is_same_client(&self.client, &claim.client)
    }

    fn is_connected(&self) -> bool {
        self.connection.as_ref().is_some_and(Connection::is_open)
    }

    fn is_alive(&self) -> bool {
        self.process.is_some_and(Instance::is_running) || self.is_connected()
    }

    /// Whether a new connection goes on where this one's last connection, or its hooks, left off.
    fn is_continued_by(&self, claim: &Claim, new: &Connection) -> bool {
        let is_replaced = |old: &Connection| {
            (&self.client, &self.given_name, &old.folder) == (&claim.client, &claim.given_name, &new.folder)
                && !old.is_open()
        };
        self.is_of_process(claim) && !self.is_further_thread && self.connection.as_ref().is_none_or(is_replaced)
    }

    fn is_among(&self, agents: &[Author]) -> bool {
        agents.iter().any(|agent| agent.id.is_within(&self.id))
    }
}

impl Bindings {
    /// The claim's agent, if nothing needs to be bound for it.
    pub fn find(&self, claim: &Claim) -> Option<&Binding> {
        let own = &self.0[self.own(claim)?];
        match &claim.conversation {
            Some(thread @ Conversation::Thread(_)) if !own.has(thread) => self.0.iter().rfind(|other| {
                other.has(thread) && (&other.given_name, other.process) == (&own.given_name, claim.process)
            }),
            conversation => conversation.as_ref().is_none_or(|conversation| own.has(conversation)).then_some(own),
        }
    }

    /// The agents whose connection is open, or which have none and whose client runs.
    pub fn present(&self) -> Vec<Author> {
        let is_present = |own: &&Binding| own.is_connected() || (own.connection.is_none() && own.is_alive());
        let author = |own: &Binding| Author { id: own.id.clone(), name: own.name.clone(), anonymous: false };
        self.0.iter().filter(is_present).map(author).collect()
    }

    pub fn has_connection_from(&self, claim: &Claim) -> bool {
        self.0.iter().any(|binding| binding.is_of_process(claim) && binding.is_connected())
    }

    /// Returns the claim's agent, and the one that has made way for it, if any has.
    pub fn bind(&mut self, claim: &Claim, others: &Others) -> (Binding, Option<AgentId>) {
        if let Some(found) = self.find(claim) {
            return (found.clone(), None);
        }
        let mut own = self.take_own(claim);
        let former = (!own.is_named()).then(|| own.id.clone());
        if let Some(connection) = &claim.connection {
            if claim.given_name.is_some() && claim.given_name != own.given_name {
                own = Binding { conversations: own.conversations, ..Binding::new(claim) };
            }
            (own.client, own.connection) = (claim.client.clone(), Some(connection.clone()));
        }
        let further = claim.conversation.as_ref().and_then(|conversation| self.enter(&mut own, conversation, others));
        let made_way = former.filter(|former| *former != own.id);
        self.prune(others);
        for binding in [own].into_iter().chain(further) {
            self.add(binding, others);
        }
        (self.0[self.0.len() - 1].clone(), made_way)
    }

    /// That of the connection. For a hook, that of its client's process.
    fn own(&self, claim: &Claim) -> Option<usize> {
        if let Some(Connection { id, .. }) = &claim.connection {
            return self.0.iter().position(|binding| binding.connection.as_ref().is_some_and(|own| own.id == *id));
        }
        let candidates =
            self.0.iter().enumerate().filter(|(_, own)| own.is_of_process(claim) && !own.is_further_thread);
        let fitness = |own: &Binding| (claim.conversation.as_ref().is_some_and(|it| own.has(it)), own.is_connected());
        let best = candidates.max_by(|one, other| fitness(one.1).cmp(&fitness(other.1)));
        // A hook whose client's process is unknown has only its conversation.
        let by_conversation = || self.0.iter().rposition(|own| fitness(own).0).filter(|_| claim.process.is_none());
        best.map(|(position, _)| position).or_else(by_conversation)
    }

    fn take_own(&mut self, claim: &Claim) -> Binding {
        let continued = || {
            let new = claim.connection.as_ref()?;
            self.0.iter().rposition(|binding| binding.is_continued_by(claim, new))
        };
        self.own(claim).or_else(continued).map_or_else(|| Binding::new(claim), |position| self.0.remove(position))
    }

    /// Binds a conversation to `own`, or else returns the further thread that it is.
    fn enter(&mut self, own: &mut Binding, conversation: &Conversation, others: &Others) -> Option<Binding> {
        if own.has(conversation) {
            return None;
        }
        let is_thread = matches!(conversation, Conversation::Thread(_));
        // A client may begin a new conversation before it says which one it resumes.
        let has_no_work = own.is_named() || !own.is_among(&others.owners);
        let is_unused = has_no_work && (own.conversations.is_empty() || !is_thread);
        let is_resumed = |earlier: &Binding| {
            earlier.has(conversation)
                && earlier.given_name == own.given_name
                && (is_thread || (is_unused && !earlier.is_alive()))
        };
        let resumed = self.0.iter().rposition(is_resumed).map(|position| self.0.remove(position));
        let further = |id, name, conversations| {
            Some(Binding { id, name, conversations, connection: None, is_further_thread: true, ..own.clone() })
        };
        match resumed {
            Some(Binding { id, name, conversations, .. }) if is_unused => {
                (own.id, own.name, own.conversations) = (id, name, conversations);
            }
            Some(Binding { id, name, conversations, .. }) => return further(id, name, conversations),
            None if is_thread && !own.conversations.is_empty() => {
                return further(AgentId::random(), own.name.clone(), vec![conversation.id().clone()]);
            }
            None => {
                own.conversations.drain(..own.conversations.len().saturating_sub(CONVERSATIONS_KEPT));
                own.conversations.push(conversation.id().clone());
            }
        }
        None
    }

    /// It gets another name if its own is someone else's.
    fn add(&mut self, mut new: Binding, others: &Others) {
        let is_taken = |name: &str| {
            let is_or_is_under =
                |other: &str| other.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            let mut agents = others.present.iter().chain(&others.owners);
            agents.any(|other| is_or_is_under(&other.name) && !other.id.is_within(&new.id))
                || self.0.iter().any(|other| other.name == name && other.id != new.id && other.is_alive())
        };
        if !new.is_named() {
            new.name = free_name(&new.name, new.given_name.as_deref().unwrap_or(stem(&new.client)), is_taken);
        }
        self.0.push(new);
    }

    fn prune(&mut self, others: &Others) {
        let mut spare = 0;
        self.0.reverse();
        self.0.retain(|binding| {
            if binding.is_among(&others.present) || binding.is_connected() {
                return true;
            }
            let may_return = !binding.conversations.is_empty() || binding.is_alive();
            spare += usize::from(may_return);
            may_return && (spare <= SPARE_BINDINGS || binding.is_among(&others.owners))
        });
        self.0.reverse();
    }
}
