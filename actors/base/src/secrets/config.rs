//! Whether a config file spells out a secret, which makes the file itself secret.

use std::io::ErrorKind;
use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::judge::{self, Name};
use crate::settings_file;

/// A file that cannot be understood may hold anything, so it counts.
pub fn spells_out_secret(config_file: &Path) -> bool {
    match settings_file::read(config_file) {
        Ok(text) => jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default())
            .map_or(true, |config| holds_secret("", &config)),
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}

/// `key` is the one that `value` stands under.
fn holds_secret(key: &str, value: &Value) -> bool {
    match value {
        Value::String(text) if key == "url" => has_password(text),
        Value::String(text) => text.split_whitespace().any(has_password),
        Value::Array(items) => items.iter().any(|item| holds_secret(key, item)),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            let is_token = match key {
                "auth" | "http" => Name::of(name).says_secret() && value.as_str().is_some_and(is_literal),
                "env" => value.as_str().is_some_and(|value| judge::is_secret(Name::of(name), value)),
                _ => false,
            };
            is_token || holds_secret(name, value)
        }),
        _ => false,
    }
}

/// Whether `text` is anything but one `${VAR}` or nothing.
fn is_literal(text: &str) -> bool {
    let name = text.trim().strip_circumfix("${", "}");
    let is_name = |name: &str| name.trim_end_matches(":-").chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    !text.is_empty() && !name.is_some_and(is_name)
}

fn has_password(url: &str) -> bool {
    let Some((_, rest)) = url.split_once("://") else { return false };
    let credentials = rest.rsplit_once('@').map_or("", |(credentials, _)| credentials);
    // The colon of `${USER:-name}` does not end the user's name.
    let user_end = if credentials.starts_with("${") { credentials.find('}').unwrap_or(0) } else { 0 };
    let in_credentials = credentials[user_end..].split_once(':').map(|(_, password)| password);
    let in_query = rest.split(['?', '&']).skip(1).filter_map(|pair| Some(pair.split_once("password=")?.1));
    in_credentials.into_iter().chain(in_query).any(is_literal)
}
