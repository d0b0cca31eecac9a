//! The results of memory tools, and their encoding in each format.

use base::Result;
use base::budget::room_beside;
use base::error::Context;
use memory::{Cut, Page, Pagination, Slice, Window};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::{Format, Shape};
use super::envelope::{Envelope, Packed, Packer};

/// How to get the rest of an entry's context. No other hint for a cut list is as long.
pub const REST_OF_CONTEXT: &str = "memory-facts-get with this entry_id lists every decision and relationship.";

pub trait Reply: Serialize + JsonSchema + Send + Sized + 'static {
    fn render(self) -> Result<String> {
        json(&self)
    }
}

/// The result of a write.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Result")]
pub struct Done<T> {
    success: bool,
    #[serde(flatten)]
    body: T,
}

impl<T: Serialize + JsonSchema + Send + 'static> Reply for Done<T> {}

pub fn done<T>(body: T) -> Result<Done<T>> {
    Ok(Done { success: true, body })
}

#[derive(Serialize, JsonSchema)]
pub struct Created {
    pub id: String,
    pub message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Changed {
    pub message: String,
}

/// What a read returns.
pub trait Body: Serialize + JsonSchema + Send + 'static {
    /// Its part of a `toon-r` or `toon-d` envelope, if it has a compact form.
    fn pack(&self, _packer: Packer) -> Option<Packed> {
        None
    }
}

/// The result of a read.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Result")]
pub struct Answer<T> {
    success: bool,
    #[serde(flatten)]
    body: T,
    /// Whether a budget dropped something.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<Option<String>>,
    /// Where a content that was cut goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// How to get what the reply budget left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(flatten)]
    trailer: Trailer,
    #[serde(skip)]
    shape: Shape,
}

/// The fields that `metrics` does not count.
#[derive(Default, Serialize, JsonSchema)]
struct Trailer {
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pagination: Option<Pagination>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ResultSize")]
struct Metrics {
    bytes: usize,
    chars: usize,
    estimated_tokens: usize,
}

impl<T> Answer<T> {
    pub fn new(shape: Shape, body: T) -> Self {
        Self {
            success: true,
            body,
            truncated: None,
            next_cursor: None,
            next_offset: None,
            hint: None,
            trailer: Trailer::default(),
            shape,
        }
    }

    /// A list, which in a compact shape is continued by a cursor and otherwise by pages.
    pub fn list<I>(shape: Shape, slice: Slice<I>, id: fn(&I) -> &str, body: impl FnOnce(Vec<I>) -> T) -> Self {
        let Slice { items, cut, pagination, .. } = slice;
        let (count, last) = (items.len(), cut.and(items.last()).map(|last| id(last).to_owned()));
        let mut answer = Self::new(shape, body(items));
        answer.trailer.pagination = pagination;
        if shape.is_compact() {
            answer.next_cursor = Some(last);
            return answer.reporting(cut).explaining(cut, || "Pass next_cursor as `cursor` for the rest.".into());
        }
        answer.explaining(cut, || format!("Only {count} fit. Use `page` with a `limit` of {} or less.", count.min(200)))
    }

    /// Says whether anything was dropped, also when nothing was.
    pub fn reporting(self, cut: Option<Cut>) -> Self {
        Self { truncated: Some(cut.is_some()), ..self }
    }

    /// Says how to get the rest, if it was the reply budget that cut it.
    pub fn explaining(self, cut: Option<Cut>, rest: impl FnOnce() -> String) -> Self {
        if cut != Some(Cut::ReplyBudget) {
            return self;
        }
        let earlier = self.hint.as_deref().unwrap_or("Cut to the reply budget.");
        Self { truncated: Some(true), hint: Some(format!("{earlier} {}", rest())), ..self }
    }

    /// Adds what else the caller should know of the result.
    pub fn hinting(self, more: Option<&str>) -> Self {
        let Some(more) = more else { return self };
        Self { hint: Some(self.hint.map_or_else(|| more.into(), |earlier| format!("{earlier} {more}"))), ..self }
    }

    /// Says how to read on, if an entry's content stops at `next_offset`.
    pub fn continuing(self, next_offset: Option<usize>) -> Self {
        let Some(offset) = next_offset else { return self };
        let rest = || format!("The entry's content goes on: call entry-get-context with offset={offset}.");
        Self { next_offset, ..self }.explaining(Some(Cut::ReplyBudget), rest)
    }
}

/// What `budget` leaves for the lists in `body`, which is given with those empty.
pub fn window(shape: Shape, body: impl Serialize, budget: usize) -> Window<'static> {
    const MANY: usize = u32::MAX as usize;
    let trailer = Trailer {
        metrics: Some(Metrics { bytes: MANY, chars: MANY, estimated_tokens: MANY }),
        pagination: Some(Page { number: MANY, limit: 1 }.of(MANY)),
    };
    let widest = Answer { next_cursor: Some(Some(uuid::Uuid::max().into())), trailer, ..Answer::new(shape, body) };
    let widest = widest.explaining(Some(Cut::ReplyBudget), || REST_OF_CONTEXT.into()).continuing(Some(MANY));
    let room = room_beside(&widest, budget);
    // Items are measured as JSON, and TOON's indentation can take more.
    Window::within(if shape.format() == Format::Toon { room / 5 * 4 } else { room })
}

impl<T: Body> Reply for Answer<T> {
    fn render(mut self) -> Result<String> {
        let format = self.shape.format();
        if self.shape.is_compact()
            && let Some(packer) = Packer::of(format)
            && let Some(packed) = self.body.pack(packer)
        {
            return json(&Envelope::new(packer, packed, self.truncated == Some(true), self.next_cursor.flatten()));
        }
        let mut trailer = std::mem::take(&mut self.trailer);
        let mut text = json(&self)?;
        if self.shape.is_compact() {
            let chars = text.chars().count();
            trailer.metrics = Some(Metrics { bytes: text.len(), chars, estimated_tokens: chars.div_ceil(4) });
        }
        if format == Format::Toon {
            return toon_format::encode_default(&Self { trailer, ..self }).context("Cannot encode the reply");
        }
        // The two objects become one, which saves encoding the body again.
        if trailer.metrics.is_some() || trailer.pagination.is_some() {
            text.pop();
            text.push(',');
            text.push_str(&json(&trailer)?[1..]);
        }
        Ok(text)
    }
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).context("Cannot encode the reply")
}
