//! One file of code with its outline, and how replies show its symbols.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::error::clip;
use base::secrets::Secrets;
use base::text::{Version, count_newlines, is_binary};
use base::{Error, Result};
use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::Serialize;

use super::cache::Outlines;
use super::fault::{Verdict, judge};
use super::languages::{LANGUAGES, Language};
use super::name::Name;
use super::outline::{Definition, Outline, line_start};
use crate::door::Door;
use crate::tree::line_around;

/// A tree takes some forty times the memory of its text.
pub(super) const LARGEST_FILE: usize = 4 << 20;
/// Only a text that is far from its grammar takes so long.
const LONGEST_PARSE: Duration = Duration::from_secs(5);
const LONGEST_SIGNATURE: usize = 200;

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Symbol {
    pub file: String,
    /// The line of its name.
    pub line: usize,
    pub end_line: usize,
    pub kind: &'static str,
    /// With what it belongs to: `Parser.parse`.
    pub name: String,
    pub signature: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Use {
    pub file: String,
    pub line: usize,
    pub content: String,
    /// The definition that the line is in, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

/// A file's text, not yet parsed.
pub(super) struct Source {
    shown: String,
    pub language: &'static Language,
    pub text: String,
    version: Version,
    door: Door,
    new_secrets: Secrets,
}

impl Source {
    /// `None` for a binary file.
    pub fn new(door: &Door, path: &Path, bytes: &[u8], encoding: &'static Encoding) -> Result<Option<Self>> {
        let shown = door.show(path);
        check_size(&shown, bytes.len())?;
        if is_binary(bytes, encoding) {
            return Ok(None);
        }
        let text = encoding.decode(bytes).0.into_owned();
        let language = Language::of(path, &text).ok_or_else(|| unknown_language(&shown))?;
        let (version, new_secrets) = (Version::of(text.as_bytes()), door.new_secrets_in(path, || Some(bytes)));
        Ok(Some(Self { shown, language, version, text, door: door.clone(), new_secrets }))
    }

    pub fn is_minified(&self) -> bool {
        const LONGEST_MEAN_LINE: usize = 500;
        const SMALL: usize = 10_000;
        self.text.len() > SMALL.max(LONGEST_MEAN_LINE * count_newlines(self.text.as_bytes()))
    }

    pub fn kept_outline(&self, outlines: &Outlines) -> Option<Arc<Outline>> {
        outlines.get((self.language.name, self.version))
    }

    pub fn outline(&self, outlines: &Outlines) -> Result<Arc<Outline>> {
        if let Some(outline) = self.kept_outline(outlines) {
            return Ok(outline);
        }
        let outline = Outline::of(self.language, &self.text, Instant::now() + LONGEST_PARSE).ok_or_else(|| {
            Error::failed(format!("`{}` takes too long to parse as {}", self.shown, self.language.name)).hint(INSTEAD)
        })?;
        let outline = Arc::new(outline);
        outlines.keep((self.language.name, self.version), outline.clone());
        Ok(outline)
    }

    /// Where the text is surely broken, and not just beyond its grammar.
    pub fn error_line(&self) -> Option<usize> {
        match judge(self.language, &self.text, Instant::now() + LONGEST_PARSE) {
            Verdict::Broken(line) => Some(line),
            Verdict::Sound | Verdict::Unknown => None,
        }
    }

    /// The definitions that `name` fits, in order.
    pub fn named<'a>(&'a self, outline: &'a Outline, name: &'a Name) -> impl Iterator<Item = &'a Definition> {
        let fits = |found: &&Definition| {
            found.own_name() == name.last() && name.fits(&outline.full_name(found), Path::new(&self.shown))
        };
        outline.definitions.iter().filter(fits)
    }

    pub fn symbols<'a>(&self, outline: &Outline, definitions: impl Iterator<Item = &'a Definition>) -> Vec<Symbol> {
        let lines = Lines::of(&self.text);
        let symbol = |definition: &Definition| Symbol {
            file: self.shown.clone(),
            line: lines.number(definition.name.start as usize),
            end_line: lines.number(definition.whole.end as usize - 1),
            kind: definition.kind,
            name: clip(&self.masked(outline.shown_name(definition)), LONGEST_SIGNATURE).into(),
            signature: on_one_line(&self.masked(outline.head(definition, &self.text))),
        };
        definitions.map(symbol).collect()
    }

    /// The first `most` lines on which the code uses the name.
    pub fn uses(&self, outline: &Outline, name: &Name, most: usize) -> Vec<Use> {
        let defining = outline.definitions.iter().filter(|found| found.own_name() == name.last() && !found.is_block());
        let defining: HashSet<_> = defining.map(|found| found.name.start as usize).collect();
        let (lines, mut uses) = (Lines::of(&self.text), Vec::<Use>::new());
        for at in name.places(self.text.as_bytes()).filter(|at| !outline.is_prose(*at) && !defining.contains(at)) {
            let line = lines.number(at);
            if uses.len() == most {
                break;
            }
            if uses.last().is_none_or(|last| last.line != line) {
                let start = line_start(&self.text, at);
                let content = self.masked(self.text[start..].lines().next().unwrap_or_default().into());
                let content = line_around(content.as_bytes(), (at - start).min(content.len()));
                let within = outline.around(at).map(|around| self.masked(outline.shown_name(around)));
                uses.push(Use { file: self.shown.clone(), line, content, within });
            }
        }
        uses
    }

    fn masked(&self, mut text: String) -> String {
        self.new_secrets.mask_in_place(&mut text);
        self.door.mask_known(&mut text);
        text
    }
}

/// Where the lines of a text end.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The line that holds this byte, from 1.
    pub fn number(&self, at: usize) -> usize {
        self.0.partition_point(|end| *end < at) + 1
    }
}

/// A definition's head as a signature.
pub(super) fn on_one_line(head: &str) -> String {
    let words = Vec::from_iter(head.split_whitespace().filter(|word| *word != "\\").take(LONGEST_SIGNATURE));
    let line = words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches("=>").trim_end_matches([' ', '{', ':', ';', ',', '=']);
    clip(line, LONGEST_SIGNATURE).into()
}

const INSTEAD: &str = "Use fs_search, or fs_read with `offset`.";

pub(super) fn check_size(shown: &str, size: usize) -> Result<()> {
    if size <= LARGEST_FILE {
        return Ok(());
    }
    Err(Error::invalid(format!("`{shown}` is too large to parse: over {} MiB", LARGEST_FILE >> 20)).hint(INSTEAD))
}

pub(super) fn binary(shown: &str) -> Error {
    Error::invalid(format!("`{shown}` is a binary file, not code"))
}

pub(super) fn unknown_language(shown: &str) -> Error {
    Error::invalid(format!("`{shown}` is in none of the languages that are parsed: {}", language_names())).hint(INSTEAD)
}

pub(super) fn language_names() -> String {
    Vec::from_iter(LANGUAGES.iter().map(|language| language.name)).join(", ")
}
