//! Plain connections to PostgreSQL, for the server's own data. No agent's SQL runs on them.

use std::path::Path;
use std::time::Duration;

use base::origin::Origin;
use base::{Error, Result};
use tokio_postgres::Client;

use super::connect::{first_suitable, open};
use super::failure::{cannot_connect, connect_timed_out};
use super::url::{self, PgVariables, Target};
use crate::url::DatabaseUrl;

/// Where a URL leads, and who logs in there.
pub struct Endpoint {
    target: Target,
    /// All that the target was made from.
    source: (String, PgVariables),
    /// The name of the setting that gave the URL, for messages.
    setting: &'static str,
}

impl Endpoint {
    /// Checks the URL and connects to nothing yet. Relative paths of certificates start at `base`.
    pub fn new(url: &str, setting: &'static str, base: &Path, origin: &Origin) -> Result<Self> {
        let Some(DatabaseUrl::Postgres(location, dialect)) = DatabaseUrl::recognise(url) else {
            return Err(Error::invalid(format!(
                "{setting} must be a PostgreSQL URL, such as postgres://user@host/name"
            )));
        };
        let variables = PgVariables::of(origin);
        let target = url::parse(location, dialect, base, &variables).map_err(|error| url::about(setting, error))?;
        Ok(Self { target: Target { clips_rows: false, ..target }, source: (url.into(), variables), setting })
    }

    pub async fn connect(&self) -> Result<Client> {
        let log_in = |dial| async {
            let log_in = async {
                let (client, _) = open(&self.target.config, dial).await?;
                let is_standby: bool = client.query_typed_one("SELECT pg_is_in_recovery()", &[]).await?.try_get(0)?;
                Ok((client, is_standby))
            };
            match tokio::time::timeout(self.timeout(), log_in).await {
                Ok(login) => login.map_err(|error| cannot_connect(&error, &self.address(), self.setting)),
                Err(_) => Err(connect_timed_out(&self.address(), self.setting)),
            }
        };
        first_suitable(&self.target, log_in, |(_, is_standby)| !is_standby).await.map(|(client, _)| client)
    }

    /// Hosts, ports and database.
    pub fn address(&self) -> String {
        self.target.address()
    }

    /// All that decides who receives the data: at a hosting service, the user or an option can pick the customer.
    pub fn recipient(&self) -> String {
        let config = &self.target.config;
        let names = self.target.hosts.iter().filter(|host| !host.name.is_empty() && host.name != host.address);
        let details = names.map(|host| &*host.name).chain(config.get_options()).chain(self.schema());
        let details: String = details.map(|detail| format!(" ({detail})")).collect();
        format!("{}@{}{details}", config.get_user().unwrap_or_default(), self.address())
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.target.hosts.iter().all(|host| url::is_local(&host.address))
    }

    /// The first that the URL names.
    pub fn schema(&self) -> Option<&str> {
        self.target.schemas.first().map(String::as_str)
    }

    /// The URL's `connect_timeout`.
    pub fn timeout(&self) -> Duration {
        self.target.connect_timeout
    }
}

impl PartialEq for Endpoint {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}
