//! Puts a call that waits for approval to the person at the client.
//!
//! Before revision 2026-07-28 the server sends the question while the call waits. From then on the question is the
//! call's result, and the client sends the call again with the answer.

use std::mem::DropGuard;
use std::sync::{Arc, OnceLock};

use base::error::clip;
use jiff::Timestamp;
use rmcp::model::*;
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer};
use runtime::Server;
use runtime::agent::Caller;
use runtime::call::Request;
use runtime::confirmation::{Answer, Confirmation};
use serde::Deserialize;
use serde_json::json;

use super::result::tool_result;

/// Nobody reads a question this fast, so an earlier refusal is the client's own.
const LEAST_HUMAN_MILLISECONDS: i64 = 500;
const MAX_PREVIEW_CHARS: usize = 8000;
/// Names the form's one field, and the form among a result's requests.
const APPROVE: &str = "approve";

/// Every `tools/call` passes here. The arguments have been moved from `params` to `request`.
pub async fn call(
    server: &Server,
    caller: &Arc<Caller>,
    mut request: Request,
    params: CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> CallToolResponse {
    if shows_forms(context) && server.is_interactive() {
        if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
            return call_in_rounds(server, caller, request, &params, context).await;
        }
        let peer = context.peer.clone();
        request.approval.prompt = Some(Arc::new(move |pending| Box::pin(ask(peer.clone(), pending))));
    }
    tool_result(server.call(caller, request).await, context).into()
}

fn shows_forms(context: &RequestContext<RoleServer>) -> bool {
    context.client_capabilities().and_then(|client| client.elicitation).is_some_and(|modes| modes.supports_form())
}

/// The field is required and has no default, so a client that accepts every form by itself approves nothing.
fn question(pending: &Confirmation) -> ElicitRequest {
    let preview = clip(&pending.preview, MAX_PREVIEW_CHARS);
    let rest =
        if *preview == pending.preview { "" } else { "\n\nThis is only the start: `better-mcp approve` shows more." };
    let form = json!({
        "type": "object",
        "properties": {APPROVE: {"type": "boolean", "title": "Approve this call"}},
        "required": [APPROVE],
    });
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format!("{}\n\n{preview}{rest}", pending.prompt),
        requested_schema: serde_json::from_value(form).expect("the form is a valid schema"),
    })
}

fn meaning(result: &ElicitResult, asked_at: i64) -> Answer {
    let took_thought = Timestamp::now().as_millisecond().saturating_sub(asked_at) >= LEAST_HUMAN_MILLISECONDS;
    match (&result.action, result.content.as_ref().and_then(|content| content[APPROVE].as_bool())) {
        (ElicitationAction::Accept, Some(true)) => Answer::Approve,
        (ElicitationAction::Accept, Some(false)) => Answer::Reject,
        (ElicitationAction::Decline, _) if took_thought => Answer::Reject,
        _ => Answer::Nobody,
    }
}

async fn ask(peer: Peer<RoleServer>, pending: Arc<Confirmation>) -> Answer {
    let asked_at = Timestamp::now().as_millisecond();
    let request = ServerRequest::ElicitRequest(question(&pending));
    let Ok(sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Answer::Nobody;
    };
    // The call may stop waiting before the person answers.
    let close_on_drop = DropGuard::new(sent.id.clone(), |id| close_form(peer, id));
    let response = sent.await_response().await;
    DropGuard::dismiss(close_on_drop);
    match response {
        Ok(ClientResult::ElicitResult(result)) => meaning(&result, asked_at),
        _ => Answer::Nobody,
    }
}

fn close_form(peer: Peer<RoleServer>, id: RequestId) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await });
    }
}

async fn call_in_rounds(
    server: &Server,
    caller: &Arc<Caller>,
    mut request: Request,
    params: &CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> CallToolResponse {
    let (answered, unasked) = (brought_answer(params), Arc::new(OnceLock::new()));
    let to_ask = unasked.clone();
    request.approval.prompt = Some(Arc::new(move |pending| {
        // An answer counts only for the call, and the preview, that it was asked about.
        let answer = answered.as_ref().filter(|(id, _)| *id == pending.id).map(|(_, answer)| *answer);
        Box::pin(std::future::ready(answer.unwrap_or_else(|| {
            _ = to_ask.set(pending);
            Answer::Later
        })))
    }));
    let output = server.call(caller, request).await;
    match unasked.get().filter(|_| output.failure.is_none()) {
        Some(pending) => {
            let requests = [(APPROVE.into(), InputRequest::Elicitation(question(pending)))];
            let state = format!("{} {}", Timestamp::now().as_millisecond(), pending.id);
            InputRequiredResult::new(Some(requests.into()), Some(state)).into()
        }
        None => tool_result(output, context).into(),
    }
}

/// The id that the last round asked about, and the answer.
fn brought_answer(params: &CallToolRequestParams) -> Option<(String, Answer)> {
    let (asked_at, id) = params.request_state.as_ref()?.split_once(' ')?;
    let result = ElicitResult::deserialize(params.input_responses.as_ref()?.get(APPROVE)?).ok()?;
    Some((id.into(), meaning(&result, asked_at.parse().ok()?)))
}
