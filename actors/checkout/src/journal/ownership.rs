//! Who owns which lines of a file, as the journal stores it.

use std::collections::BTreeSet;
use std::ops::Range;

use base::author::{AgentId, Author};
use serde::{Deserialize, Serialize};

/// Someone who can own lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Party {
    Agent {
        id: AgentId,
        name: String,
    },
    /// `outside`, but the lines appeared while a command of this agent ran.
    Likely {
        id: AgentId,
        name: String,
    },
    /// An editor, a terminal or a background job.
    Outside,
}

impl Party {
    pub fn agent(Author { id, name, .. }: &Author) -> Self {
        Self::Agent { id: id.clone(), name: name.clone() }
    }

    pub fn likely(Author { id, name, .. }: &Author) -> Self {
        Self::Likely { id: id.clone(), name: name.clone() }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Agent { name, .. } => name,
            Self::Likely { .. } | Self::Outside => "outside",
        }
    }

    /// For a sentence.
    pub fn described(&self) -> String {
        match self {
            Self::Agent { name, .. } => format!("agent `{name}`"),
            Self::Likely { name, .. } => format!("someone outside (likely a command of agent `{name}`)"),
            Self::Outside => "someone outside".into(),
        }
    }

    /// The agent that it surely is.
    pub fn agent_id(&self) -> Option<&AgentId> {
        if let Self::Agent { id, .. } = self { Some(id) } else { None }
    }

    /// The agent that it surely or likely is.
    pub fn doer(&self) -> Option<&AgentId> {
        if let Self::Agent { id, .. } | Self::Likely { id, .. } = self { Some(id) } else { None }
    }

    pub fn doer_name(&self) -> Option<&str> {
        if let Self::Agent { name, .. } | Self::Likely { name, .. } = self { Some(name) } else { None }
    }

    /// Whether it surely is this agent or one of its sub-agents.
    pub fn is(&self, agent: &AgentId) -> bool {
        self.agent_id().is_some_and(|id| id.is_within(agent))
    }

    /// Whether it is likely, and not sure, to be this agent or one of its sub-agents.
    pub fn is_likely(&self, agent: &AgentId) -> bool {
        matches!(self, Self::Likely { id, .. } if id.is_within(agent))
    }
}

/// The owners of one line. It has several where one party has edited another's, and none where it differs from HEAD's
/// only by a formatter's work.
pub type Owners = BTreeSet<Party>;

/// How a file differs from HEAD's version of it, and by whom. Lines count from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ownership {
    pub claims: Vec<Claim>,
    /// Oldest first.
    pub absent: Vec<AbsentLines>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved: Option<Box<Moved>>,
}

/// For a file that HEAD has under another name. Its claims give the mover all the lines that came along.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    /// The absolute path that HEAD has, and the id of the blob there.
    pub from: String,
    pub blob: String,
    /// Against that blob, as if the file had stayed.
    pub ownership: Ownership,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub owners: Owners,
    /// Lines of the file that HEAD lacks.
    pub added: Vec<Range<usize>>,
    /// Lines of HEAD that the file lacks.
    pub removed: Vec<Range<usize>>,
}

/// Consecutive lines that were once in a claim, remembered so that they have their old owners if they come back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AbsentLines {
    pub owners: Owners,
    pub side: Side,
    pub reason: Absence,
    pub count: usize,
    /// Hashes of the first line, and of all of them.
    pub first: u64,
    pub all: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Side {
    Added,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Absence {
    /// By an edit, which an undo can take back.
    Replaced,
    /// By a command or an editor, as in a stash.
    Taken,
    /// The same, and it was a loss.
    Lost,
    Committed,
    /// They have come back. They may leave again among other lines, and an undo may then bring them as they were.
    Over,
}

impl Ownership {
    /// Who has lines in the file.
    pub fn parties(&self) -> BTreeSet<&Party> {
        self.claims.iter().flat_map(|claim| &claim.owners).collect()
    }

    /// Whose lines were taken out of the file, and are not back.
    pub fn absent_parties(&self) -> BTreeSet<&Party> {
        let taken = self.absent.iter().filter(|lines| matches!(lines.reason, Absence::Taken | Absence::Lost));
        taken.flat_map(|lines| &lines.owners).collect()
    }

    /// How many runs of lost lines are not back.
    pub fn lost_runs(&self) -> usize {
        self.absent.iter().filter(|lines| lines.reason == Absence::Lost).count()
    }
}
