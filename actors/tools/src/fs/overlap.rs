//! Telling an agent that its edit will conflict with another worktree's work.

use std::path::Path;

use checkout::overlap::{OtherSide, Overlap};
use runtime::Call;

use crate::door::door_of;

const MOST_NAMED: usize = 3;

/// It blocks.
pub fn notice_overlaps(call: &Call, overlaps: Vec<Overlap>) {
    for Overlap { path, line, others } in overlaps {
        let mut named = Vec::from_iter(others.iter().take(MOST_NAMED).map(|other| described(call, other)));
        named.extend((others.len() > MOST_NAMED).then(|| format!("{} more", others.len() - MOST_NAMED)));
        let (file, named) = (door_of(call).show(&path), named.join(", "));
        let what = match others.iter().all(|other| other.has_removed) {
            true => format!("`{file}` was deleted or moved on {named}"),
            false => format!("`{file}` was also changed at line {line} on {named}"),
        };
        call.notice(format!("Conflict ahead: {what}. Your change is made, but the branches may not merge cleanly."));
    }
}

/// With the agent that changed the file there, or else those that work there now.
fn described(call: &Call, other: &OtherSide) -> String {
    let present = || call.server.agents_in(&other.top).iter().map(|agent| agent.name.clone()).collect();
    let agents = other.last_author(&call.workspace.home).map_or_else(present, |author| vec![author]);
    let kind = if other.top == Path::new(&other.name) { "the worktree" } else { "branch" };
    match &agents[..] {
        [] => format!("{kind} `{}`", other.name),
        [agent] => format!("{kind} `{}` (agent `{agent}`)", other.name),
        _ => format!("{kind} `{}` (agents `{}`)", other.name, agents.join("`, `")),
    }
}
