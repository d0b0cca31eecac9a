//! Cutting a list to a page that fits the reply.

use base::budget::fit_items;
use schemars::JsonSchema;
use serde::Serialize;

/// Present in a reply when there is more.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct More {
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

impl More {
    pub const LONGEST: Self = Self { truncated: Some(true), next_offset: Some(usize::MAX) };

    pub fn at(offset: usize) -> Self {
        Self { truncated: Some(true), next_offset: Some(offset) }
    }

    /// Says it in words.
    pub fn notice(&self) -> Option<String> {
        self.next_offset.map(|offset| format!("There is more: pass offset={offset}."))
    }
}

/// `items` start at `offset`, and go on past `limit` if there are more.
pub fn cut<T: Serialize + Clone>(items: &mut Vec<T>, offset: usize, limit: usize, room: usize) -> More {
    let found = items.len();
    items.truncate(limit);
    let first = items.first().cloned();
    fit_items(items, room);
    // A page with nothing on it would never lead to the next.
    items.extend(first.filter(|_| items.is_empty()));
    if items.len() < found { More::at(offset + items.len()) } else { More::default() }
}
