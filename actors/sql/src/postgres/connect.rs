//! Logging in, and finding out what the role could do to the server.

use std::sync::Arc;

use arc_swap::ArcSwap;
use deadpool_postgres::ClientWrapper;
use futures::future::BoxFuture;
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Config, Error};

use super::definitions::Definitions;
use super::search_path;
use super::transport::Dial;
use super::url::Target;

/// Makes the procedure inside which a superuser's queries run; see `read`.
pub const INSTALL_CONFINEMENT: &str = include_str!("confinement.sql");

/// The search path is the role's own, and not one that another client has left on a pooler's backend.
const PROFILE: &str = "
    SELECT rolsuper, pg_is_in_recovery(), to_regrole('pg_read_all_data') IS NOT NULL,
        (SELECT reset_val FROM pg_settings WHERE name = 'search_path'), current_user::text,
        EXISTS (SELECT FROM pg_namespace WHERE nspname = current_user)
    FROM pg_roles WHERE rolname = session_user";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    Superuser,
    /// A superuser on a standby or before PostgreSQL 14, where the procedure cannot be made.
    UnconfinableSuperuser,
}

/// What the newest connection found.
#[derive(Default)]
pub struct Profile {
    pub role: Role,
    pub search_path: Option<String>,
}

/// What all connections to one URL share.
pub struct Server {
    pub target: Target,
    pub profile: ArcSwap<Profile>,
    pub definitions: ArcSwap<Definitions>,
}

/// How the pool makes a connection.
pub struct Connector(pub Arc<Server>);

impl deadpool_postgres::Connect for Connector {
    fn connect(&self, _: &Config) -> BoxFuture<'_, Result<(Client, JoinHandle<()>), Error>> {
        Box::pin(async {
            let login = self.0.log_in_anywhere(&self.0.target.config).await?;
            self.0.profile.store(Arc::new(login.profile));
            Ok((login.client, login.task))
        })
    }
}

struct Login {
    client: Client,
    task: JoinHandle<()>,
    standby: bool,
    profile: Profile,
}

impl Server {
    /// A connection that has this search path from its start. A pooler refuses that, or passes over it.
    pub async fn connect_with_path(&self, path: &str) -> Option<ClientWrapper> {
        let mut config = self.target.config.clone();
        let escaped: String = path.chars().flat_map(|c| ['\\', c]).collect();
        config.options(format!("{} -c search_path={escaped}", config.get_options().unwrap_or_default()));
        let login = self.log_in_anywhere(&config).await.ok()?;
        let connection = ClientWrapper::new(login.client, login.task);
        let in_force = connection.query_typed_one("SHOW search_path", &[]).await.ok()?;
        (in_force.try_get::<_, &str>(0).ok()? == path).then_some(connection)
    }

    /// A login runs a query, so it also reaches the server behind a pooler.
    pub async fn try_login(&self) -> Result<(), Error> {
        self.log_in_anywhere(&self.target.config).await.map(drop)
    }

    async fn log_in_anywhere(&self, config: &Config) -> Result<Login, Error> {
        let is_wanted = |login: &Login| self.target.wants_standby.is_none_or(|wanted| wanted == login.standby);
        first_suitable(&self.target, |dial| self.log_in(config, dial), is_wanted).await
    }

    async fn log_in(&self, config: &Config, dial: Dial) -> Result<Login, Error> {
        let (client, task) = open(config, dial).await?;
        let facts = client.query_typed_one(PROFILE, &[]).await?;
        let (superuser, standby, has_reader): (bool, bool, bool) =
            (facts.try_get(0)?, facts.try_get(1)?, facts.try_get(2)?);
        let role = if !superuser {
            Role::Plain
        } else if standby || !has_reader {
            Role::UnconfinableSuperuser
        } else {
            client.batch_execute(INSTALL_CONFINEMENT).await?;
            Role::Superuser
        };
        let (of_role, user, has_own_schema): (&str, &str, bool) =
            (facts.try_get(3)?, facts.try_get(4)?, facts.try_get(5)?);
        let needs_path = !self.target.schemas.is_empty() || (superuser && has_own_schema);
        let search_path = Some(search_path::joined(&self.target.schemas, of_role, user))
            .filter(|path| needs_path && !path.is_empty());
        Ok(Login { client, task, standby, profile: Profile { role, search_path } })
    }

    /// Asks the server to stop what `client` runs. A host that does not know the connection ignores it.
    pub async fn cancel(&self, client: &Client) {
        let token = client.cancel_token();
        let requests = Dial::each_host(&self.target).map(|dial| token.cancel_query_raw(tokio::io::empty(), dial));
        futures::future::join_all(requests).await;
    }
}

/// Tries the hosts in turn. What the last one gives is taken as it is.
pub async fn first_suitable<T, E, F: Future<Output = Result<T, E>>>(
    target: &Target,
    log_in: impl Fn(Dial) -> F,
    is_suitable: impl Fn(&T) -> bool,
) -> Result<T, E> {
    let mut hosts = Dial::each_host(target).peekable();
    loop {
        let outcome = log_in(hosts.next().expect("a URL has a host, and the last one ends the loop")).await;
        if hosts.peek().is_none() || outcome.as_ref().is_ok_and(&is_suitable) {
            return outcome;
        }
    }
}

/// A client that has logged in, and the task that carries its messages.
pub async fn open(config: &Config, dial: Dial) -> Result<(Client, JoinHandle<()>), Error> {
    let (client, connection) = config.connect_raw(tokio::io::empty(), dial).await?;
    let task = tokio::spawn(async {
        if let Err(error) = connection.await {
            tracing::debug!("A database connection ended: {error}");
        }
    });
    Ok((client, task))
}
