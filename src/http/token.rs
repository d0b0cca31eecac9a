//! The bearer token and its file.

use std::io::Write;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use base::error::Context;
use base::home::{Home, create_private_dir};
use base::os::durable;
use base::{Error, Result};
use subtle::ConstantTimeEq;

const FILE: &str = "token";

/// The configured token, else the token file's, which is made on first use.
pub fn in_force(configured: Option<String>) -> Result<String> {
    if let Some(token) = configured {
        return Ok(token);
    }
    let home = Home::locate()?;
    let path = home.path().join(FILE);
    if !path.exists() {
        create_private_dir(home.path())?;
        create(&home).context(format_args!("Cannot write {}", path.display()))?;
    }
    read(&home)
}

fn create(home: &Home) -> std::io::Result<()> {
    // A temporary file has mode 0600. Of several first users one wins, and all read its token.
    let mut file = tempfile::NamedTempFile::new_in(home.path())?;
    writeln!(file, "{}", random_secret())?;
    durable::sync(file.as_file())?;
    _ = file.persist_noclobber(home.path().join(FILE));
    Ok(())
}

pub(super) fn read(home: &Home) -> Result<String> {
    let path = home.path().join(FILE);
    let token = std::fs::read_to_string(&path).context(format_args!("Cannot read {}", path.display()))?;
    if token.trim().is_empty() {
        let error = Error::invalid(format!("The token file {} is empty", path.display()));
        return Err(error.hint("Delete it to get a new token."));
    }
    Ok(token.trim().into())
}

pub fn random_secret() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

pub fn same_secret(given: &str, expected: &str) -> bool {
    !expected.is_empty() && given.as_bytes().ct_eq(expected.as_bytes()).into()
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
