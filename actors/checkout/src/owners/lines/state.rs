//! One state of a file, as lines.

use std::sync::Arc;

use base::text::{diff, is_binary};
use git2::{ObjectType, Oid};

use crate::node::Node;

/// Beside white space, formatters add and remove these.
const LAYOUT: &[u8] = b"\"'`,;()\\\0";

/// What is at a path. The default is nothing.
#[derive(Clone, Default)]
pub struct State {
    pub node: Option<Node>,
    /// `None` for a file that is secret, very large or no longer kept.
    pub content: Option<Arc<Vec<u8>>>,
    /// What has no lines of text counts as this one line, so that it can have owners.
    stand_in: Option<String>,
}

impl State {
    pub fn new(node: Node, content: Option<Arc<Vec<u8>>>) -> Self {
        let is_text = |content: &Arc<Vec<u8>>| !content.is_empty() && !is_binary(content, encoding_rs::UTF_8);
        let has_lines = node.is_file() && content.as_ref().is_some_and(is_text);
        Self { node: Some(node), content, stand_in: (!has_lines).then(|| node.version.to_string()) }
    }

    pub fn is_opaque(&self) -> bool {
        self.stand_in.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.content.as_ref().is_some_and(|content| content.is_empty())
    }

    /// The id that git gives its content, unless it converts that.
    pub fn blob_id(&self) -> Option<Oid> {
        Oid::hash_object(ObjectType::Blob, self.content.as_deref()?).ok()
    }

    pub fn lines(&self) -> Vec<&[u8]> {
        match (&self.stand_in, &self.content) {
            (Some(stand_in), _) => vec![stand_in.as_bytes()],
            (None, Some(content)) => diff::lines(content),
            (None, None) => Vec::new(),
        }
    }
}

/// Words and operators.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_layout = |word: &&[u8]| word[0].is_ascii_whitespace() || LAYOUT.contains(&word[0]);
    line.chunk_by(|a, b| is_word_byte(*a) && is_word_byte(*b)).filter(move |word| !is_layout(word))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// A blank line or a lone bracket, which looks like many others and says nothing of whose it is.
pub fn is_trivial(line: &[u8]) -> bool {
    !line.iter().copied().any(is_word_byte)
}
