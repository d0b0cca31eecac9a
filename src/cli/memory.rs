//! `rebuild-memory` and `migrate-db`.

use std::sync::Arc;

use base::origin::Origin;
use base::secrets::Vault;
use base::settings::{Project, Workspace};
use base::{Error, Result};
use clap::{ArgGroup, Args};
use memory::{Copied, Memory, Repository};
use sql::{DatabaseUrl, Endpoint};

use super::target::Target;
use super::terminal::say;
use crate::lifecycle::on_one_thread;

#[derive(Args)]
#[command(group(ArgGroup::new("ends").args(["from", "to"]).required(true).multiple(true)))]
pub struct Migrate {
    /// The SQLite file or PostgreSQL URL to copy, which is left as it is [default: the memory in use]
    #[arg(long, value_name = "FILE|URL")]
    from: Option<String>,
    /// Where to copy it [default: the memory in use]
    #[arg(long, value_name = "FILE|URL")]
    to: Option<String>,
    #[command(flatten)]
    target: Target,
}

impl Migrate {
    pub fn run(self, vault: &Arc<Vault>) -> Result<()> {
        let here = Here::of(&self.target)?;
        let from = self.from.as_deref().map(|place| here.memory_at(place, "--from")).transpose()?;
        let to = self.to.as_deref().map(|place| here.memory_at(place, "--to")).transpose()?;
        let (from, to) = match (from, to) {
            (Some(from), Some(to)) => (from, to),
            (Some(from), None) => here.other_end(&from).map(|to| (from, to))?,
            (None, Some(to)) => (here.other_end(&to)?, to),
            (None, None) => return Err(Error::invalid("Pass --from or --to")),
        };
        let repository = Repository::of(&here.workspace.root, &here.project().root);
        let known = on_one_thread(async { Ok(vault.current(&here.workspace, &here.origin).await) })?;
        let Copied { entries, tasks, has_masked } =
            to.import(&from, &known.everywhere, |store| memory::carry_bindings(store, &repository))?;
        let (entries, tasks) = (counted(entries, "entry", "entries"), counted(tasks, "task", "tasks"));
        say(format_args!("Copied {from} to {to}, with {entries} and {tasks}."));
        if has_masked {
            say("Secret values were copied as `***`.");
        }
        Ok(())
    }
}

pub fn rebuild(target: &Target) -> Result<()> {
    let entries = Here::of(target)?.memory_in_use()?.rebuild()?;
    say(format_args!("Rebuilt summaries, facts and indexes for {}.", counted(entries, "entry", "entries")));
    Ok(())
}

fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// What an agent that started in this folder would have.
struct Here {
    workspace: Arc<Workspace>,
    origin: Arc<Origin>,
}

impl Here {
    fn of(target: &Target) -> Result<Self> {
        let source = target.source()?;
        Ok(Self { workspace: source.load()?.into(), origin: source.agent_origin()?.into() })
    }

    fn project(&self) -> &Arc<Project> {
        self.workspace.project_for(&self.origin)
    }

    fn memory_in_use(&self) -> Result<Memory> {
        let endpoint = tools::memory::find_database(&self.workspace, self.project(), &self.origin)?;
        Ok(endpoint.map_or_else(|| self.own_file(), Memory::on_server))
    }

    fn own_file(&self) -> Memory {
        Memory::in_file(self.workspace.locations.db.clone())
    }

    fn memory_at(&self, place: &str, flag: &'static str) -> Result<Memory> {
        // A mistyped URL must not become the name of a file, password and all.
        match place.contains("://") || DatabaseUrl::recognise(place).is_some() {
            true => Endpoint::new(place, flag, &self.origin.folder, &self.origin).map(Memory::on_server),
            false => Ok(Memory::in_file(place.into())),
        }
    }

    /// The memory in use, or this machine's file if `named` is the one in use.
    fn other_end(&self, named: &Memory) -> Result<Memory> {
        self.memory_in_use()
            .map(|in_use| if in_use.to_string() == named.to_string() { self.own_file() } else { in_use })
    }
}
