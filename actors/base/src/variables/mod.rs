//! `${VAR}` and `${VAR:-default}`, from one agent's environment and then from `.env` files.
//!
//! `dotenvy` does not fit: it fills references from this process's environment, which is another agent's.

mod personal;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::clip;
use crate::manifests::ENV_FILES;
use crate::origin::Origin;
use crate::settings::{Project, Workspace};
use crate::{Error, Result, settings_file};

pub use self::personal::is_personal;

/// References in a `.env` value stop being filled at this size, so that nested ones cannot multiply.
const MAX_FILLED_BYTES: usize = 16 << 10;

/// Each `.env` is read when first needed and then kept, so make a new one for each call.
pub struct Variables<'a> {
    environment: &'a [(OsString, OsString)],
    files: Vec<(PathBuf, OnceLock<BTreeMap<String, String>>)>,
}

impl<'a> Variables<'a> {
    /// Looks in `environment`, then in the [`ENV_FILES`] of each folder in turn.
    pub fn new(environment: &'a [(OsString, OsString)], folders: &[&Path]) -> Self {
        let mut files: Vec<_> = folders.iter().map(|folder| (folder.to_path_buf(), OnceLock::new())).collect();
        files.dedup_by(|a, b| a.0 == b.0);
        Self { environment, files }
    }

    /// The environment of `origin`, then the project's `.env`, then the workspace's.
    pub fn in_project(workspace: &Workspace, project: &Project, origin: &'a Origin) -> Self {
        Self::new(&origin.environment, &[&project.root, &workspace.root])
    }

    /// An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.look_up(name, 0, true)
    }

    /// Fills every `${VAR}` and `${VAR:-default}`. Any other `$` is literal.
    pub fn expand(&self, text: &str) -> Result<String> {
        self.expand_or(text, &|name| Err(self.unset(name)))
    }

    /// The same with unset variables left empty, for telling where a URL would lead.
    pub fn expand_what_is_set(&self, text: &str) -> String {
        self.expand_or(text, &|_| Ok(())).unwrap_or_default()
    }

    pub fn without_files(&self) -> Self {
        Self::new(self.environment, &[])
    }

    pub fn environment(&self) -> impl Iterator<Item = (&str, &str)> {
        self.environment.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()))
    }

    /// The files that values may come from. They need not exist.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().flat_map(|(folder, _)| ENV_FILES.map(|name| folder.join(name)))
    }

    /// The values that one of those files writes, whether or not another overrides them.
    pub(crate) fn values_in(&self, file: &Path) -> Vec<String> {
        let filled =
            |entry: EnvEntry| if entry.literal { entry.value } else { fill(&entry.value, |name| self.get(name)) };
        entries(&settings_file::read(file).unwrap_or_default()).into_iter().map(filled).collect()
    }

    fn expand_or(&self, text: &str, on_unset: &dyn Fn(&str) -> Result<()>) -> Result<String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some(start) = rest.find("${") {
            let Some(reference) = Reference::at(&rest[start..]) else {
                return Err(Error::invalid("A `${` starts neither `${VAR}` nor `${VAR:-default}`"));
            };
            expanded.push_str(&rest[..start]);
            match (self.get(reference.name), reference.default) {
                (Some(value), _) => expanded.push_str(value),
                (None, Some(default)) => expanded.push_str(&self.expand_or(default, on_unset)?),
                (None, None) if self.look_up(reference.name, 0, false).is_some() => {}
                (None, None) => on_unset(reference.name)?,
            }
            rest = &rest[start + reference.length..];
        }
        Ok(expanded + rest)
    }

    fn unset(&self, name: &str) -> Error {
        let file = self.paths().next().map_or_default(|file| format!(" or in {}", file.display()));
        Error::invalid(format!("The variable {} is not set", clip(name, 100)))
            .hint(format!("Set it in the environment{file}."))
    }

    fn look_up(&self, name: &str, first_file: usize, skip_empty: bool) -> Option<&str> {
        let in_files = (first_file..self.files.len()).filter_map(|index| Some(self.file(index).get(name)?.as_str()));
        self.in_environment(name).into_iter().chain(in_files).find(|value| !(skip_empty && value.is_empty()))
    }

    fn in_environment(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(key, _)| key == name)?.1.to_str()
    }

    fn file(&self, index: usize) -> &BTreeMap<String, String> {
        let (folder, values) = &self.files[index];
        values.get_or_init(|| {
            let mut values = BTreeMap::<String, String>::new();
            let texts = ENV_FILES.map(|name| settings_file::read(&folder.join(name)).unwrap_or_default());
            for entry in layered(&texts) {
                let earlier = |name: &str| {
                    let own = self.in_environment(name).or_else(|| values.get(name).map(String::as_str));
                    own.or_else(|| self.look_up(name, index + 1, true))
                };
                let value = if entry.literal { entry.value } else { fill(&entry.value, earlier) };
                values.insert(entry.key.into(), value);
            }
            values
        })
    }
}

