//! What an agent is told beside a call's result.

use std::sync::Arc;

use parking_lot::Mutex;

/// Collects sentences for one reply. Clones add to the same list.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<Vec<String>>>);

impl Notices {
    /// Once, though a call that is previewed first does the same work twice.
    pub fn add(&self, text: impl Into<String>) {
        let (text, mut notices) = (text.into(), self.0.lock());
        if !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub fn add_all(&self, texts: impl IntoIterator<Item = String>) {
        texts.into_iter().for_each(|text| self.add(text));
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}
