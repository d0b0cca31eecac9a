//! The order in which a connection sent its calls, which is lost once each runs on a task of its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::sync::watch;

/// Hands out one connection's tickets.
#[derive(Default)]
pub struct SendOrder {
    issued: u64,
    held: Arc<watch::Sender<BTreeSet<u64>>>,
}

/// A call's place in the order. No later ticket has its turn until this one is dropped.
pub struct Ticket {
    number: u64,
    held: Arc<watch::Sender<BTreeSet<u64>>>,
}

impl SendOrder {
    pub fn next_ticket(&mut self) -> Ticket {
        self.issued += 1;
        // A later ticket changes nobody's turn, so nobody is woken.
        self.held.send_if_modified(|held| {
            held.insert(self.issued);
            false
        });
        Ticket { number: self.issued, held: self.held.clone() }
    }
}

impl Ticket {
    pub async fn turn(&self) {
        _ = self.held.subscribe().wait_for(|held| held.first() == Some(&self.number)).await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.held.send_modify(|held| _ = held.remove(&self.number));
    }
}
