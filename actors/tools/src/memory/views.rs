//! Entries and tasks in the view that a call asks for, and fitting several parts into one reply.

use base::Result;
use base::budget::{fit_text, json_chars};
use memory::{CompactEntry, CompactTask, Entry, EntryFilter, Shown, Slice, Store, Task, Window};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::Shape;

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ViewedEntry {
    Full(Entry),
    Compact(CompactEntry),
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ViewedTask {
    Full(Task),
    Compact(CompactTask),
}

impl ViewedEntry {
    pub fn id(&self) -> &str {
        match self {
            Self::Full(entry) => &entry.id,
            Self::Compact(entry) => &entry.id,
        }
    }

    /// Its id and how much of its content it shows. `is_cut` says that [`fit_content`] left some out.
    pub fn shown(&self, is_cut: bool) -> (&str, Shown) {
        let is_part = is_cut || matches!(self, Self::Compact(entry) if entry.summary_short.ends_with('…'));
        (self.id(), if is_part { Shown::Part } else { Shown::Whole })
    }
}

pub fn viewed_entries(store: &Store, filter: &EntryFilter, shape: Shape, window: Window) -> Result<Slice<ViewedEntry>> {
    Ok(if shape.is_compact() {
        store.entries(filter, window)?.map(ViewedEntry::Compact)
    } else {
        store.entries(filter, window)?.map(ViewedEntry::Full)
    })
}

pub fn viewed_entry(store: &Store, id: &str, project: Option<&str>, shape: Shape) -> Result<ViewedEntry> {
    if shape.is_compact() {
        store.get(id, project).map(ViewedEntry::Compact)
    } else {
        store.get(id, project).map(ViewedEntry::Full)
    }
}

/// Cuts an entry's content to what fits `room`. If any is left out, returns how many characters stay.
pub fn fit_content(entry: &mut ViewedEntry, room: usize) -> Option<usize> {
    let ViewedEntry::Full(entry) = entry else { return None };
    let content = std::mem::take(&mut entry.content);
    // Beside a huge title or metadata some still stays, so that a caller who reads on gets ahead.
    let kept = fit_text(&content, room.saturating_sub(json_chars(entry)).max(room / 8));
    entry.content = kept.into();
    (kept.len() < content.len()).then(|| kept.chars().count())
}

/// Shares `room` among lists of these sizes: a small one keeps all it has, and large ones get equal parts.
pub fn shares<const N: usize>(mut room: usize, sizes: [usize; N]) -> [usize; N] {
    let mut smallest_first: [usize; N] = std::array::from_fn(|index| index);
    smallest_first.sort_by_key(|index| sizes[*index]);
    let mut shares = [0; N];
    for (served, index) in smallest_first.into_iter().enumerate() {
        shares[index] = sizes[index].min(room / (N - served));
        room -= shares[index];
    }
    shares
}
