//! Replacing every match of a pattern in one text.

use base::error::clip;
use base::{Error, Result};
use bstr::ByteSlice;
use regex_automata::PatternID;
use regex_automata::meta::Regex;

use super::splice::line_is_crlf;
use crate::tree::PatternFlags;
use crate::tree::regexes::compile_with_groups;

pub struct Substitution {
    regex: Regex,
    is_multiline: bool,
    template: Vec<Piece>,
}

enum Piece {
    Text(String),
    Group(usize),
}

impl Substitution {
    pub fn new(pattern: &str, flags: PatternFlags, replacement: &str) -> Result<Self> {
        if pattern.is_empty() {
            return Err(Error::invalid("`pattern` is empty"));
        }
        let regex = compile_with_groups(&flags.parse(pattern)?)
            .map_err(|cause| Error::invalid(format!("`pattern` cannot be used: {cause}")))?;
        let replacement = replacement.replace("\r\n", "\n");
        let template = if flags.literal { vec![Piece::Text(replacement)] } else { template(&replacement, &regex)? };
        Ok(Self { regex, is_multiline: flags.multiline, template })
    }

    /// The text that it writes itself, apart from what groups bring.
    pub(super) fn own_text(&self) -> String {
        self.template
            .iter()
            .filter_map(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None })
            .collect()
    }

    /// In Shift JIS and its like, the second byte of a character can be any letter.
    pub(super) fn may_split_character(&self, text: &[u8]) -> bool {
        let follows_invalid = |start: usize| start > 0 && bstr::decode_last_utf8(&text[..start]).0.is_none();
        !text.is_utf8() && self.regex.find_iter(text).any(|found| !found.is_empty() && follows_invalid(found.start()))
    }

    /// The new text and the number of matches, or `None` as soon as it is longer than `max_bytes`.
    pub(super) fn apply(
        &self,
        text: &[u8],
        skips_line: impl Fn(&[u8]) -> bool,
        max_bytes: usize,
    ) -> Option<(Vec<u8>, usize)> {
        let (mut new, mut count, mut start) = (Vec::with_capacity(text.len()), 0, 0);
        while start < text.len() {
            let line_end = start + text[start..].find_byte(b'\n').unwrap_or(text.len() - start);
            let next = if self.is_multiline { text.len() } else { text.len().min(line_end + 1) };
            // A match within a line never takes any of its ending.
            let part = match self.is_multiline {
                true => text,
                false => text[start..next].lines().next().unwrap_or_default(),
            };
            let (mut copied, has_match) = (0, !skips_line(part) && self.regex.is_match(part));
            for groups in has_match.then(|| self.regex.captures_iter(part)).into_iter().flatten() {
                let found = groups.get_match()?;
                new.extend_from_slice(&part[copied..found.start()]);
                for piece in &self.template {
                    match piece {
                        Piece::Group(group) => new.extend(groups.get_group(*group).map_or_default(|span| &part[span])),
                        Piece::Text(own) if own.contains('\n') && line_is_crlf(text, line_end) => {
                            new.extend(own.replace('\n', "\r\n").bytes());
                        }
                        Piece::Text(own) => new.extend(own.bytes()),
                    }
                    if new.len() > max_bytes {
                        return None;
                    }
                }
                (copied, count) = (found.end(), count + 1);
            }
            new.extend_from_slice(&text[start + copied..next]);
            start = next;
        }
        Some((new, count))
    }
}