/// The entries of these files in turn. An entry that a later file overrides is replaced where it stands, so that
/// references to it get the final value.
fn layered(texts: &[String]) -> Vec<EnvEntry<'_>> {
    let mut in_force = Vec::<EnvEntry>::new();
    for text in texts {
        let later = entries(text);
        let overrides: BTreeMap<_, _> = later.iter().map(|entry| (entry.key, entry)).collect();
        for entry in &mut in_force {
            overrides.get(entry.key).inspect(|later| entry.clone_from(later));
        }
        in_force.extend(later);
    }
    in_force
}

/// `$NAME`, `${NAME}` or `${NAME:-default}`.
struct Reference<'a> {
    name: &'a str,
    default: Option<&'a str>,
    length: usize,
}

impl<'a> Reference<'a> {
    fn at(text: &'a str) -> Option<Self> {
        let braced = text.strip_prefix("${");
        let from_name = braced.or_else(|| text.strip_prefix('$'))?;
        let after = from_name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = Some(&from_name[..from_name.len() - after.len()]).filter(|name| !name.is_empty())?;
        let (default, rest) = match (braced, after.strip_prefix(":-")) {
            (None, _) => (None, after),
            (Some(_), None) => (None, after.strip_prefix('}')?),
            (Some(_), Some(default)) => {
                let end = closing_brace(default)?;
                (Some(&default[..end]), &default[end + 1..])
            }
        };
        Some(Self { name, default, length: text.len() - rest.len() })
    }
}

/// Looks only a short way, which also bounds how deep defaults nest.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().take(2048).position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// Fills the references in a `.env` value. One to nothing stays as written: it may be part of a password.
fn fill<'a>(text: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('$').filter(|_| filled.len() < MAX_FILLED_BYTES) {
        let (before, from_dollar) = rest.split_at(start);
        let escaped = before.strip_suffix('\\');
        let found = Reference::at(from_dollar).filter(|_| escaped.is_none()).and_then(|reference| {
            let value = value_of(reference.name).filter(|value| !value.is_empty() || reference.default.is_none());
            Some((value.filter(|value| value.len() < MAX_FILLED_BYTES).or(reference.default)?, reference.length))
        });
        let (value, length) = found.unwrap_or(("$", 1));
        filled.extend([escaped.unwrap_or(before), value]);
        rest = &from_dollar[length..];
    }
    filled + rest
}

/// One `KEY=value` of a `.env` file, with its references not yet filled.
#[derive(Clone)]
pub(crate) struct EnvEntry<'a> {
    pub key: &'a str,
    pub value: String,
    /// Whether it is in single quotes, where `$` means itself.
    literal: bool,
}

/// The entries of a `.env` file's text. Other lines are skipped.
pub(crate) fn entries(text: &str) -> Vec<EnvEntry<'_>> {
    let (mut entries, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (line, mut next) = split_line(rest);
        if let Some((name, after)) = line.split_once('=')
            && let key = name.trim().trim_prefix("export ").trim()
            && !key.is_empty()
            && key.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
        {
            let from_value = &rest[line.len() - after.trim_start().len()..];
            entries.push(match quoted(from_value) {
                Some((value, following)) => {
                    next = following;
                    EnvEntry { key, value, literal: from_value.starts_with('\'') }
                }
                None => {
                    let comment = after.match_indices('#').find(|(at, _)| after[..*at].ends_with([' ', '\t']));
                    let value = comment.map_or(after, |(at, _)| &after[..at]).trim();
                    EnvEntry { key, value: value.into(), literal: false }
                }
            });
        }
        rest = next;
    }
    entries
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once(['\n', '\r']).unwrap_or((text, ""))
}

