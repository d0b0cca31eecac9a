//! What becomes of a call that waits for approval, so that whoever approves it can be told the truth.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "stage", content = "reason", rename_all = "lowercase")]
pub enum Stage {
    Open,
    /// It waits for its agent, and can still be rejected.
    Approved,
    Running,
    Done,
    Failed(String),
    /// What it would change had changed since its preview.
    Void,
    Rejected,
    Expired,
    /// Its agent gave up on it.
    Cancelled,
}

impl Stage {
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Open | Self::Approved | Self::Running)
    }
}

/// A call's stage, and since when. Clones share it.
#[derive(Clone)]
pub struct Course(Arc<Mutex<(Stage, Timestamp)>>);

impl Default for Course {
    fn default() -> Self {
        Self(Arc::new(Mutex::new((Stage::Open, Timestamp::now()))))
    }
}

impl Course {
    pub fn now(&self) -> (Stage, Timestamp) {
        self.0.lock().clone()
    }

    /// The first final stage stands.
    pub(crate) fn reach(&self, stage: Stage) {
        let mut now = self.0.lock();
        if !now.0.is_final() {
            *now = (stage, Timestamp::now());
        }
    }
}
