//! A new connection, and where its agent is shown to work before its first call.

use std::sync::Arc;

use base::Result;

use crate::agent::{Agent, Arrival, Caller};
use crate::state::ServerState;
use crate::whereabouts::Whereabouts;

impl ServerState {
    pub fn connect(&self, arrival: Arrival) -> Result<Arc<Caller>> {
        let caller = Caller::arrive(&self.0.roster, arrival)?;
        if let Some(agent) = caller.known_agent() {
            self.note_arrival(&caller, &agent);
        }
        Ok(Arc::new(caller))
    }

    /// Puts a connection's agent on the roster ahead of its first call.
    pub async fn welcome(&self, caller: &Caller) {
        if let Ok(agent) = caller.own_agent().await {
            self.note_arrival(caller, &agent);
        }
    }

    fn note_arrival(&self, caller: &Caller, agent: &Agent) {
        self.default_project(&self.workspace(), caller, agent);
        let own = Whereabouts::of(self, caller, agent, None).own;
        let mut activity = agent.activity.lock();
        if activity.last_call.is_none() {
            activity.worktree = own;
        }
    }
}
