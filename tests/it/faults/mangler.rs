//! Seeded damage to texts and to JSON.

use serde_json::{Value, json};

const SIGNS: &[u8] = b"{}[]()<>\"'`,:;=$#@*!?&|%~/\\0-e \t\r\n\0\xc3\xff";
/// Characters whose length changes with their case or their form, or that hide.
const CHARACTERS: [&str; 6] = ["é", "İ", "ß", "😀", "\u{301}", "\u{feff}"];

pub struct Mangler(pub fastrand::Rng);

impl Mangler {
    pub fn with_seed(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        self.0.choice(options).unwrap()
    }

    /// Makes up to three changes: a sign or a character comes in, a part comes twice, or the end goes.
    pub fn bytes(&mut self, sound: impl AsRef<[u8]>) -> Vec<u8> {
        let mut bytes = sound.as_ref().to_vec();
        for _ in 0..self.0.usize(1..4) {
            let (at, other) = (self.0.usize(..=bytes.len()), self.0.usize(..=bytes.len()));
            let (end, new) = match self.0.u8(..10) {
                0 => (bytes.len(), Vec::new()),
                1 => (at, bytes[at.min(other)..at.max(other)].to_vec()),
                2 | 3 => (at, self.pick(&CHARACTERS).as_bytes().to_vec()),
                _ => (bytes.len().min(at + self.0.usize(..4)), vec![*self.pick(SIGNS)]),
            };
            bytes.splice(at..end, new);
        }
        bytes
    }

    pub fn text(&mut self, sound: &str) -> String {
        String::from_utf8_lossy(&self.bytes(sound)).into()
    }

    /// Changes one part and keeps the whole valid JSON, so that it gets past the JSON parser to ours.
    pub fn json(&mut self, value: &mut Value) {
        let mut parts = match value {
            Value::Object(fields) => Vec::from_iter(fields.values_mut()),
            Value::Array(items) => Vec::from_iter(items),
            _ => Vec::new(),
        };
        if !parts.is_empty() && self.0.u8(..8) > 0 {
            let part = parts.swap_remove(self.0.usize(..parts.len()));
            return self.json(part);
        }
        let odd = [json!(null), json!(""), json!(-1), json!(u64::MAX), json!(1.5), json!([[]]), json!({}), json!(true)];
        *value = match value.as_str() {
            Some(text) if self.0.u8(..4) > 0 => self.text(text).into(),
            _ => self.pick(&odd).clone(),
        };
    }
}
