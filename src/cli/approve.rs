//! `approve` and `reject`: a person's answer to a pending call, on any of the workspace's servers.

use std::io::IsTerminal;
use std::path::PathBuf;

use base::error::clip;
use base::{Error, ErrorKind, Result};
use clap::Args;
use runtime::course::Stage;
use serde::de::IgnoredAny;
use serde_json::json;
use tools::auth::{ApprovalPreview, Approvals};

use super::target::Target;
use super::terminal::{complain, printable, say};
use crate::daemon::control::call_as_person;
use crate::daemon::endpoint::Endpoint;
use crate::lifecycle::on_one_thread;

#[derive(Args)]
pub struct Answer {
    /// The call's confirmationId
    id: Option<String>,
    #[command(flatten)]
    target: Target,
}

impl Answer {
    pub fn run(self, approve: bool) -> Result<()> {
        // An agent's commands have no terminal, so it cannot approve its own call by running this.
        if approve && self.id.is_some() && !std::io::stdin().is_terminal() {
            return Err(Error::denied("Only a person can approve a call, so `better-mcp approve` needs a terminal")
                .hint("Ask the user to run it in one, or to use the dashboard."));
        }
        let servers = Endpoint::of(&self.target.source()?)?.running_servers();
        on_one_thread(async {
            match &self.id {
                Some(id) => answer(&servers, id, approve).await,
                None => list(&servers).await,
            }
        })
    }
}

async fn answer(servers: &[PathBuf], id: &str, approve: bool) -> Result<()> {
    let mut failure = None;
    for socket in servers {
        match call_as_person::<IgnoredAny>(socket, "approval_answer", json!({"id": id, "approve": approve})).await {
            Ok(_) => {
                say(format_args!("{} {id}", if approve { "Approved" } else { "Rejected" }));
                return Ok(());
            }
            Err(error) if error.kind == ErrorKind::NotFound => {}
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(|| {
        Error::not_found(format!("No call is pending as `{}`: it is unknown, answered or expired", clip(id, 100)))
            .hint("`better-mcp approve` lists the pending calls of the workspace that it is run in.")
    }))
}

async fn list(servers: &[PathBuf]) -> Result<()> {
    let mut pending = Vec::new();
    for socket in servers {
        match call_as_person::<Approvals>(socket, "approvals_list", json!({})).await {
            Ok(approvals) => pending.extend(approvals.calls.into_iter().map(|call| (socket, call))),
            Err(error) => complain(error),
        }
    }
    pending.retain(|(_, call)| matches!(call.stage, Stage::Open | Stage::Approved));
    pending.sort_by_key(|(_, call)| call.since);
    for (socket, call) in &pending {
        let state = if call.stage == Stage::Approved { " (approved; waits for its agent)" } else { "" };
        say(format_args!("{}{state}\n{}", printable(&call.id), printable(&call.prompt)));
        match call_as_person(socket, "approval_preview", json!({"id": call.id})).await {
            Ok(ApprovalPreview { preview }) => {
                preview.lines().for_each(|line| say(format_args!("    {}", printable(line))))
            }
            Err(error) => complain(error),
        }
        say("");
    }
    say(match pending.len() {
        0 => "No calls are pending.",
        _ => "Answer with `better-mcp approve ID` or `better-mcp reject ID`.",
    });
    Ok(())
}
