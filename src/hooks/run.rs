//! One run of a hook, which never holds its client up for more than a second, unless it furnishes a new worktree.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use base::error::{Context, clip};
use base::os::lineage::Lineage;
use base::{Error, Result};
use runtime::reply::{Block, Output};
use serde_json::Value;
use tools::hooks::{Event, Ruling};

use super::adapter::{Adapter, Verdict};
use super::clients::ADAPTERS;
use super::notes::{Unchecked, note_arrival};
use super::payload::Payload;
use crate::config::Source;
use crate::daemon::control;
use crate::daemon::endpoint::Endpoint;
use crate::daemon::protocol::{HookCall, Purpose};
use crate::lifecycle::on_one_thread;

const PATIENCE_MILLISECONDS: u64 = 900;
/// How long a client's new worktree may take to be furnished.
pub const FURNISHING_SECONDS: u32 = 300;

/// The answer to a client's payload. It fails only if that is no payload at all.
pub fn answer(client: &str, payload: &[u8], source: Source) -> Result<Value> {
    let asked = std::env::var("BETTER_MCP_HOOK_MILLISECONDS").ok().and_then(|text| text.parse().ok());
    let deadline = Instant::now() + Duration::from_millis(asked.unwrap_or(PATIENCE_MILLISECONDS));
    let adapter = ADAPTERS.iter().find(|adapter| adapter.name == client);
    let adapter = adapter.ok_or_else(|| Error::invalid(format!("`{client}` has no hooks")))?;
    let payload = Payload::parse(payload).context("Standard input is no hook payload")?;
    let verdict = match adapter.event(&payload) {
        Some((event, carries_notices)) => {
            let more = if matches!(event, Event::Entered { .. }) { FURNISHING_SECONDS } else { 0 };
            verdict(adapter, &payload, event, carries_notices, source, deadline + Duration::from_secs(more.into()))?
        }
        None => Verdict::Nothing,
    };
    Ok((adapter.answer)(&payload, verdict))
}

fn verdict(
    adapter: &Adapter,
    payload: &Payload,
    event: Event,
    carries_notices: bool,
    mut source: Source,
    deadline: Instant,
) -> Result<Verdict> {
    source.folder.extend(adapter.project_variable.and_then(std::env::var_os));
    // Hooks in a user's own settings run in the home folder too.
    if source.root_is_accidental() {
        return Ok(Verdict::Nothing);
    }
    let mut endpoint = Endpoint::of(&source)?;
    endpoint.follow_running_server();
    let (state_dir, speaker) = (endpoint.folder.clone(), adapter.speaker(payload));
    let unchecked = Unchecked::of(&state_dir, &speaker);
    let subject = event.subject().map(|subject| format!("{} `{}`", payload.tool_name, clip(&subject, 150)));
    let (origin, lineage) = (source.agent_origin()?, Lineage::of_this_process());
    let call =
        HookCall { origin, client: adapter.name.into(), process: lineage.client, speaker, event, carries_notices };

    let reply = ask_until(deadline, endpoint, call).and_then(|output| Ok((output.decode::<Ruling>()?, output.blocks)));
    let mut texts = Vec::from_iter(carries_notices.then(|| unchecked.take()).flatten());
    match (reply, subject) {
        (Ok((Ruling { refusal }, blocks)), _) => {
            note_arrival(&state_dir, adapter.name);
            texts.extend(
                blocks
                    .into_iter()
                    .skip(1)
                    .filter_map(|block| if let Block::Text(text) = block { Some(text) } else { None }),
            );
            if let Some(refusal) = refusal {
                texts.insert(0, refusal);
                return Ok(Verdict::Refusal(signed(&texts)));
            }
        }
        (Err(error), Some(subject)) if unchecked.add(&subject, &error.message).is_err() && carries_notices => {
            texts.push(Unchecked::notice(&Unchecked::line(&subject, &error.message)));
        }
        (Err(_), _) => {}
    }
    Ok(if texts.is_empty() { Verdict::Nothing } else { Verdict::Notice(signed(&texts)) })
}

/// The model cannot tell otherwise whose tools the text names.
fn signed(texts: &[String]) -> String {
    format!("better-mcp: {}", texts.join("\n\n"))
}

/// Starting a server blocks, so another thread asks. It ends with this process, and the server goes on.
fn ask_until(deadline: Instant, endpoint: Endpoint, call: HookCall) -> Result<Output> {
    let (sender, answer) = mpsc::channel();
    let ask = async move {
        let reply = match call.event {
            // With no server, there is nothing to end.
            Event::End => control::ask(&endpoint.socket(), &Purpose::Hook(call))
                .await
                .and_then(|reply| reply.ok_or_else(Error::cancelled)),
            _ => control::ask_or_start(&endpoint, &Purpose::Hook(call)).await.map(|exchange| exchange.answer),
        };
        _ = sender.send(reply);
        Ok(())
    };
    std::thread::Builder::new().spawn(move || on_one_thread(ask))?;
    let reply = answer.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    reply.unwrap_or_else(|_| Err(Error::failed("The server did not answer in time")))
}
