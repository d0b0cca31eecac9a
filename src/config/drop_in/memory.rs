//! Where stand-alone memory keeps its files and listens, which a `.env` in its working folder may say.

use std::path::Path;

use base::Result;
use base::home::resolve_existing;
use base::locations::Locations;
use base::settings::{Http, MEMORY_URL_VARIABLE, MemoryUrl};
use base::trust::{self, Power};
use base::variables::Variables;

use crate::config::grants::Grants;
use crate::config::layer::Environment;
use crate::config::server;

/// It fails while a committed `.env` waits for trust, since going on with another database would split the memory.
pub fn settings(environment: &Environment, folder: &Path, grants: &Grants) -> Result<(Locations, Http)> {
    let variables = Variables::new(environment, &[folder]);
    let is_personal = |value: &&str| base::variables::is_personal(&variables, |own| own == *value);
    let committed = |name| variables.get(name).filter(|value| !is_personal(value));
    let file = folder.join(".env");
    let locations = Locations::stand_alone(&|name| variables.get(name).map(String::from))?;
    let own = Locations::stand_alone(&|name| variables.get(name).filter(is_personal).map(String::from)).ok();
    for path in files(&locations) {
        if own.as_ref().is_some_and(|own| files(own).contains(&path)) {
            continue;
        }
        match resolve_existing(path) {
            // Writing through a dangling link would create its target, which may be anywhere.
            path if path.is_symlink() => grants.ask(&file, Power::Path(path))?,
            path => grants.reach(&file, &path)?,
        }
    }
    let mut http = server::http(None, &variables)?;
    http.port = server::stand_alone_port(&variables)?;
    if !trust::is_loopback(&http.host) {
        committed("BETTER_MCP_HOST").map(|_| grants.ask(&file, Power::HttpHost(http.host.clone()))).transpose()?;
        committed("BETTER_MCP_TOKEN").map(|token| grants.ask(&file, Power::HttpToken(token.into()))).transpose()?;
    }
    Ok((locations, http))
}

/// It reads no config, so its `.env` can name the PostgreSQL database.
pub fn url(environment: &Environment, folder: &Path) -> Option<MemoryUrl> {
    Variables::new(environment, &[folder]).get(MEMORY_URL_VARIABLE)?;
    let text = format!("${{{MEMORY_URL_VARIABLE}}}");
    Some(MemoryUrl { text, env_folders: vec![folder.into()], base: folder.into(), is_named: false })
}

fn files(locations: &Locations) -> [&Path; 3] {
    [&locations.db, &locations.log, &locations.pid]
}
