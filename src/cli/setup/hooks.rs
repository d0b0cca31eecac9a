//! Our hooks among a client's others.

use base::Result;
use serde_json::{Map, Value, json};

use super::places::{list_at, object_at};
use crate::cli::client::NAME;

/// An event's name, and the pattern for the tools that it is wanted for.
pub type Event = (&'static str, Option<&'static str>);

pub struct HookList {
    client: &'static str,
    /// Each event, with the item of its list that is ours.
    items: Vec<(&'static str, Value)>,
    /// What the file needs for `version`, if anything.
    version: Option<u32>,
}

impl HookList {
    /// For the clients whose events list groups of hooks.
    pub fn grouped(client: &'static str, program: &str, events: &[Event], timeout: u32) -> Self {
        let hooks = json!([{"type": "command", "command": command(client, program, "exit 0"), "timeout": timeout}]);
        let group = |matcher| match matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": hooks}),
            None => json!({"hooks": hooks}),
        };
        Self { client, items: events.iter().map(|(event, matcher)| (*event, group(*matcher))).collect(), version: None }
    }

    pub fn and(mut self, more: Self) -> Self {
        self.items.extend(more.items);
        self
    }

    /// Cursor lists hooks without groups, and wants JSON from each.
    pub fn for_cursor(program: &str, events: &[Event]) -> Self {
        let hook = json!({"command": command("cursor", program, "{ echo '{}'; exit 0; }"), "timeout": 5});
        let items = events.iter().map(|(event, _)| (*event, hook.clone())).collect();
        Self { client: "cursor", items, version: Some(1) }
    }

    /// A hook that is already right keeps its place, by which Codex remembers that it is trusted.
    pub fn install(&self, config: &mut Value) -> Result<()> {
        if let Some(version) = self.version {
            object_at(config, &[])?.entry("version").or_insert(version.into());
        }
        self.take_out(config, |event, item| self.items.iter().any(|(name, ours)| *name == event && ours == item));
        for (event, item) in &self.items {
            let list = list_at(config, &["hooks", event])?;
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
        Ok(())
    }

    pub fn remove(&self, config: &mut Value) {
        self.take_out(config, |_, _| false);
        // A version with nothing else is of no use, and would keep the file.
        let bare: Map<_, _> = self.items.iter().map(|(event, _)| ((*event).into(), json!([]))).collect();
        if self.version.is_some_and(|version| *config == json!({"version": version, "hooks": bare})) {
            *config = json!({});
        }
    }

    fn take_out(&self, config: &mut Value, stays: impl Fn(&str, &Value) -> bool) {
        let events = config.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flatten();
        for (event, list) in events.filter_map(|(event, list)| Some((event, list.as_array_mut()?))) {
            list.retain_mut(|item| stays(event, item) || self.has_others_after_taking_ours(item));
        }
    }

    /// `item` is a hook, or a group of them.
    fn has_others_after_taking_ours(&self, item: &mut Value) -> bool {
        match item.get_mut("hooks").and_then(Value::as_array_mut) {
            Some(hooks) if !hooks.is_empty() => {
                hooks.retain(|hook| !self.is_ours(hook));
                !hooks.is_empty()
            }
            _ => !self.is_ours(item),
        }
    }

    fn is_ours(&self, hook: &Value) -> bool {
        let start = hook["command"].as_str().and_then(|line| line.strip_suffix(&format!(" hook {}", self.client)));
        start.is_some_and(|start| start.starts_with("command -v ") && start.contains(NAME))
    }
}

/// Whoever lacks the program is not blocked. With `exec`, the hook's parent is the client, by which it finds its agent.
fn command(client: &str, program: &str, if_missing: &str) -> String {
    let program = shlex::try_quote(program).unwrap_or_default();
    format!("command -v {program} >/dev/null || {if_missing}; exec {program} hook {client}")
}
