//! A result as it arrives, row by row: encoded once, and never larger than the reply may be.

use std::collections::{BTreeMap, HashSet};

use base::Result;
use base::budget::{fit_text, json_chars};
use base::error::Context;
use runtime::Call;
use runtime::reply::Output;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

/// A row is cut to this as it is received. It is more than any reply holds.
pub const MAX_ROW_BYTES: usize = 12 << 20;
/// Room for the reply's keys and counts.
const FRAME_CHARS: usize = 120;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueryResult {
    columns: Vec<String>,
    #[schemars(with = "Vec<BTreeMap<String, Option<String>>>")]
    rows: Encoded,
    /// The rows in this reply, or those affected by a write that returns none.
    row_count: u64,
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_affected: Option<u64>,
}

/// JSON that was written as the rows arrived.
struct Encoded(String);

impl Serialize for Encoded {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl QueryResult {
    /// Splices the rows in, since serde would first parse them again.
    pub fn render(mut self) -> Result<Output> {
        let rows = std::mem::replace(&mut self.rows.0, "0".into());
        let frame = Output::json(&self)?;
        let (before, after) = frame.body().rsplit_once(r#""rows":0"#).unwrap_or_default();
        Ok(Output::text([before, r#""rows":"#, &rows, after].concat()))
    }
}

#[derive(Clone, Copy)]
enum Cut {
    MaxRows,
    Budget,
    Value,
}

pub struct Rows {
    columns: Vec<String>,
    /// Each column's name as JSON, with its colon.
    keys: Vec<String>,
    json: Vec<u8>,
    count: usize,
    max_rows: usize,
    /// Characters left.
    room: usize,
    cut: Option<Cut>,
    pub affected: Option<u64>,
}

impl Rows {
    pub fn new(call: &Call) -> Self {
        Self {
            columns: Vec::new(),
            keys: Vec::new(),
            json: vec![b'['],
            count: 0,
            max_rows: call.project.db.max_rows,
            room: call.budget.saturating_sub(FRAME_CHARS),
            cut: None,
            affected: None,
        }
    }

    pub fn set_columns<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.columns = distinct(&names.collect::<Vec<_>>());
        self.keys = self.columns.iter().map(|name| format!("{}:", serde_json::Value::from(name.as_str()))).collect();
        self.room = self.room.saturating_sub(json_chars(&self.columns));
    }

    /// Whether later rows would be left out.
    pub fn is_cut(&self) -> bool {
        self.cut.is_some()
    }

    /// Adds a row, given the value in each column, if there is room.
    pub fn push<'a>(&mut self, value: impl Fn(usize) -> Option<&'a str>) {
        if self.is_cut() {
            return;
        }
        if self.count == self.max_rows {
            self.cut = Some(Cut::MaxRows);
        } else if self.append(&value).is_none() {
            self.cut = Some(if self.count == 0 { self.append_shortened(&value) } else { Cut::Budget });
        }
    }

    /// Appends a whole row or nothing.
    fn append<'a>(&mut self, value: impl Fn(usize) -> Option<&'a str>) -> Option<()> {
        let start = self.json.len();
        let most_bytes = self.room.saturating_mul(4).min(MAX_ROW_BYTES - 64);
        self.json.extend_from_slice(if self.count == 0 { b"{" } else { b",{" });
        let written = self.keys.iter().enumerate().all(|(index, key)| {
            let value = value(index);
            self.json.extend_from_slice(&b","[..index.min(1)]);
            self.json.extend_from_slice(key.as_bytes());
            self.json.len() - start + value.map_or(0, str::len) <= most_bytes
                && serde_json::to_writer(&mut self.json, &value).is_ok()
        });
        self.json.push(b'}');
        let chars = self.json[start..].iter().filter(|byte| **byte & 0xC0 != 0x80).count();
        if !written || chars > self.room {
            self.json.truncate(start);
            return None;
        }
        self.room -= chars;
        self.count += 1;
        Some(())
    }

    /// Appends a row with its longest values cut: short ones stay whole, and the rest share the room.
    fn append_shortened<'a>(&mut self, value: impl Fn(usize) -> Option<&'a str>) -> Cut {
        let frame: usize = self.keys.iter().map(|key| key.len() + "null,".len()).sum();
        let mut room = self.room.min(MAX_ROW_BYTES / 5).saturating_sub(frame + 2);
        let mut by_length: Vec<usize> = (0..self.keys.len()).collect();
        by_length.sort_by_key(|index| value(*index).map(str::len));
        let mut shortened = vec![None; by_length.len()];
        for (done, index) in by_length.iter().enumerate() {
            let Some(whole) = value(*index) else { continue };
            let kept = fit_text(whole, room / (by_length.len() - done));
            room -= json_chars(kept) - 2;
            shortened[*index] = Some(if kept.len() < whole.len() { format!("{kept}…") } else { kept.into() });
        }
        self.append(|index| shortened[index].as_deref()).map_or(Cut::Budget, |()| Cut::Value)
    }

    pub fn finish(mut self, call: &Call) -> Result<QueryResult> {
        let count = self.count;
        if let Some(cut) = self.cut {
            let cause = match cut {
                Cut::MaxRows => format!("Only the first {count} rows are shown (tools.db.maxRows)."),
                Cut::Budget => format!("Only the first {count} rows fit the reply (limits.replyChars)."),
                Cut::Value => "Only the first row fits the reply (limits.replyChars), with long values cut at `…`; \
                               substr() reads them in parts."
                    .into(),
            };
            call.notice(match self.affected {
                Some(_) => format!("{cause} The statement ran in full: do not repeat it to see more."),
                None => format!("{cause} For the rest, use ORDER BY with OFFSET {count}, or select less."),
            });
        }
        self.json.push(b']');
        let json = String::from_utf8(self.json).context("Cannot encode the rows")?;
        Ok(QueryResult {
            rows: Encoded(json),
            row_count: self.affected.filter(|_| self.columns.is_empty()).unwrap_or(count as u64),
            columns: self.columns,
            truncated: self.cut.is_some(),
            rows_affected: self.affected,
        })
    }
}

/// Gives each repeat of a name the first suffix that no column has.
fn distinct(names: &[&str]) -> Vec<String> {
    let given: HashSet<&str> = names.iter().copied().collect();
    let mut repeats = BTreeMap::new();
    let rename = |name: &&str| {
        let number = repeats.entry(name.to_string()).or_insert(0);
        loop {
            *number += 1;
            let candidate = if *number == 1 { name.to_string() } else { format!("{name}_{number}") };
            if *number == 1 || !given.contains(candidate.as_str()) {
                return candidate;
            }
        }
    };
    names.iter().map(rename).collect()
}
