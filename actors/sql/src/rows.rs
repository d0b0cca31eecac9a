//! A result as it arrives, row by row: encoded once, and never larger than the reply may be.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use base::budget::{fit_text, json_chars};

/// A row is cut to this as it is received. It is more than any reply holds.
pub const MAX_ROW_BYTES: usize = 12 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// For getting a connection, and again for the statement.
    pub timeout: Duration,
    pub max_rows: usize,
    /// For the columns and rows together, as JSON.
    pub max_chars: usize,
}

/// Why a result is not whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    MaxRows,
    MaxChars,
    /// Only the first row is there, with its long values shortened.
    Values,
}

pub struct Rows {
    /// No two are the same.
    pub columns: Vec<String>,
    pub count: usize,
    pub cut: Option<Cut>,
    /// Set for a write.
    pub affected: Option<u64>,
    /// What the caller should know about the statement's effect.
    pub notices: Vec<String>,
    /// Each column's name as JSON, with its colon.
    keys: Vec<String>,
    /// The rows as JSON objects, with commas between.
    json: Vec<u8>,
    max_rows: usize,
    /// Characters left.
    room: usize,
}

impl Rows {
    pub(crate) fn new(Limits { max_rows, max_chars, .. }: Limits) -> Self {
        let (columns, notices, keys, json) = Default::default();
        Self { columns, count: 0, cut: None, affected: None, notices, keys, json, max_rows, room: max_chars }
    }

    /// The rows as a JSON array of objects, whose values are text or null.
    pub fn to_json(&self) -> String {
        ["[", str::from_utf8(&self.json).expect("it was written as JSON"), "]"].concat()
    }

    pub(crate) fn set_columns<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.columns = distinct(&names.collect::<Vec<_>>());
        self.keys = self.columns.iter().map(|name| format!("{}:", serde_json::Value::from(name.as_str()))).collect();
        self.room = self.room.saturating_sub(json_chars(&self.columns));
    }

    /// Adds a row, given the value in each column, if there is room.
    pub(crate) fn push<'a>(&mut self, value: impl Fn(usize) -> Option<&'a str>) {
        if self.cut.is_some() {
            return;
        }
        if self.count == self.max_rows {
            self.cut = Some(Cut::MaxRows);
        } else if self.append(&value).is_none() {
            self.cut = Some(if self.count == 0 { self.append_shortened(&value) } else { Cut::MaxChars });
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
        self.append(|index| shortened[index].as_deref()).map_or(Cut::MaxChars, |()| Cut::Values)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(max_rows: usize, room: usize, values: &[&str]) -> Rows {
        let mut rows = Rows::new(Limits { timeout: Duration::MAX, max_rows, max_chars: room });
        rows.set_columns(["a"].into_iter());
        values.iter().for_each(|value| rows.push(|_| Some(value)));
        rows
    }

    #[test]
    fn a_result_stops_at_the_first_limit_that_it_meets() {
        for (rows, json, cut) in [
            (filled(2, 100, &["1", "2"]), r#"[{"a":"1"},{"a":"2"}]"#, None),
            (filled(1, 100, &["1", "2"]), r#"[{"a":"1"}]"#, Some(Cut::MaxRows)),
            (filled(9, 30, &["1", "too long to fit", "3"]), r#"[{"a":"1"}]"#, Some(Cut::MaxChars)),
            (filled(9, 20, &["too long to fit"]), r#"[{"a":"too …"}]"#, Some(Cut::Values)),
        ] {
            assert_eq!((rows.to_json().as_str(), rows.cut), (json, cut));
        }
    }

    #[test]
    fn a_repeated_name_takes_a_suffix_that_is_free() {
        assert_eq!(distinct(&["a", "a", "a_2", "a"]), ["a", "a_3", "a_2", "a_4"]);
    }
}
