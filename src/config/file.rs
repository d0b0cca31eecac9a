//! Parsing a config file, and errors that point at a line of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::error::clip;
use base::{Error, Result, settings_file};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_path_to_error::Segment;

use super::format::Config;

pub struct ConfigFile {
    /// As it was found, so that a linked file's relative paths start beside the link.
    pub path: PathBuf,
    pub config: Config,
    text: String,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = settings_file::read(path)
            .map_err(|error| Error::invalid(format!("Cannot read the config file {}: {error}", path.display())))?;
        let mut file = Self { path: path.into(), config: Config::default(), text };
        file.config = file.parse()?;
        Ok(file)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn has_same_text(&self, other: &Self) -> bool {
        self.text == other.text
    }

    /// Puts file, line and key before `problem`. The line is that of the deepest part of `key` that exists.
    pub fn error(&self, key: &[&str], problem: Error) -> Error {
        let tree = syntax(&self.text).ok().flatten();
        let (mut node, mut offset, mut shown) = (tree.as_ref(), 0, String::new());
        for part in key {
            let child = if let Some(ast::Value::Array(array)) = node {
                shown += &format!("[{part}]");
                part.parse().ok().and_then(|index: usize| array.elements.get(index)).map(|item| (item.start(), item))
            } else {
                shown += &format!(".{}", clip(part, 100));
                let property = node.and_then(ast::Value::as_object).and_then(|object| object.get(part));
                property.map(|property| (property.start(), &property.value))
            };
            offset = child.map_or(offset, |(start, _)| start);
            node = child.map(|(_, value)| value);
        }
        self.error_at(offset, format!("`{}`: {problem}", shown.trim_start_matches('.')))
    }

    fn error_at(&self, offset: usize, problem: String) -> Error {
        let line = self.text[..offset].matches('\n').count() + 1;
        Error::invalid(format!("{}:{line}: {problem}", self.path.display()))
    }

    fn parse(&self) -> Result<Config> {
        let tree = syntax(&self.text).map_err(|error| {
            let (line, column) = (error.line_display(), error.column_display());
            Error::invalid(format!("{}:{line}:{column}: {}", self.path.display(), error.kind()))
        })?;
        let Some(tree @ ast::Value::Object(_)) = tree else {
            return Err(self
                .error_at(0, "expected a JSON object".into())
                .hint("`better-mcp init --force` writes one."));
        };
        if let Some(again) = repeated_key(&tree) {
            return Err(self.error_at(again.start(), format!("`{}` is given twice", clip(again.name.as_str(), 100))));
        }
        serde_path_to_error::deserialize(serde_json::Value::from(tree)).map_err(|error| {
            let parts = error.path().iter().map(|segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            });
            let parts: Vec<_> = parts.collect();
            self.error(&parts.iter().map(String::as_str).collect::<Vec<_>>(), reword(&error.inner().to_string()))
        })
    }
}

/// Whether the file has `projects`. A file with a mistake still counts, so that agents keep finding their server.
pub fn lists_projects(path: &Path) -> bool {
    let Ok(text) = settings_file::read(path) else { return false };
    match syntax(&text) {
        Ok(tree) => tree.is_some_and(|tree| {
            let projects = tree.as_object().and_then(|object| object.get("projects"));
            projects.is_some_and(|projects| projects.value.as_null_keyword().is_none())
        }),
        Err(_) => text.contains("\"projects\""),
    }
}

fn syntax(text: &str) -> Result<Option<ast::Value<'_>>, ParseError> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        // These extensions would misread "C:\users" instead of refusing it.
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    };
    Ok(jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)?.value)
}

fn repeated_key<'a>(value: &'a ast::Value<'a>) -> Option<&'a ast::ObjectProp<'a>> {
    match value {
        ast::Value::Array(array) => array.elements.iter().find_map(repeated_key),
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            object.properties.iter().find_map(|property| {
                if seen.insert(property.name.as_str()) { repeated_key(&property.value) } else { Some(property) }
            })
        }
        _ => None,
    }
}

/// serde's message in a user's words. It never quotes a misplaced string, which may be a password.
fn reword(message: &str) -> Error {
    let (found, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    let unknown = [("unknown field ", "unknown key"), ("unknown variant ", "unknown value")]
        .into_iter()
        .find_map(|(theirs, ours)| Some((ours, found.strip_prefix(theirs)?.trim_matches('`'))));
    if let Some((problem, given)) = unknown {
        return Error::invalid(format!("{problem} `{}`", clip(given, 100)))
            .suggest(given, expected.split('`').skip(1).step_by(2))
            .hint(format!("Expected {expected}."));
    }
    Error::invalid(match expected {
        "" => message.replace("missing field", "missing key"),
        "a boolean" => "expected true or false, without quotes".into(),
        "a sequence" => "expected an array".into(),
        "a map" => "expected an object".into(),
        "string or map" => "expected a string".into(),
        _ => format!("expected {expected}"),
    })
}
