//! `rebuild-memory` and `migrate-db`.

use std::path::PathBuf;

use base::Result;
use clap::Args;

use super::target::Target;
use super::terminal::say;

#[derive(Args)]
pub struct Migrate {
    /// The database to copy, which is left as it is
    #[arg(long, value_name = "FILE")]
    from: PathBuf,
    #[command(flatten)]
    target: Target,
}

impl Migrate {
    pub fn run(self) -> Result<()> {
        let database = database(&self.target)?;
        let entries = memory::import(&self.from, &database)?;
        say(format_args!("Copied {} to {}, with {entries} entries.", self.from.display(), database.display()));
        Ok(())
    }
}

pub fn rebuild(target: &Target) -> Result<()> {
    let entries = memory::rebuild(&database(target)?)?;
    say(format_args!("Rebuilt summaries, facts and indexes for {entries} entries."));
    Ok(())
}

fn database(target: &Target) -> Result<PathBuf> {
    Ok(target.source()?.load()?.locations.db)
}
