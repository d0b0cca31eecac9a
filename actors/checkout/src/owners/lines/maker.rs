//! Who made a change, as far as that is known.

use base::author::AgentId;

use crate::journal::{Owners, Party};

#[derive(Clone, Copy, PartialEq)]
pub enum Means {
    /// A file tool or a client's own. It was checked against unseen work beforehand.
    Edit,
    Undo,
    /// Anything while an agent's command ran.
    Command,
    /// Anything else, such as a person's editor.
    Save,
}

pub struct Maker {
    /// Of the lines that it adds.
    pub owners: Owners,
    pub means: Means,
    /// The agents whose commands ran, or the one whose tool it was.
    pub agents: Vec<AgentId>,
    /// Its agent needs no word of its own lines: the command names the file or runs git, or is told of others' lines there.
    pub is_deliberate: bool,
    /// What it takes away was seen by its agent, or has moved to another file.
    pub is_harmless: bool,
    /// It changes a text wherever that occurs, as a rename does. A line that another party has added stays theirs alone,
    /// so that each can commit without the other.
    pub is_sweeping: bool,
    /// Git has made all of the file, as it does one with conflict markers.
    pub is_by_git: bool,
}

impl Maker {
    pub fn tool(agent: Party, means: Means) -> Self {
        let agents = Vec::from_iter(agent.agent_id().cloned());
        Self {
            owners: [agent].into(),
            means,
            agents,
            is_deliberate: true,
            is_harmless: means == Means::Edit,
            is_sweeping: false,
            is_by_git: false,
        }
    }

    pub fn outside() -> Self {
        let owners = [Party::Outside].into();
        Self {
            owners,
            means: Means::Save,
            agents: Vec::new(),
            is_deliberate: false,
            is_harmless: false,
            is_sweeping: false,
            is_by_git: false,
        }
    }

    pub fn is_sure(&self) -> bool {
        has_agent(&self.owners)
    }

    /// A command ran, but a person may have made the change meanwhile.
    pub fn is_doubtful_command(&self) -> bool {
        self.means == Means::Command && !self.is_sure()
    }

    /// Whether taking away this party's lines is a loss. A `reversion` puts back an older state of the file, which no
    /// ordinary edit does.
    pub fn harms(&self, party: &Party, reversion: bool) -> bool {
        let is_own = |id: &AgentId| self.agents.iter().all(|agent| agent == id);
        match (self.means, party) {
            _ if self.is_harmless => false,
            (Means::Command, Party::Outside) => true,
            (Means::Command, Party::Likely { id, .. }) => !is_own(id),
            (_, Party::Outside | Party::Likely { .. }) => false,
            (Means::Save, Party::Agent { .. }) => reversion,
            // It may just as well have been a person in a terminal.
            (_, Party::Agent { id, .. }) if is_own(id) => reversion && !self.is_deliberate,
            (_, Party::Agent { .. }) => true,
        }
    }
}

pub fn has_agent(owners: &Owners) -> bool {
    owners.iter().any(|party| party.agent_id().is_some())
}