/// A quoted value, which may span lines, and the lines after it. `None` unless its closing quote ends a line.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let (mut value, mut chars) = (String::new(), text[1..].chars());
    loop {
        match chars.next()? {
            c if c == quote => break,
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                c @ ('"' | '\\') => value.push(c),
                c => value.extend(['\\', c]),
            },
            '\r' => {}
            c => value.push(c),
        }
    }
    let (tail, following) = split_line(chars.as_str());
    (tail.trim().is_empty() || tail.trim_start().starts_with('#')).then_some((value, following))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(env_file: &str, text: &str) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(".env"), env_file).unwrap();
        let environment = [("AGENT".into(), "mine".into()), ("EMPTY".into(), "".into())];
        Variables::new(&environment, &[folder.path()]).expand(text)
    }

    #[test]
    fn env_files_are_read_as_people_write_them() {
        for (file, value) in [
            ("A=1", "1"),
            ("\u{feff}A=1\r\nB=2\r\n", "1"),
            ("  export A = café au lait  # why\n", "café au lait"),
            ("A=p#ss'word", "p#ss'word"),
            ("A=\"x # y\" # why", "x # y"),
            ("A=\"one\r\ntwo\\n\\\"C:\\dir\"\r\n", "one\ntwo\n\"C:\\dir"),
            ("B=\"never closed\nnonsense\nA=1\nC=\"x\"", "1"),
            ("A=1\nA=2\n# A=3", "2"),
            ("A=\nB=2", ""),
            ("DB_USER=me\nA=$DB_USER:${AGENT}@${HOST:-here}", "me:mine@here"),
            ("A='${AGENT}'", "${AGENT}"),
            ("A=pa$$word\\$AGENT", "pa$$word$AGENT"),
            ("A=${PATH}", "${PATH}"),
        ] {
            assert_eq!(expand(file, "${A}").unwrap(), value, "{file:?}");
        }
    }

    #[test]
    fn the_environment_wins_and_defaults_come_last() {
        let text = "${AGENT} ${A:-no} ${EMPTY:-${B:-deep}} $A${EMPTY}";
        assert_eq!(expand("AGENT=file\nA=1", text).unwrap(), "mine 1 deep $A");
        assert!(expand("", "${PATH}").unwrap_err().message.contains("PATH is not set"));
        assert!(expand("", "${A").is_err());
    }

    #[test]
    fn a_local_file_wins_also_in_references() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(".env"), "USER=app\nURL=$USER@db\nPORT=1\nNAME=shared").unwrap();
        std::fs::write(folder.path().join(".env.local"), "USER=me\nPORT=2\nOWN=$NAME").unwrap();
        assert_eq!(Variables::new(&[], &[folder.path()]).expand("${URL}:${PORT} ${OWN}").unwrap(), "me@db:2 shared");
    }

    #[test]
    fn nested_references_do_not_multiply() {
        let file = format!("A=x\n{}", "A=$A$A$A$A\n".repeat(100));
        assert!(expand(&file, "${A}").unwrap().len() < 3 * MAX_FILLED_BYTES);
    }

    #[test]
    fn any_text_parses() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["A", "=", "\"", "'", "\\", "$", "${", ":-", "}", "#", " ", "\n", "\r", "é", "\u{a0}"];
        for _ in 0..5000 {
            let text: String = (0..random.usize(..20)).map(|_| random.choice(pieces).unwrap()).collect();
            for entry in entries(&text) {
                assert_eq!(fill(&entry.value, |_| None).is_empty(), entry.value.is_empty() || entry.value == "${A:-}");
            }
            _ = Variables::new(&[], &[]).expand(&text);
        }
    }
}
