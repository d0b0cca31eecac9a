//! What a call returns, and fitting it into the reply budget.

use std::fs::File;
use std::sync::Arc;

use base::budget::{fit_items, fit_text, json_chars};
use base::error::Context;
use base::secrets::Secrets;
use base::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The budget of programs, which have no context window to protect.
pub const PROGRAM_BUDGET: usize = 10_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Block {
    Text(String),
    Image {
        base64: String,
        mime_type: String,
    },
    /// An MCP content block that a plugin made.
    Foreign(Value),
}

/// The result in the first block, then any notices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub blocks: Vec<Block>,
    /// Set when the call failed; the first block then says why.
    pub failure: Option<ErrorKind>,
    /// The failure's [`Error::missing`]. Like `file`, it reaches only a front end in this process.
    #[serde(skip)]
    pub missing: Option<&'static str>,
    /// A result that is too large for a block.
    #[serde(skip)]
    pub file: Option<Arc<File>>,
    /// Whether the result is text, even if that reads as JSON, as a file's content may.
    #[serde(skip)]
    pub is_plain: bool,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { blocks: vec![Block::Text(text.into())], ..Self::default() }
    }

    /// A result in words. `if_empty` stands in for none, since some clients refuse an empty block.
    pub fn plain(text: String, if_empty: &str) -> Self {
        Self { is_plain: true, ..Self::text(if text.is_empty() { if_empty.into() } else { text }) }
    }

    /// Adds a notice, if there is one.
    pub fn with_notice(mut self, notice: Option<String>) -> Self {
        self.blocks.extend(notice.map(Block::Text));
        self
    }

    pub fn json(reply: &impl Serialize) -> Result<Self> {
        serde_json::to_string(reply).map(Self::text).context("Cannot encode the reply")
    }

    /// The first block, if it is text.
    pub fn body(&self) -> &str {
        match self.blocks.first() {
            Some(Block::Text(text)) => text,
            _ => "",
        }
    }

    pub fn into_body(self) -> String {
        if let Some(Block::Text(text)) = self.blocks.into_iter().next() { text } else { String::new() }
    }

    /// The texts that follow the result.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().skip(1).filter_map(|block| if let Block::Text(text) = block { Some(&**text) } else { None })
    }

    /// The result as a value of the tool's reply type, or the failure as an error.
    pub fn decode<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        match self.failure {
            Some(kind) => Err(Error::new(kind, self.body())),
            None => serde_json::from_str(self.body()).context("Cannot decode the reply"),
        }
    }

    /// Masks secrets, and adds a notice if there were any. JSON is masked by its strings, so that it stays valid.
    pub(crate) fn mask(&mut self, secrets: &Secrets) {
        let mut was_masked = false;
        for block in &mut self.blocks {
            was_masked |= match block {
                Block::Text(text) if !secrets.occur_in(text) => false,
                Block::Text(text) if self.is_plain => secrets.mask_in_place(text),
                Block::Text(text) => match serde_json::from_str::<Value>(text) {
                    Ok(mut value) => secrets.mask_json(&mut value).then(|| *text = value.to_string()).is_some(),
                    Err(_) => secrets.mask_in_place(text),
                },
                Block::Foreign(value) => secrets.mask_json(value),
                Block::Image { .. } => false,
            };
        }
        if was_masked {
            self.blocks.push(Block::Text(base::secrets::MASKED.into()));
        }
    }

    /// The last line of defence: tools that know how to continue a reply cut it themselves.
    pub(crate) fn enforce(&mut self, budget: usize) {
        let mut was_cut = false;
        for block in &mut self.blocks {
            if let Block::Text(text) = block
                && text.len() > budget
                && text.chars().count() > budget
            {
                *text = cut(text, budget, self.is_plain);
                was_cut = true;
            }
        }
        if was_cut {
            self.blocks.push(Block::Text(format!(
                "The reply was cut to {budget} characters (limits.replyChars). Ask for less at a time to see the rest."
            )));
        }
    }
}

fn cut(text: &str, budget: usize, is_plain: bool) -> String {
    const MARK: &str = r#","truncated":true"#;
    match serde_json::from_str::<Value>(text) {
        Ok(mut value) if !is_plain && (value.is_object() || value.is_array()) => {
            shrink(&mut value, budget.saturating_sub(MARK.len()));
            if let Value::Object(fields) = &mut value {
                fields.insert("truncated".into(), true.into());
            }
            value.to_string()
        }
        _ => text.chars().take(budget).collect(),
    }
}

/// Shortens the largest parts of `value` until it fits, keeping its shape.
fn shrink(value: &mut Value, budget: usize) {
    match value {
        Value::String(text) => text.truncate(fit_text(text, budget.saturating_sub(2)).len()),
        Value::Array(items) => match items.first_mut() {
            Some(first) if json_chars(first) + 2 > budget => {
                shrink(first, budget.saturating_sub(2));
                items.truncate(1);
            }
            _ => drop(fit_items(items, budget)),
        },
        Value::Object(fields) => {
            let mut excess = json_chars(fields).saturating_sub(budget);
            let mut parts: Vec<_> = fields.values_mut().map(|part| (json_chars(part), part)).collect();
            parts.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
            for (size, part) in parts {
                if excess == 0 {
                    break;
                }
                shrink(part, size.saturating_sub(excess));
                excess = excess.saturating_sub(size - json_chars(part));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        std::iter::repeat_n(random.char(..), random.usize(..200)).chain(['"', '\n']).collect()
    }

    #[test]
    fn a_cut_reply_is_valid_json_that_says_so() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let rows: Vec<_> = (0..20).map(|id| json!({"id": id, "text": random_text(&mut random)})).collect();
            let mut output =
                Output::json(&json!({"rows": rows, "log": random_text(&mut random), "count": 20})).unwrap();
            let budget = random.usize(100..400);
            output.enforce(budget);
            let cut: Value = output.decode().unwrap();
            assert!(output.body().chars().count() <= budget, "{cut}");
            assert_eq!((&cut["truncated"], &cut["count"], output.blocks.len()), (&json!(true), &json!(20), 2));
        }
    }
}
