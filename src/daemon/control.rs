//! The client side of a server's socket.

use std::path::{Path, PathBuf};

use base::error::Context;
use base::origin::{Flags, Origin};
use base::os::{socket, user};
use base::{Error, Result, VERSION};
use runtime::agent::Audience;
use runtime::reply::Output;
use runtime::schema::Object;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::launch;
use super::protocol::{Answer, Hello, Purpose, SERVER_DIED};
use crate::mcp::lines::{self, Inlet, Line, Outlet};

pub use super::launch::detach;

/// A server may exit, idle or outdated, just as a client arrives.
pub(super) const ATTEMPTS: usize = 5;

/// An answer, and the connection that it came on.
pub struct Exchange<T> {
    pub answer: T,
    pub inlet: Inlet,
    pub outlet: Outlet,
}

/// Asks the endpoint's server, starting it if none runs.
pub async fn ask_or_start<T: DeserializeOwned>(endpoint: &Endpoint, purpose: &Purpose) -> Result<Exchange<T>> {
    for _ in 0..ATTEMPTS {
        if let Some(exchange) =
            exchange(launch::connect_or_start(endpoint, purpose)?, endpoint.source.named_config(), purpose).await?
        {
            return Ok(exchange);
        }
    }
    Err(Error::failed(format!("The server keeps ending; see {}", endpoint.locations.log.display())))
}

/// Asks the server at `socket`; `None` if there is none.
pub async fn ask<T: DeserializeOwned>(socket: &Path, purpose: &Purpose) -> Result<Option<T>> {
    let Ok(stream) = socket::connect(socket) else { return Ok(None) };
    Ok(exchange(stream, None, purpose).await?.map(|exchange| exchange.answer))
}

/// Calls a tool as the person at this terminal, and decodes its result.
pub async fn call_as_person<T: DeserializeOwned>(socket: &Path, tool: &str, arguments: Value) -> Result<T> {
    let arguments: Object = serde_json::from_value(arguments).context("The arguments are no object")?;
    let origin = Origin::of_this_process(Flags::default())?.at(std::env::current_dir()?);
    let purpose = Purpose::Call { origin, audience: Audience::Person, agent: None, tool: tool.into(), arguments };
    let output: Output = ask(socket, &purpose).await?.ok_or_else(|| Error::failed("The server has stopped"))?;
    output.decode()
}

/// `None` if the server left without acting.
async fn exchange<T: DeserializeOwned>(
    stream: socket::Stream,
    config_file: Option<PathBuf>,
    purpose: &Purpose,
) -> Result<Option<Exchange<T>>> {
    if let Some(owner) = socket::peer_user(&stream).filter(|uid| *uid != user::current()) {
        return Err(Error::denied(format!("The server in this BETTER_MCP_HOME is another Unix user's (uid {owner})"))
            .hint("Run as that user, or set BETTER_MCP_HOME to a folder of your own."));
    }
    let (mut inlet, outlet) = lines::of_socket(stream, usize::MAX);
    if outlet.send(&Hello { version: VERSION.into(), config_file, purpose }).await.is_err() {
        return Ok(None);
    }
    let Some(Line::Whole(line)) = inlet.next().await else {
        return match purpose {
            Purpose::Call { .. } => Err(Error::failed(SERVER_DIED)),
            _ => Ok(None),
        };
    };
    match serde_json::from_slice(&line).context("The server is of another version; `better-mcp restart` replaces it")? {
        Answer::Done(answer) => Ok(Some(Exchange { answer, inlet, outlet })),
        Answer::Failed(error) => Err(error),
        Answer::Retiring => {
            while inlet.next().await.is_some() {}
            Ok(None)
        }
    }
}
