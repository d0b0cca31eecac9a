//! What a repository's own files may ask for only once a person has run `better-mcp trust` there.
//!
//! Trust is given for each thing that is asked, not for a file's text, so an unrelated edit keeps it. Each is one
//! file under `BETTER_MCP_HOME`, where no tool reaches.

mod repository;

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use crate::error::{Context, clip};
use crate::home::create_private_dir;
use crate::{Error, Result};

pub use self::repository::{Repository, lies_within};

/// Something that reaches beyond a repository, or runs unasked.
#[derive(Clone, Debug, PartialEq)]
pub enum Power {
    /// The plugin of this name in a folder, or with no name all that are there.
    Plugins(PathBuf, Option<String>),
    Path(PathBuf),
    DatabaseHost(String),
    /// The role and database that would hold the memory.
    Memory(String),
    HttpHost(String),
    HttpOrigin(String),
    HttpToken(String),
}

/// A power that a repository asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub power: Power,
    pub repository: PathBuf,
    pub is_given: bool,
    /// The file whose presence gives it.
    pub record: PathBuf,
}

impl Grant {
    pub fn give(&self) -> Result<()> {
        self.record.parent().map(create_private_dir).transpose()?;
        std::fs::write(&self.record, format!("{}: {}\n", self.repository.display(), self.power))
            .context(format_args!("Cannot write {}", self.record.display()))
    }
}

/// What waits, and how to give it, in one sentence for agents and people.
impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (power, repository) = (&self.power, printable(&self.repository.to_string_lossy()));
        write!(
            formatter,
            "The repository's settings ask to {power}, which waits until a person has run `better-mcp trust` in {repository}."
        )
    }
}

impl From<&Grant> for Error {
    fn from(grant: &Grant) -> Self {
        Self::denied(grant.to_string())
    }
}

impl fmt::Display for Power {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&printable(&match self {
            Self::Plugins(folder, None) => format!("run the plugins in {}", folder.display()),
            Self::Plugins(folder, Some(name)) => format!("run the plugin {name} in {}", folder.display()),
            Self::Path(path) => format!("reach {}", path.display()),
            Self::DatabaseHost(host) => format!("connect to the database host {host}"),
            Self::Memory(recipient) => format!("keep memory in the database {recipient}"),
            Self::HttpHost(host) => format!("serve HTTP on {host}"),
            Self::HttpOrigin(origin) => format!("take HTTP calls from web pages of {origin}"),
            Self::HttpToken(_) => "choose the token of an HTTP server on the network".into(),
        }))
    }
}

/// A stranger wrote the text, and escape codes or direction marks in it could hide what is being trusted.
fn printable(text: &str) -> String {
    let escaped = |c: char| if "'\"\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    clip(text, 4096).chars().map(escaped).collect()
}

/// Whether a host's name or address, with no port, surely means this machine. No name is looked up.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
