//! `worktree`: listing, making and removing worktrees from a terminal.

use std::sync::Arc;

use base::Result;
use base::secrets::Vault;
use clap::Args;
use runtime::reply::Block;
use serde_json::{Value, json};

use super::call::operate;
use super::target::Target;
use super::terminal::{complain, items, plain, printable, say};

#[derive(Args)]
pub struct Worktree {
    /// The branch, whose worktree is made if it has none; without one, lists them
    branch: Option<String>,
    /// Where a new branch starts [default: HEAD]
    #[arg(long, value_name = "REF", requires = "branch")]
    from: Option<String>,
    /// Remove the branch's worktree; the branch stays
    #[arg(long, requires = "branch", conflicts_with = "from")]
    remove: bool,
    #[command(flatten)]
    target: Target,
}

impl Worktree {
    /// With a branch, only the path goes to standard output, for `cd`.
    pub fn run(self, vault: Arc<Vault>) -> Result<()> {
        let arguments = json!({"branch": self.branch, "from": self.from, "remove": self.remove});
        let output = operate(&self.target, vault, "git_worktree", arguments)?;
        let result: Value = output.decode()?;
        match result["path"].as_str() {
            Some(path) if self.remove => say(format_args!("Removed {}.", printable(path))),
            Some(path) => say(path),
            None => items(&result["worktrees"]).iter().for_each(show),
        }
        for block in &output.blocks[1..] {
            if let Block::Text(notice) = block {
                complain(printable(notice));
            }
        }
        Ok(())
    }
}

fn show(worktree: &Value) {
    let counts = [
        (items(&worktree["changed"]).len() as u64, "changed"),
        (worktree["ahead"].as_u64().unwrap_or(0), "ahead"),
        (worktree["behind"].as_u64().unwrap_or(0), "behind"),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    let facts = Vec::from_iter(counts.chain(items(&worktree["agents"]).iter().map(plain)));
    say(format!("{}  {}  {}", plain(&worktree["branch"]), plain(&worktree["path"]), facts.join(", ")).trim_end());
    for conflict in items(&worktree["conflicts"]) {
        say(format_args!("  conflicts with {}: {}", plain(&conflict["branch"]), plain(&conflict["files"])));
    }
}
