//! Where a job runs, and how what it changes there is recorded.

use std::sync::Arc;

use base::Result;
use checkout::copies::Copy;
use checkout::owners::{Changed, Kind};
use runtime::Call;

use crate::fs::{self, RunningCommand};

/// Where a job is asked to run.
#[derive(Clone)]
pub enum Venue {
    Checkout,
    /// A copy whose borrower sees to what the job changes there.
    Lent(Arc<Copy>),
}

/// A venue that is ready for the command.
pub enum Stage {
    Checkout(Result<RunningCommand>),
    Lent(Arc<Copy>),
}

impl Venue {
    pub async fn prepare(self, call: &Call, label: String, kind: Kind) -> Result<Stage> {
        Ok(match self {
            Self::Checkout => Stage::Checkout(fs::begin_command(call, label, kind).await),
            Self::Lent(copy) => Stage::Lent(copy),
        })
    }
}

impl Stage {
    pub fn copy(&self) -> Option<&Arc<Copy>> {
        match self {
            Self::Checkout(_) => None,
            Self::Lent(copy) => Some(copy),
        }
    }

    /// What the command has changed in the checkout.
    pub async fn end(self) -> Result<Changed> {
        match self {
            Self::Checkout(recording) => recording?.end().await,
            Self::Lent(_) => Ok(Changed::default()),
        }
    }
}
