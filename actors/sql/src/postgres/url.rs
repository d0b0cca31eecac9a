//! A PostgreSQL URL as people have it, with raw passwords and other programs' parameters. No error quotes it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::origin::Origin;
use base::trust::is_loopback;
use base::{Error, Result};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};

use super::search_path;
use super::tls::{Mode, TlsSettings};
use crate::url::Dialect;

/// The `sslrootcert` that names no file.
const SYSTEM_ROOTS: &str = "system";
const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Target {
    /// Who logs in, and to which database.
    pub config: Config,
    /// Tried in turn.
    pub hosts: Vec<Host>,
    pub tls: TlsSettings,
    pub connect_timeout: Duration,
    /// What goes first in the search path.
    pub schemas: Vec<String>,
    /// Whether `target_session_attrs` asks for a standby, or for a primary.
    pub wants_standby: Option<bool>,
    /// Whether huge rows are shortened as they arrive.
    pub clips_rows: bool,
}

#[derive(Clone)]
pub struct Host {
    /// What its certificate must name.
    pub name: String,
    /// Where to connect: `hostaddr`, else the name. One that starts with `/` is the folder of a Unix socket.
    pub address: String,
    pub port: u16,
}

/// What libpq's variables give, in one agent's environment, for parameters that the URL leaves out.
#[derive(Default, PartialEq)]
pub struct PgVariables {
    hosts: Option<String>,
    port: Option<String>,
    database: Option<String>,
    user: Option<String>,
    password: Option<String>,
    mode: Option<String>,
    root: Option<PathBuf>,
}

impl PgVariables {
    pub fn of(origin: &Origin) -> Self {
        let variable = |name| origin.variable(name).filter(|value| !value.is_empty()).map(String::from);
        let from_folder = |root: String| if root == SYSTEM_ROOTS { root.into() } else { origin.folder.join(root) };
        Self {
            hosts: variable("PGHOST"),
            port: variable("PGPORT"),
            database: variable("PGDATABASE"),
            user: variable("PGUSER"),
            password: variable("PGPASSWORD"),
            mode: variable("PGSSLMODE"),
            root: variable("PGSSLROOTCERT").map(from_folder),
        }
    }

    fn port(&self) -> Result<u16> {
        let port = self.port.as_deref().map_or(Ok(DEFAULT_PORT), str::parse);
        port.map_err(|_| Error::invalid("PGPORT must be one port number"))
    }
}

/// Parameters whose effect depends on others, and so waits until all are read.
#[derive(Default)]
struct Deferred {
    /// The strictest that is named.
    mode: Option<Mode>,
    addresses: Vec<String>,
    hosts: Vec<String>,
    port: Option<u16>,
    /// What JDBC makes of `ssl=true`, if no mode is named.
    implied_mode: Option<Mode>,
    skips_validation: bool,
}

impl Target {
    pub fn address(&self) -> String {
        let hosts: Vec<_> = self.hosts.iter().map(|host| format!("{}:{}", host.address, host.port)).collect();
        format!("{}/{}", hosts.join(","), self.config.get_dbname().unwrap_or_default())
    }
}

fn after_slashes(location: &str) -> String {
    location.strip_prefix("//").map_or_else(|| format!("/{}", location.trim_start_matches('/')), String::from)
}

/// Whether a host's address means this machine.
pub fn is_local(address: &str) -> bool {
    address.starts_with('/') || address == "0.0.0.0" || is_loopback(address)
}

/// Names the setting whose URL [`parse`] refused.
pub fn about(setting: &str, error: Error) -> Error {
    Error::new(error.kind, format!("{setting}: {error}"))
}

