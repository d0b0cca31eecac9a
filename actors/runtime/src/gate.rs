//! What happens to a gated call in each mode.

use std::sync::Arc;
use std::time::Duration;

use base::Result;
use base::budget::{fit_text, json_chars, room_beside};
use base::error::clip;
use base::settings::{AuthMode, Gate, Workspace};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::Call;
use crate::agent::{Arrival, Identity};
use crate::approval::{self, Approval, AuthActor, Question, StoredCall, Verdict};
use crate::audit::{Decision, Subject};
use crate::call::Request;
use crate::confirmation::{Answer, Confirmation};
use crate::course::{Course, Stage};
use crate::entry::Entry;
use crate::reply::Output;
use crate::schema::Object;
use crate::tool::{Effect, Intent};

/// Clients give up on a call at 60 seconds.
const PERSON_WAIT: Duration = Duration::from_secs(50);
const LONGEST_PENDING: Duration = Duration::from_hours(24 * 365);
/// How much of a preview goes to clients and plugins.
const MAX_SENT_CHARS: usize = 200_000;
const MAX_REASON_CHARS: usize = 2000;

/// The reply of a call that lacks approval.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Blocked {
    blocked: bool,
    allowed: bool,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirmation_id: Option<String>,
    tool: String,
    preview: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

/// How the wait for a stored call's approval ended.
pub enum Outcome {
    Ran(Output),
    Rejected,
    StillPending,
}

impl Blocked {
    fn new(tool: &str, preview: &str, reason: &str, id: Option<&str>, call: &Call) -> Self {
        let (reason, confirmation_id, tool) = (reason.into(), id.map(Into::into), tool.into());
        let mut reply = Self {
            blocked: true,
            allowed: false,
            reason,
            confirmation_id,
            tool,
            preview: String::new(),
            truncated: true,
        };
        reply.preview = fit_text(preview, room_beside(&reply, call.budget).min(call.budget / 2)).into();
        reply.truncated = reply.preview.len() < preview.len();
        if reply.truncated {
            call.notice("Only the start of the preview fits the reply (limits.replyChars); the call itself is whole.");
        }
        reply
    }

    pub fn pending(Confirmation { id, tool, preview, .. }: &Confirmation, call: &Call) -> Self {
        let reason = match call.workspace.auth.mode {
            AuthMode::Confirm => "Needs confirmation; nothing was done. auth_confirm runs it, auth_reject drops it.",
            _ => {
                "Waits for a person's approval; nothing was done. Ask the user to run `better-mcp approve` in a \
                 terminal or to use the dashboard, then call auth_confirm."
            }
        };
        Self::new(tool, preview, reason, Some(id), call)
    }

    pub fn plain(self) -> Output {
        let id = self.confirmation_id.map_or_default(|id| format!("\nconfirmationId: {id}"));
        Output::plain(format!("blocked: {}{id}\n\n{}", self.reason, self.preview), "")
    }

    fn output(self, call: &Call) -> Result<Output> {
        if call.compact { Ok(self.plain()) } else { Output::json(&self) }
    }
}

/// Whether a call of this tool may have to be kept for later, so that `gate` needs its arguments.
pub(crate) fn stores_calls(workspace: &Workspace, entry: &Entry) -> bool {
    matches!(workspace.auth.mode, AuthMode::Confirm | AuthMode::Interactive)
        && matches!(entry.worst_effect, Effect::Gated(_))
}

