//! `trust`: a person's consent to what the settings of a repository ask for.

use std::io::IsTerminal;

use base::home::{Home, resolve_existing};
use base::origin::Origin;
use base::trust::{Grant, Repository};
use base::{Error, Result};
use clap::Args;
use serde::de::IgnoredAny;
use serde_json::json;

use super::target::Target;
use super::terminal::say;
use crate::config::{Source, Trusted};
use crate::daemon::control::call_as_person;
use crate::daemon::endpoint::Endpoint;
use crate::lifecycle::on_one_thread;

#[derive(Args)]
pub struct Trust {
    /// Take back all that this repository was trusted with
    #[arg(long)]
    revoke: bool,
    #[command(flatten)]
    target: Target,
}

impl Trust {
    pub fn run(self) -> Result<()> {
        let source = self.target.source()?;
        if source.config_file.is_some() {
            return Err(Error::invalid("A file that is named with --config needs no trust")
                .hint("To trust a better-mcp.json, run this in its folder or pass that as --root."));
        }
        if self.revoke {
            revoke(&source)?;
        } else {
            give(&source)?;
        }
        tell_servers(&source)
    }
}

fn give(source: &Source) -> Result<()> {
    let waiting = waiting(source)?;
    if waiting.is_empty() {
        say("Nothing here waits for trust.");
        return Ok(());
    }
    // An agent's commands have no terminal, so it cannot give itself more by running this.
    if !std::io::stdin().is_terminal() {
        return Err(Error::denied("Only a person can trust a repository, so `better-mcp trust` needs a terminal")
            .hint("Ask the user to run it in one. Where there is none, start the server with --config FILE."));
    }
    for grant in &waiting {
        grant.give()?;
        say(format_args!("{} may now {}", grant.repository.display(), grant.power));
    }
    Ok(())
}

/// What needs trust for a private server in this folder, and for the shared one, which may read other files.
fn waiting(source: &Source) -> Result<Vec<Grant>> {
    let origin = Origin::of_this_process(source.flags.clone())?;
    let shared = (!source.workspace && source.reads_config()).then(|| Source { workspace: true, ..source.clone() });
    let mut waiting = Vec::<Grant>::new();
    for source in [source].into_iter().chain(&shared) {
        let workspace = source.load_trusting(Trusted::All)?;
        for grant in tools::waiting_for_trust(&workspace, &workspace.projects, &origin) {
            if !waiting.contains(&grant) {
                waiting.push(grant);
            }
        }
    }
    Ok(waiting)
}

fn revoke(source: &Source) -> Result<()> {
    let repository = Repository::around(&resolve_existing(&source.working_folder()), &Home::locate()?);
    let outcome = if repository.revoke()? { "is no longer trusted" } else { "was not trusted" };
    say(format_args!("{} {outcome}.", repository.top.display()));
    Ok(())
}

/// Any call makes a server look at its settings, so this one lets idle clients hear of new tools at once.
fn tell_servers(source: &Source) -> Result<()> {
    let around = Source { folder: source.working_folder(), ..Source::default() };
    let servers = Endpoint::of(&around)?.running_servers();
    on_one_thread(async {
        for socket in &servers {
            _ = call_as_person::<IgnoredAny>(socket, "agents_list", json!({})).await;
        }
        Ok(())
    })
}