/// Takes what follows the scheme and its colon. Relative paths of certificates start at `base`.
pub fn parse(location: &str, dialect: Dialect, base: &Path, variables: &PgVariables) -> Result<Target> {
    let location = after_slashes(location);
    let (main, query) = split_query(&location)?;
    let (credentials, place) = main.rsplit_once('@').unwrap_or(("", main));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (hosts, database) = place.split_once('/').unwrap_or((place, ""));

    let mut target = Target {
        config: Config::new(),
        hosts: hosts.split(',').map(|host| host_and_port(host, variables)).collect::<Result<_>>()?,
        tls: TlsSettings::default(),
        connect_timeout: DEFAULT_CONNECT_TIMEOUT,
        schemas: Vec::new(),
        wants_standby: None,
        clips_rows: true,
    };
    // `transport` negotiates TLS itself, and is handed to the driver as a handshake that is always made.
    target.config.ssl_mode(SslMode::Require).ssl_negotiation(SslNegotiation::Direct).application_name("better-mcp");
    let mut deferred = Deferred::default();
    let parameters = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    for (name, value) in [("user", user), ("password", password), ("dbname", database)].into_iter().chain(parameters) {
        if !value.is_empty() {
            target.set(&name.to_ascii_lowercase(), value, dialect, base, &mut deferred)?;
        }
    }
    target.fill_login(variables);
    let implied_mode = deferred.implied_mode.map(|mode| if deferred.skips_validation { Mode::Require } else { mode });
    target.choose_tls(deferred.mode.or(implied_mode), variables)?;
    if target.hosts[0].name.is_empty() && deferred.hosts.is_empty() {
        deferred.hosts.extend(variables.hosts.iter().flat_map(|hosts| hosts.split(',')).map(String::from));
    }
    target.apply_host_parameters(&deferred.hosts, deferred.port, variables)?;
    target.assign_addresses(deferred.addresses)?;
    Ok(target)
}

/// A `?` or `@` may be part of a raw password: the query starts at `?name=`, and the host after the last `@`.
fn split_query(location: &str) -> Result<(&str, &str)> {
    let may_hold_at = |pair: &str| {
        ["user=", "username=", "password=", "application_name=", "options=", "sslrootcert=", "sslcert=", "sslkey="]
            .iter()
            .any(|name| pair.starts_with(name))
    };
    let has_stray_at = |query: &str| query.split('&').any(|pair| pair.contains('@') && !may_hold_at(pair));
    let is_query = |after: &str| {
        let is_named_by = |fits: fn(char) -> bool| after.trim_start_matches(|c| fits(c) || c == '_').starts_with('=');
        // Many a password has a `?Ab1=`, so such a name counts only where it cannot be in one.
        after.is_empty()
            || is_named_by(|c| c.is_ascii_lowercase())
            || (is_named_by(|c| c.is_ascii_alphanumeric()) && !has_stray_at(after))
    };
    let query_start = location.match_indices('?').map(|(at, _)| at).rfind(|at| is_query(&location[at + 1..]));
    let (main, query) = query_start.map_or((location, ""), |at| (&location[..at], &location[at + 1..]));
    // Else the start of a raw password that holds `?name=` would pass for the host, which errors show.
    if has_stray_at(query) {
        return Err(malformed("an `@` among its parameters"));
    }
    Ok((main, query))
}

