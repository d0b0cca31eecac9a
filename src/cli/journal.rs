//! `undo` and `forget`: a person's hand on the journal.

use std::path::PathBuf;
use std::sync::Arc;

use base::error::Context;
use base::secrets::Vault;
use base::{Error, Result};
use clap::Args;
use serde_json::{Value, json};
use tools::Forgotten;

use super::call::operate;
use super::target::Target;
use super::terminal::{complain, items, plain, printable, say};

const LISTED_CHANGES: usize = 20;
/// How far back losses are looked for.
const SEARCHED_CHANGES: usize = 1000;

#[derive(Args)]
pub struct Undo {
    /// The change or loss, such as c12
    id: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Forget {
    /// The file or folder
    path: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

impl Undo {
    pub fn run(self, vault: Arc<Vault>) -> Result<()> {
        let Some(id) = self.id else {
            let listed: Value =
                operate(&self.target, vault, "changes_list", json!({"limit": SEARCHED_CHANGES, "fresh": true}))?
                    .decode()?;
            list(items(&listed["changes"]));
            return Ok(());
        };
        let output = operate(&self.target, vault, "change_undo", json!({"changeId": id}))?;
        let undone: Value = output.decode()?;
        items(&undone["restored"]).iter().for_each(|path| say(format_args!("Restored {}", plain(path))));
        if undone["truncated"] == true {
            say("And more.");
        }
        if let Some(id) = undone["changeId"].as_str() {
            say(format_args!("`better-mcp undo {id}` reverses this."));
        }
        if items(&undone["conflicts"]).is_empty() {
            return Ok(());
        }
        // The notices have the lines, to be put back by hand.
        output.notices().flat_map(str::lines).for_each(|line| complain(printable(line)));
        Err(Error::conflict(format!("Later changes are in the way in {}", plain(&undone["conflicts"]))))
    }
}

fn list(changes: &[Value]) {
    if changes.is_empty() {
        return say("The journal has no changes.");
    }
    let (losses, mut others): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change["action"] == "loss");
    others.truncate(LISTED_CHANGES);
    for (heading, changes) in [("Lost lines:", losses), ("Recent changes:", others)] {
        if !changes.is_empty() {
            say(heading);
        }
        changes.into_iter().for_each(|change| say(line(change)));
    }
    say("`better-mcp undo ID` takes one back.");
}

fn line(change: &Value) -> String {
    let [id, time, agent, action, path] =
        ["changeId", "time", "agent", "action", "path"].map(|key| plain(&change[key]));
    let mut line = format!("  {id:<6} {time}  {agent:<12} {action:<7} {path}");
    if !change["to"].is_null() {
        line += &format!(" -> {}", plain(&change["to"]));
    }
    if !change["cause"].is_null() {
        line += &format!(", during {}", plain(&change["cause"]));
    }
    if change["undone"] == true && action != "loss" {
        line += " (undone)";
    }
    line
}

impl Forget {
    pub fn run(self, vault: Arc<Vault>) -> Result<()> {
        let path = self.path.map(std::path::absolute).transpose().context("Cannot use that path")?;
        let arguments = json!({"path": path.as_ref().map(|path| path.to_string_lossy())});
        let forgotten: Forgotten = operate(&self.target, vault, "history_forget", arguments)?.decode()?;
        let [freed, kept] = [forgotten.freed_bytes, forgotten.kept_bytes].map(|bytes| bytes as f64 / 1e6);
        let what = path
            .map_or("what uncommitted work does not need".into(), |path| format!("the history of {}", path.display()));
        say(format_args!("Erased {what}. That freed {freed:.1} MB, and the journal now takes {kept:.1} MB."));
        for other in forgotten.also_at {
            let other = plain(&other.into());
            complain(format_args!("Some of the same content is still kept for {other}; forget that path too."));
        }
        Ok(())
    }
}
