//! The patch of one file.

use base::budget::json_chars;
use bstr::BString;

use crate::git::view::View;

/// One changed file.
pub struct FilePatch {
    pub path: BString,
    /// The old path of a file that was renamed or copied.
    pub from: Option<BString>,
    /// `None` when there was no room for it.
    pub text: Option<String>,
}

impl FilePatch {
    /// Hides the secrets that either side has and HEAD lacks.
    pub(super) fn mask(&mut self, view: &View) {
        let Some(text) = &mut self.text else { return };
        for path in [&self.path].into_iter().chain(&self.from) {
            let both_sides = || {
                let hunks = text.split_inclusive('\n').skip_while(|line| !line.starts_with("@@"));
                // Git repeats an earlier line after a hunk's numbers.
                let content =
                    |line| str::strip_prefix(line, "@@").map_or(line.get(1..), |rest| Some(rest.split_once("@@")?.1));
                Some(hunks.filter_map(content).collect::<String>())
            };
            view.door().new_secrets_in(&view.absolute(path), both_sides).mask_in_place(text);
            view.door().new_secrets_at(&view.absolute(path)).mask_in_place(text);
        }
    }
}

/// Keeps patches while they may still fit, so that memory follows the budget and not the diff.
#[derive(Default)]
pub struct Room(pub usize);

impl Room {
    /// The shortest patch, that of a changed mode, is about this long.
    const LEAST: usize = 50;

    pub fn is_spent(&self) -> bool {
        self.0 < Self::LEAST
    }

    /// Whether a patch of this many bytes may fit, at up to four bytes a character.
    pub fn may_hold(&self, bytes: usize) -> bool {
        bytes / 4 <= self.0
    }

    pub fn keep(&mut self, patch: &[u8]) -> Option<String> {
        let text = self.may_hold(patch.len()).then(|| String::from_utf8_lossy(patch))?;
        self.0 = self.0.checked_sub(json_chars(&text) - 2)?;
        Some(text.into_owned())
    }
}

/// The line that opens a file's patch.
pub fn header(from: &[u8], to: &[u8]) -> Vec<u8> {
    [b"diff --git ", &quoted("a/", from)[..], b" ", &quoted("b/", to), b"\n"].concat()
}

/// A path as git writes it in a patch: as a C string if it holds a quote, a backslash or a control character.
pub fn quoted(prefix: &str, path: &[u8]) -> Vec<u8> {
    let mut name = prefix.as_bytes().to_vec();
    for &byte in path {
        match byte {
            b'"' | b'\\' => name.extend([b'\\', byte]),
            7..=13 => name.extend([b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            _ if byte.is_ascii_control() => name.extend(format!("\\{byte:03o}").bytes()),
            _ => name.push(byte),
        }
    }
    if name.len() == prefix.len() + path.len() { name } else { [b"\"", &name[..], b"\""].concat() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_quoted_as_git_does_without_quote_path() {
        assert_eq!(quoted("a/", "é x".as_bytes()), "a/é x".as_bytes());
        assert_eq!(quoted("b/", b"\"\t\x01"), br#""b/\"\t\001""#);
    }
}
