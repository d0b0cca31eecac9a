//! The outlines of recently parsed files, by their content.

use std::collections::HashMap;
use std::sync::Arc;

use base::text::Version;
use parking_lot::Mutex;

use super::outline::Outline;

/// For each of the two generations.
const MOST_BYTES: usize = 12 << 20;

/// A language's name, and a text.
pub(super) type Key = (&'static str, Version);

/// Takes no memory until it is used. Clones share it.
#[derive(Clone, Default)]
pub struct Outlines(Arc<Mutex<Generations>>);

/// When the recent generation is full, the earlier is dropped, except for what was used meanwhile.
#[derive(Default)]
struct Generations {
    recent: HashMap<Key, Arc<Outline>>,
    recent_bytes: usize,
    earlier: HashMap<Key, Arc<Outline>>,
}

impl Outlines {
    pub(super) fn get(&self, key: Key) -> Option<Arc<Outline>> {
        let mut generations = self.0.lock();
        if let Some(outline) = generations.earlier.remove(&key) {
            generations.add(key, outline);
        }
        generations.recent.get(&key).cloned()
    }

    pub(super) fn keep(&self, key: Key, outline: Arc<Outline>) {
        self.0.lock().add(key, outline);
    }
}

impl Generations {
    fn add(&mut self, key: Key, outline: Arc<Outline>) {
        if outline.size() > MOST_BYTES {
            return;
        }
        if self.recent_bytes + outline.size() > MOST_BYTES {
            (self.earlier, self.recent_bytes) = (std::mem::take(&mut self.recent), 0);
        }
        self.recent_bytes += outline.size();
        self.recent.insert(key, outline);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::tests::outline_of;

    #[test]
    fn memory_is_bounded_and_what_is_in_use_stays() {
        let outline = Arc::new(outline_of("a.py", &"def f(): pass\n".repeat(1000)));
        let key = |number: usize| ("Python", Version::of(&number.to_le_bytes()));
        let (outlines, many) = (Outlines::default(), 5 * MOST_BYTES / outline.size());
        for number in 0..many {
            outlines.keep(key(number), outline.clone());
            assert!(outlines.get(key(0)).is_some());
            assert!((Arc::strong_count(&outline) - 1) * outline.size() <= 2 * MOST_BYTES);
        }
        assert!(outlines.get(key(1)).is_none());
        assert!(outlines.get(key(many - 1)).is_some());
    }
}