impl Target {
    fn set(&mut self, name: &str, encoded: &str, dialect: Dialect, base: &Path, deferred: &mut Deferred) -> Result<()> {
        let value = decode(encoded);
        let path = || -> Option<PathBuf> { Some(base.join(&value)) };
        let bad_value = || malformed(&format!("a bad value for `{name}`"));
        match name {
            "user" | "username" => _ = self.config.user(value),
            "password" => _ = self.config.password(percent_decode_str(encoded).collect::<Vec<_>>()),
            "dbname" | "database" => _ = self.config.dbname(value),
            // Python and Java write a space as `+`.
            "options" => _ = self.config.options(value.replace("-c+", "-c ").replace("+-c", " -c")),
            "application_name" => _ = self.config.application_name(value),
            "host" => deferred.hosts.extend(value.split(',').map(String::from)),
            "unix_sock" => {
                let (folder, port) = value.rsplit_once("/.s.PGSQL.").ok_or_else(bad_value)?;
                (deferred.hosts, deferred.port) = (vec![folder.into()], Some(port.parse().map_err(|_| bad_value())?));
            }
            "hostaddr" => deferred.addresses = value.split(',').map(String::from).collect(),
            "port" => deferred.port = Some(value.parse().map_err(|_| bad_value())?),
            "connect_timeout" => match value.parse().map_err(|_| bad_value())? {
                0 => {}
                seconds => self.connect_timeout = Duration::from_secs(seconds),
            },
            "schema" => self.schemas = vec![value],
            "currentschema" | "schema_search_path" | "search_path" => self.schemas = search_path::names(&value),
            "targetservertype" if value != "any" => {
                self.wants_standby = Some(!matches!(&*value, "primary" | "master" | "preferPrimary"))
            }
            "target_session_attrs" if value != "any" => {
                self.wants_standby = Some(!matches!(&*value, "read-write" | "primary"))
            }
            "channel_binding" => {
                self.tls.binds_channel = value == "require";
                self.config.channel_binding(match &*value {
                    "require" => ChannelBinding::Require,
                    "disable" => ChannelBinding::Disable,
                    _ => ChannelBinding::Prefer,
                });
            }
            "ssl" if dialect == Dialect::Jdbc && value == "true" => deferred.implied_mode = Some(Mode::VerifyFull),
            "sslfactory" if value.ends_with(".NonValidatingFactory") => deferred.skips_validation = true,
            "sslfactory" if value.ends_with(".DefaultJavaSSLFactory") => deferred.mode = Some(Mode::VerifyFull),
            "sslfactory" if value.ends_with(".LibPQFactory") => {}
            "sslmode" | "ssl" => deferred.mode = deferred.mode.max(Some(Mode::named(&value).ok_or_else(bad_value)?)),
            "sslaccept" if value == "strict" => deferred.mode = Some(Mode::VerifyFull),
            "sslrootcert" if value == SYSTEM_ROOTS => self.tls.root = Some(value.into()),
            "sslrootcert" => self.tls.root = path(),
            "sslcert" => self.tls.certificate = path(),
            "sslkey" => self.tls.key = path(),
            "sslaccept" | "sslnegotiation" | "sslsni" | "sslcompression" | "ssl_min_protocol_version" => {}
            // Passing over a misspelt one would silently weaken the connection.
            _ if name.starts_with("ssl") => {
                return Err(Error::invalid("The URL has a TLS parameter that is not supported")
                    .hint("Use sslmode, sslrootcert, sslcert and sslkey."));
            }
            // The rest tune other programs: `pgbouncer`, `connection_limit`, `pool_timeout`, `supa`…
            _ => {}
        }
        Ok(())
    }

    fn fill_login(&mut self, variables: &PgVariables) {
        if let (None, Some(database)) = (self.config.get_dbname(), &variables.database) {
            self.config.dbname(database);
        }
        if let (None, Some(user)) = (self.config.get_user(), &variables.user) {
            self.config.user(user);
        }
        if let (None, Some(password)) = (self.config.get_password(), &variables.password) {
            self.config.password(password);
        }
    }

    fn choose_tls(&mut self, named: Option<Mode>, variables: &PgVariables) -> Result<()> {
        self.tls.mode = match (named, &variables.mode) {
            (None, Some(name)) => Mode::named(name).ok_or_else(|| Error::invalid("PGSSLMODE has a bad value"))?,
            _ => named.unwrap_or_default(),
        };
        // A variable may be there for other databases, so it neither overrules the URL nor fails a mode that needs no
        // root.
        let applies = |root: &&PathBuf| match *root == Path::new(SYSTEM_ROOTS) {
            true => named.is_none(),
            false => self.tls.mode >= Mode::VerifyCa || root.exists(),
        };
        let fallback = variables.root.as_ref().filter(applies).cloned();
        self.tls.root = self.tls.root.take().or(fallback);
        // Anyone can get a certificate from the system's roots, so only its name proves something.
        if self.tls.root.take_if(|root| root == Path::new(SYSTEM_ROOTS)).is_some() {
            self.tls.mode = Mode::VerifyFull;
        }
        Ok(())
    }