/// Lets a gated call go ahead (`None`), or gives the reply that it gets instead.
pub(crate) async fn gate(
    call: &Call,
    entry: &Entry,
    gate: Gate,
    intent: Intent,
    arguments: Option<Object>,
) -> Result<Option<Output>> {
    if let Some(approved) = &call.approval.approved {
        if approved.basis != intent.basis || approved.target != intent.target {
            return Err(approved.void());
        }
        approved.audit(Decision::Confirmed);
        return Ok(None);
    }
    let auth = &call.workspace.auth;
    let has_token = match (&call.approval.token, &auth.token) {
        (Some(given), Some(token)) => auth.mode == AuthMode::Token && given.as_bytes().ct_eq(token.as_bytes()).into(),
        _ => false,
    };
    let record = |decision| {
        let (agent, project) = (&*call.agent.name, &*call.project.name);
        let worktree = call.workspace.linked.as_ref().map(|linked| linked.top.to_string_lossy());
        let (tool, target) = (&entry.name, &intent.target);
        let subject = Subject { agent, project, worktree: worktree.as_deref(), tool, target, id: None };
        call.server.audit_log().record(&subject, decision);
    };
    if has_token || !call.needs_approval(gate) {
        record(Decision::Allowed);
        return Ok(None);
    }
    let Some(arguments) = arguments else {
        record(Decision::Blocked);
        let fault = if call.approval.token.is_some() { "is wrong" } else { "is missing" };
        let reason = format!("`confirmationToken` {fault}; nothing was done. Ask the user for the token (auth.token).");
        return Blocked::new(&entry.name, &intent.preview, &reason, None, call).output(call).map(Some);
    };

    let stored = stored_call(call, &entry.name, intent, arguments);
    let question = call.actor::<AuthActor>().ask(|auth| auth.store(stored)).await??;
    let shown = question.call.shown.clone();
    if auth.mode == AuthMode::Confirm {
        return Blocked::pending(&shown, call).output(call).map(Some);
    }
    let mut withdrawal = Withdrawal { call, stored: Some(question.call.clone()) };
    let outcome = run_once_approved(question, call, call.budget).await;
    withdrawal.stored = None;
    Ok(Some(match outcome? {
        Outcome::Ran(output) => output,
        Outcome::StillPending => Blocked::pending(&shown, call).output(call)?,
        Outcome::Rejected => {
            let reason = "The call was rejected; nothing was done. Do not send it again unless the user asks.";
            Blocked::new(&shown.tool, &shown.preview, reason, None, call).output(call)?
        }
    }))
}

fn stored_call(call: &Call, tool: &str, Intent { target, preview, basis }: Intent, arguments: Object) -> StoredCall {
    let (agent, project) = (call.agent.name.clone(), call.project.name.clone());
    let worktree = call.workspace.linked.as_ref().map(|linked| linked.top.display().to_string());
    let place = worktree.as_ref().map_or_else(|| project.clone(), |top| format!("{project} (worktree {top})"));
    let lifetime = call.workspace.auth.confirm_timeout.min(LONGEST_PENDING);
    let one_line = clip(&target, 200).split_whitespace().collect::<Vec<_>>().join(" ");
    let start = match preview.char_indices().nth(MAX_SENT_CHARS) {
        Some((end, _)) => format!("{}\n[{} more bytes are not shown]", &preview[..end], preview.len() - end),
        None => preview.clone(),
    };
    let created_at = Timestamp::now();
    StoredCall {
        size: json_chars(&arguments) + preview.len(),
        shown: Arc::new(Confirmation {
            id: approval::new_id(&project),
            prompt: format!("{agent} wants to run {tool} in {place}: {one_line}"),
            tool: tool.into(),
            project,
            worktree,
            agent,
            preview: start,
            created_at,
            expires_at: created_at + lifetime,
        }),
        preview,
        course: Course::default(),
        arguments,
        target,
        basis,
        agent: call.agent.clone(),
        origin: call.caller.origin.clone(),
        worktree: call.server.top().into(),
        client_in: call.whereabouts.client_in.clone(),
        audience: call.caller.audience,
        needs_person: call.workspace.auth.mode == AuthMode::Interactive,
        expires: Instant::now() + lifetime,
        log: call.server.audit_log().clone(),
    }
}

