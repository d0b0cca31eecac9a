//! The flags that choose what is served.

use std::path::PathBuf;

use base::error::Context;
use base::origin::Flags;
use base::toolset::Toolset;
use base::{Error, Result};
use clap::Args;

use super::terminal::invoked_as_mcp_memory;
use crate::config::Source;

#[derive(Args, Clone, Default)]
pub struct Target {
    /// The config file [default: better-mcp.json, else detection]
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The project's folder [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The whole workspace around the folder, on its one shared server
    #[arg(short, long)]
    pub workspace: bool,
    /// Only these toolsets: fs, shell, git, db, memory, plugins, directories
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = toolset)]
    pub tools: Option<Vec<Toolset>>,
    /// No tool that changes or runs anything
    #[arg(long)]
    pub read_only: bool,
    /// For models: a short tool list, and replies as plain text
    #[arg(long)]
    pub compact: bool,
}

impl Target {
    pub fn source(&self) -> Result<Source> {
        let tools = self.tools.clone().or_else(|| invoked_as_mcp_memory().then(|| vec![Toolset::Memory]));
        Ok(Source {
            folder: std::env::current_dir().context("Cannot use the working directory")?,
            config_file: self.config.clone(),
            root: self.root.clone(),
            workspace: self.workspace,
            flags: Flags { tools, read_only: self.read_only, compact: self.compact },
        })
    }
}

fn toolset(name: &str) -> Result<Toolset> {
    let (name, keys) = (name.trim(), Toolset::SWITCHED.map(Toolset::key));
    let found = Toolset::SWITCHED.into_iter().find(|toolset| toolset.key() == name);
    found.ok_or_else(|| Error::invalid(format!("the toolsets are {}", keys.join(", "))).suggest(name, keys))
}
