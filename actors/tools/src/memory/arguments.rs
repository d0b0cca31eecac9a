//! The arguments that several memory tools share, checked as they are decoded.

use std::borrow::Cow;
use std::ops::Deref;

use memory::{Page, Window};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer};

/// The most that one text may hold, so that a program's reply can carry it.
pub const MAX_TEXT_BYTES: usize = 8_000_000;
const DEFAULT_LIMIT: usize = 50;

/// Text of at least `MIN` bytes.
pub struct Bounded<const MIN: usize>(String);

/// Text that may not be empty.
pub type Text = Bounded<1>;
pub type Prose = Bounded<0>;

impl<const MIN: usize> Deref for Bounded<MIN> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de, const MIN: usize> Deserialize<'de> for Bounded<MIN> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)? {
            text if text.len() < MIN => Err(Error::custom("it must not be empty")),
            text if text.len() > MAX_TEXT_BYTES => {
                Err(Error::custom(format!("it is longer than {MAX_TEXT_BYTES} bytes; split it over several entries")))
            }
            text => Ok(Self(text)),
        }
    }
}

impl<const MIN: usize> JsonSchema for Bounded<MIN> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MIN}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        if MIN == 0 { json_schema!({"type": "string"}) } else { json_schema!({"type": "string", "minLength": MIN}) }
    }
}

/// A whole number from 1. Its error names it, since serde knows no path inside a flattened struct.
macro_rules! count {
    ($name:ident, $expected:literal $(, $max:literal)?) => {
        #[derive(Clone, Copy, JsonSchema)]
        #[schemars(inline)]
        pub struct $name(#[schemars(range(min = 1 $(, max = $max)?))] pub usize);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let given = serde_json::Value::deserialize(deserializer)?;
                match given.as_u64() {
                    Some(number @ 1..) $(if number <= $max)? => Ok(Self(number as usize)),
                    _ => Err(Error::invalid_value(Unexpected::Other(&given.to_string()), &$expected)),
                }
            }
        }
    };
}

count!(PageNumber, "a `page` of 1 or more");
count!(Limit, "a `limit` from 1 to 200", 200);
count!(MaxItems, "a `max_items` from 1 to 200", 200);
count!(MaxChars, "a `max_chars` of 1 or more");
count!(Seconds, "a number of seconds, 1 or more");

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    page: Option<PageNumber>,
    limit: Option<Limit>,
}

impl Paging {
    pub fn narrow<'a>(&self, window: Window<'a>) -> Window<'a> {
        let page = (self.page.is_some() || self.limit.is_some()).then(|| Page {
            number: self.page.map_or(1, |page| page.0),
            limit: self.limit.map_or(DEFAULT_LIMIT, |limit| limit.0),
        });
        Window { page, ..window }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Budget {
    cursor: Option<String>,
    max_items: Option<MaxItems>,
    max_chars: Option<MaxChars>,
}

impl Budget {
    pub fn narrow<'a>(&'a self, window: Window<'a>) -> Window<'a> {
        let (max_items, max_chars) = (self.max_items.map(|max| max.0), self.max_chars.map(|max| max.0));
        Window { cursor: given(&self.cursor), max_items, max_chars, ..window }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Full,
    Summary,
    Compact,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Json,
    Toon,
    ToonR,
    ToonD,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Shape {
    view: Option<View>,
    format: Option<Format>,
}

impl Shape {
    pub fn compact(format: Option<Format>) -> Self {
        Self { view: Some(View::Compact), format }
    }

    pub fn is_compact(self) -> bool {
        self.view.is_some_and(|view| view != View::Full)
    }

    pub fn format(self) -> Format {
        self.format.unwrap_or_default()
    }
}

/// An optional id or filter, which models often send as an empty string.
pub fn given(id: &Option<String>) -> Option<&str> {
    id.as_deref().filter(|id| !id.is_empty())
}

/// A field of an edit: left out, or sent. Only a `Sent<Option<_>>` may be sent as `null`.
#[derive(JsonSchema)]
#[schemars(inline, description = "")]
pub struct Sent<T>(#[schemars(with = "T")] pub Option<T>);

impl<T> Default for Sent<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Sent<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(|value| Self(Some(value)))
    }
}
