//! The parts of a client's config that are ours, and how each is put in and taken out.

use std::path::Path;

use base::Result;
use serde_json::{Map, Value, json};

use super::hooks::HookList;
use super::places::{list_at, object_at};
use crate::cli::client::NAME;

/// Our tools, as opencode's permissions name them.
const OPENCODE_TOOLS: &str = "better-mcp_*";
const OPENCODE_SCHEMA: &str = "https://opencode.ai/config.json";

#[derive(Clone, Copy)]
pub enum Goal {
    /// Trust that an earlier run gave stays.
    Install {
        trusts: bool,
    },
    Remove,
}

pub enum Part {
    /// The server, under the key that holds all servers.
    Entry {
        key: &'static str,
        server: Value,
    },
    Hooks(HookList),
    /// A field of the entry that pre-approves our tools.
    TrustField {
        key: &'static str,
        field: &'static str,
        value: Value,
    },
    /// An item of a list that does so.
    TrustItem {
        list: &'static [&'static str],
        item: &'static str,
    },
    /// opencode runs unasked every tool that its config does not mention, even where `bash` and `edit` must ask.
    OpencodePermission,
    /// opencode adds its `$schema` to a config that lacks it, which would leave a change after its first start.
    OpencodeSchema,
}

impl Part {
    /// Returns what the person should know, if anything.
    pub fn install(&self, config: &mut Value, trusts: bool) -> Result<Option<String>> {
        match self {
            Self::Entry { key, server } => return Ok(complete(object_at(config, &[key, NAME])?, server)),
            Self::Hooks(hooks) => hooks.install(config)?,
            Self::TrustField { .. } | Self::TrustItem { .. } if !trusts => {}
            Self::TrustField { key, field, value } => {
                object_at(config, &[key, NAME])?.insert((*field).into(), value.clone());
            }
            Self::TrustItem { list, item } => add_missing(list_at(config, list)?, &[json!(item)]),
            Self::OpencodeSchema if config.is_null() => *config = json!({"$schema": OPENCODE_SCHEMA}),
            Self::OpencodeSchema => {}
            // One word for all tools covers ours too.
            Self::OpencodePermission if config["permission"].is_string() && !trusts => {}
            Self::OpencodePermission => {
                if let Some(for_all) = config.get_mut("permission").filter(|permission| permission.is_string()) {
                    *for_all = json!({"*": for_all});
                }
                let rules = object_at(config, &["permission"])?;
                if trusts {
                    rules.insert(OPENCODE_TOOLS.into(), "allow".into());
                } else if !rules.contains_key(OPENCODE_TOOLS) && rules.get("*").is_none_or(|rule| rule == "allow") {
                    rules.insert(OPENCODE_TOOLS.into(), "ask".into());
                }
            }
        }
        Ok(None)
    }

    pub fn remove(&self, config: &mut Value) {
        let mut remove_key = |holder: &str, key: &str| {
            config.get_mut(holder).and_then(Value::as_object_mut).and_then(|fields| fields.shift_remove(key));
        };
        match self {
            Self::Entry { key, .. } => remove_key(key, NAME),
            Self::OpencodePermission => remove_key("permission", OPENCODE_TOOLS),
            Self::Hooks(hooks) => hooks.remove(config),
            Self::OpencodeSchema => {
                let holds_only =
                    |key: &str, ours: &str| config[key].as_object().is_some_and(|fields| fields.keys().eq([ours]));
                let is_all_ours = holds_only("mcp", NAME) && holds_only("permission", OPENCODE_TOOLS);
                if let Some(fields) = config.as_object_mut().filter(|fields| is_all_ours && fields.len() == 3) {
                    fields.shift_remove("$schema");
                }
            }
            Self::TrustField { .. } => {}
            Self::TrustItem { list, item } => {
                if let Some(Value::Array(list)) = list.iter().try_fold(config, |value, key| value.get_mut(key)) {
                    list.retain(|other| other != item);
                }
            }
        }
    }
}

/// An entry that is there keeps its arguments, which may narrow what is served. Only the path of this program and the
/// variables that it needs are brought up to date.
fn complete(entry: &mut Map<String, Value>, server: &Value) -> Option<String> {
    if !entry.keys().any(|key| key == "command" || key.to_lowercase().ends_with("url")) {
        for (key, value) in server.as_object()? {
            entry.entry(key).or_insert_with(|| value.clone());
        }
    }
    let program = match entry.get_mut("command") {
        Some(Value::Array(words)) => words.first_mut()?,
        Some(program) => program,
        None => return Some(format!("The entry `{NAME}` connects by URL, and was kept. Hooks cannot tell its agent.")),
    };
    let path = Path::new(program.as_str()?);
    if path.is_absolute() && path.ends_with(NAME) {
        *program = server["command"].get(0).unwrap_or(&server["command"]).clone();
    }
    if let Some(needed) = server["env_vars"].as_array() {
        add_missing(entry.entry("env_vars").or_insert(json!([])).as_array_mut()?, needed);
    }
    let mut words = ["command", "args"].into_iter().filter_map(|key| entry.get(key)?.as_array()).flatten();
    (!words.any(|word| word == "--workspace" || word == "-w"))
        .then(|| format!("The entry `{NAME}` was kept. Add --workspace to it, so that it shares the hooks' server."))
}

fn add_missing(list: &mut Vec<Value>, items: &[Value]) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