    /// Parameters overrule the hosts and ports before them. SQLAlchemy gives each `host` a port of its own.
    fn apply_host_parameters(&mut self, named: &[String], port: Option<u16>, variables: &PgVariables) -> Result<()> {
        self.hosts.iter_mut().for_each(|host| host.port = port.unwrap_or(host.port));
        let port = self.hosts[0].port;
        let host = |name: &String| match !name.starts_with('/') && name.matches(':').count() == 1 {
            true => host_and_port(name, variables),
            false => Ok(Host::new(name.clone(), port)),
        };
        if !named.is_empty() {
            self.hosts = named.iter().map(host).collect::<Result<_>>()?;
        }
        Ok(())
    }

    fn assign_addresses(&mut self, addresses: Vec<String>) -> Result<()> {
        if let [only] = &self.hosts[..] {
            self.hosts = vec![only.clone(); addresses.len().max(1)];
        } else if !addresses.is_empty() && addresses.len() != self.hosts.len() {
            return Err(malformed("not one `hostaddr` for each host"));
        }
        let mut addresses = addresses.into_iter();
        for Host { name, address, .. } in &mut self.hosts {
            let given = [addresses.next().unwrap_or_default(), name.clone()].into_iter().find(|it| !it.is_empty());
            *address = given.unwrap_or_else(|| "localhost".into());
            if name.is_empty() || name.starts_with('/') {
                name.clone_from(address);
            }
        }
        Ok(())
    }
}

impl Host {
    fn new(name: String, port: u16) -> Self {
        Self { name, address: String::new(), port }
    }
}

fn host_and_port(text: &str, variables: &PgVariables) -> Result<Host> {
    let (host, port) = text.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((text, ""));
    let port = if port.is_empty() { variables.port()? } else { port.parse().map_err(|_| malformed("a bad port"))? };
    Ok(Host::new(decode(host.trim_matches(['[', ']'])), port))
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn malformed(fault: &str) -> Error {
    Error::invalid(format!("The URL has {fault}"))
        .hint("Its form is postgres://user:password@host:5432/database; percent-encode symbols in the password.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_people_write_them() {
        for (location, password, address) in [
            ("u:p%40%23%25@h/d", "p@#%", "h:5432/d"),
            ("u:p@ss#w%rd/?:@h:1/d?pgbouncer=true&connection_limit=1", "p@ss#w%rd/?:", "h:1/d"),
            ("h/d?user=me@server&password=x", "x", "h:5432/d"),
            ("u:p?Q1=@h/d?ApplicationName=x", "p?Q1=", "h:5432/d"),
            ("u:x@/d?host=a:1&host=b:2", "x", "a:1,b:2/d"),
            ("u:x@[::1]:7,b/my%20db", "x", "::1:7,b:5432/my db"),
            ("u:x@/d?host=/run/postgresql&port=9", "x", "/run/postgresql:9/d"),
        ] {
            let target =
                parse(&format!("//{location}"), Dialect::Common, Path::new("/"), &PgVariables::default()).unwrap();
            assert_eq!((target.config.get_password().unwrap(), &*target.address()), (password.as_bytes(), address));
        }
    }

    #[test]
    fn any_raw_password_is_read_whole_or_refused_unshown() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["@", ":", "/", "?", "=", "&", "#", ",", "%", "[", "]", "?x=", "?X=", "é", " ", "zq", "907"];
        for _ in 0..20_000 {
            let password: String = (0..random.usize(1..8)).map(|_| random.choice(pieces).unwrap()).collect();
            let location = format!("//u:{password}@h:1/d{}", random.choice(["", "?sslmode=disable"]).unwrap());
            match parse(&location, Dialect::Common, Path::new("/"), &PgVariables::default()) {
                Ok(target) => {
                    let decoded: Vec<_> = percent_decode_str(&password).collect();
                    assert_eq!((target.config.get_password().unwrap(), &*target.address()), (&*decoded, "h:1/d"));
                }
                Err(error) => assert!(!error.message.contains("zq") && !error.message.contains("907"), "{location}"),
            }
            _ = parse(&password, Dialect::Common, Path::new("/"), &PgVariables::default());
        }
    }
}