/// `$1`, `$name` and the same in braces stand for groups, and `$$` for a dollar. Any other `$` is text, as code is full of them.
fn template(replacement: &str, regex: &Regex) -> Result<Vec<Piece>> {
    let groups = regex.group_info();
    let (mut pieces, mut rest) = (Vec::new(), replacement);
    while let Some((text, after)) = rest.split_once('$') {
        let (name, length) = match after.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
            Some((name, _)) => (name, name.len() + 2),
            None => {
                let is_number = after.starts_with(|first: char| first.is_ascii_digit());
                let goes_on =
                    |byte: &u8| byte.is_ascii_digit() || (!is_number && (byte.is_ascii_alphabetic() || *byte == b'_'));
                let length = after.bytes().take_while(goes_on).count();
                (&after[..length], length)
            }
        };
        pieces.push(Piece::Text(text.into()));
        match name.parse().ok().or_else(|| groups.to_index(PatternID::ZERO, name)) {
            Some(group) if group >= groups.group_len(PatternID::ZERO) => {
                return Err(Error::invalid(format!(
                    "`replacement` names group {}, which `pattern` lacks",
                    clip(name, 20)
                ))
                .hint("Write `$$` for a dollar sign, or pass `literal: true`."));
            }
            Some(group) => {
                pieces.push(Piece::Group(group));
                rest = &after[length..];
            }
            None => {
                pieces.push(Piece::Text("$".into()));
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
    }
    pieces.push(Piece::Text(rest.into()));
    let uses_groups = pieces.iter().any(|piece| matches!(piece, Piece::Group(_)));
    if !uses_groups && groups.group_len(PatternID::ZERO) > 1 && replacement.contains(r"\1") {
        return Err(
            Error::invalid(r"`replacement` has `\1`, which would be written as it stands").hint("A group is `$1`.")
        );
    }
    Ok(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAGS: PatternFlags =
        PatternFlags { literal: false, ignore_case: false, multiline: false, word: false, crlf: true };

    fn replaced(text: &str, pattern: &str, flags: PatternFlags, replacement: &str) -> Result<String> {
        let (new, _) =
            Substitution::new(pattern, flags, replacement)?.apply(text.as_bytes(), |_| false, 10_000).unwrap();
        Ok(String::from_utf8(new).unwrap())
    }

    #[test]
    fn only_a_group_that_exists_is_expanded() {
        let filled = |replacement| replaced("ab", "(a)(?<last>b)", FLAGS, replacement);
        assert_eq!(filled("$1_x ${2}0 ${last} $last $0").unwrap(), "a_x b0 b b ab");
        assert_eq!(filled("`${name}` $this $$1 $ ${").unwrap(), "`${name}` $this $1 $ ${");
        assert!(filled("$3").unwrap_err().message.contains("group 3"));
        assert!(filled(r"\1").unwrap_err().message.contains("`$1`"));
        assert_eq!(replaced("a.b", ".", PatternFlags { literal: true, ..FLAGS }, "$1").unwrap(), "a$1b");
    }

    #[test]
    fn growth_past_the_limit_ends_the_work() {
        assert!(Substitution::new("a", FLAGS, "bbbb").unwrap().apply(&[b'a'; 100], |_| false, 399).is_none());
    }

    #[test]
    fn it_agrees_with_the_regex_crate_and_a_crlf_file_with_its_lf_twin() {
        let mut random = fastrand::Rng::with_seed(19);
        for _ in 0..2000 {
            let words = (0..random.usize(1..12)).map(|_| random.choice(["a", "ab", " ", "é", "\n", "_", "."]).unwrap());
            let text = words.collect::<String>() + "\n";
            let (pattern, multiline) = random
                .choice([("(a)", false), ("(.*)", false), (r"(\s+)$", false), ("^([^b])", false), ("(a)\n", true)])
                .unwrap();
            let replacement = random.choice(["", "<${1}>", "x\ny"]).unwrap();
            let flags = PatternFlags { multiline, word: random.bool(), ..FLAGS };
            let worded = format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}");
            let oracle = regex::Regex::new(if flags.word { &worded } else { pattern }).unwrap();
            let expected: String = match multiline {
                true => oracle.replace_all(&text, replacement).into(),
                false => text.lines().map(|line| format!("{}\n", oracle.replace_all(line, replacement))).collect(),
            };
            assert_eq!(replaced(&text, pattern, flags, replacement).unwrap(), expected, "{pattern} in {text:?}");
            let twin = replaced(&text.replace('\n', "\r\n"), pattern, flags, replacement).unwrap();
            assert_eq!(twin, expected.replace('\n', "\r\n"), "{pattern} in {text:?}");
        }
    }
}