/// Takes back the question of a call that is cancelled before its agent has learnt the id.
struct Withdrawal<'a> {
    call: &'a Call,
    stored: Option<Arc<StoredCall>>,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let Some(stored) = self.stored.take() else { return };
        self.call.actor::<AuthActor>().tell(move |auth| {
            if auth.take(&stored.shown.id).is_some() {
                stored.audit(Decision::Cancelled);
                stored.log.flush_in_background();
            }
        });
    }
}

/// Waits for a person where one is needed, and then runs the stored call, at most once. Its reply keeps to `budget`.
pub async fn run_once_approved(
    Question { call: stored, mut verdict }: Question,
    call: &Call,
    budget: usize,
) -> Result<Outcome> {
    // A change of mode never lets an agent confirm what was, or now is, a person's to approve.
    let needs_person = stored.needs_person || call.workspace.auth.mode != AuthMode::Confirm;
    if needs_person && *verdict.borrow() == Verdict::Open {
        call.server.audit_log().flush();
        call.report_progress(format!("Waiting for approval: better-mcp approve {}", stored.shown.id));
        _ = tokio::time::timeout(PERSON_WAIT, wait_for_person(&stored.shown, &mut verdict, call)).await;
        if *verdict.borrow() == Verdict::Open && verdict.has_changed().is_ok() {
            return Ok(Outcome::StillPending);
        }
    }
    let id = stored.shown.id.clone();
    match call.actor::<AuthActor>().ask(move |auth| auth.take(&id)).await? {
        Some(Verdict::Approved) => run(stored, call, budget).await.map(Outcome::Ran),
        Some(Verdict::Open) if !needs_person => run(stored, call, budget).await.map(Outcome::Ran),
        Some(_) => Ok(Outcome::Rejected),
        None if *verdict.borrow() == Verdict::Rejected => Ok(Outcome::Rejected),
        None => Err(approval::unknown(&stored.shown.id)),
    }
}

async fn wait_for_person(shown: &Arc<Confirmation>, verdict: &mut watch::Receiver<Verdict>, call: &Call) {
    let at_client = async {
        let answer = match &call.approval.prompt {
            Some(prompt) => prompt(shown.clone()).await,
            None => Answer::Nobody,
        };
        match answer {
            Answer::Nobody => std::future::pending().await,
            Answer::Later => {}
            Answer::Approve | Answer::Reject => {
                let id = shown.id.clone();
                _ = call.actor::<AuthActor>().ask(move |auth| auth.decide(&id, answer == Answer::Approve)).await;
            }
        }
    };
    let elsewhere = async { drop(verdict.wait_for(|verdict| *verdict != Verdict::Open).await) };
    tokio::select! {
        () = at_client => {}
        () = elsewhere => {}
    }
}

/// Sends the call down the one call path again, so that it is planned anew and checked against its preview.
async fn run(stored: Arc<StoredCall>, call: &Call, budget: usize) -> Result<Output> {
    let course = stored.course.clone();
    course.reach(Stage::Running);
    // This future is dropped if the agent cancels its call.
    let _unless_finished = scopeguard::guard((), |()| course.reach(Stage::Cancelled));
    let identity = if call.agent.anonymous { Identity::Anonymous } else { Identity::Named(call.agent.name.clone()) };
    let (origin, audience, program) = (stored.origin.clone(), stored.audience, call.caller.program);
    let caller = call.server.connect(Arrival { origin, identity, audience, program, passing: true })?;
    let mut request = Request::new(&stored.shown.tool, stored.arguments.clone());
    request.arguments.insert("project".into(), stored.shown.project.clone().into());
    (request.cancel, request.progress) = (call.cancel.clone(), call.progress.clone());
    (request.budget, request.compact) = (Some(budget), call.compact);
    request.speaker.folder = Some(stored.client_in.clone());
    request.approval = Approval { approved: Some(stored), ..Approval::default() };
    let output = call.path.send(caller, request).await;
    course.reach(output.failure.map_or(Stage::Done, |_| Stage::Failed(clip(output.body(), MAX_REASON_CHARS).into())));
    Ok(output)
}
