//! Where the memory database, the log and the PID file are.

use std::path::{Path, PathBuf};

use crate::home::{Home, resolve_existing};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Locations {
    pub home: PathBuf,
    pub data: PathBuf,
    pub state: PathBuf,
    pub db: PathBuf,
    pub log: PathBuf,
    pub pid: PathBuf,
}

impl Locations {
    pub fn of_workspace(home: &Home, root: &Path) -> Self {
        let named = path_variable("MCP_MEMORY_HOME", &|name| std::env::var(name).ok());
        named.map_or_else(|| Self::new(home.path().into(), home.path().into(), home.workspace_dir(root)), Self::under)
    }

    /// Where `mcp-memory` keeps its files. `variable` looks in the environment, then in `.env`.
    pub fn stand_alone(variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let path = |name| path_variable(name, variable);
        let user_dir = |name, usual: Option<PathBuf>| {
            let found = path(name).filter(|_| !crate::os::IS_MACOS).or(usual);
            found.map(|dir| dir.join("mcp-memory"))
        };
        let usual = match (path("MCP_MEMORY_HOME"), user_dir("XDG_DATA_HOME", dirs::data_dir())) {
            (Some(home), _) => Self::under(home),
            (None, Some(data)) => {
                let state = user_dir("XDG_STATE_HOME", dirs::state_dir()).unwrap_or_else(|| data.join("state"));
                Self::new(data.clone(), data, state)
            }
            (None, None) => return Err(Error::invalid("There is no home folder").hint("Set MCP_MEMORY_HOME.")),
        };
        Ok(Self {
            db: path("DB_PATH").unwrap_or(usual.db),
            log: path("LOG_PATH").unwrap_or(usual.log),
            pid: path("PID_PATH").unwrap_or(usual.pid),
            ..usual
        })
    }

    fn under(home: PathBuf) -> Self {
        Self::new(home.clone(), home.join("data"), home.join("state"))
    }

    fn new(home: PathBuf, data: PathBuf, state: PathBuf) -> Self {
        Self {
            db: data.join("memory.db"),
            log: state.join("server.log"),
            pid: state.join("server.pid"),
            home,
            data,
            state,
        }
    }
}

fn path_variable(name: &str, variable: &dyn Fn(&str) -> Option<String>) -> Option<PathBuf> {
    Some(resolve_existing(&std::path::absolute(variable(name)?).ok()?))
}
