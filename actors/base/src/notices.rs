//! What an agent is told beside a call's result.

use std::sync::Arc;

use parking_lot::Mutex;

/// Collects sentences for one reply. Clones add to the same list.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<Vec<String>>>);

impl Notices {
    pub fn add(&self, text: impl Into<String>) {
        self.0.lock().push(text.into());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}
