//! `auth_confirm`, `auth_reject` and `auth_status`: what an agent can do with its own pending calls.

use base::budget::{fit_items, room_beside};
use base::error::clip;
use base::work::Work;
use base::{Error, Result};
use jiff::Timestamp;
use runtime::Call;
use runtime::approval::{self, AuthActor, StoredCall, Verdict};
use runtime::gate::{Blocked, Outcome, run_once_approved};
use runtime::reply::Output;
use runtime::schema::Object;
use runtime::tool::{Effect, Plain, Tool};
use runtime::whereabouts::IdRoute;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_SHOWN_CHARS: usize = 200;
const MAX_SHOWN_ITEMS: usize = 10;

/// Run a blocked call of yours, once any approval that it needs is given.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Confirm {
    confirmation_id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ConfirmResult {
    Ran { confirmed: bool, tool: String, result: Value },
    StillPending(Blocked),
}

impl Tool for Confirm {
    const NAME: &str = "auth_confirm";
    const EFFECT: Effect = Effect::Ungated;
    const DESTRUCTIVE: bool = true;
    const PERSONAL: bool = true;
    const ID_ROUTE: Option<IdRoute> = Some(("confirmationId", approval::worktree_of));
    const PLAIN: Plain<Self::Reply> = Some(ConfirmResult::plain);
    type Owner = AuthActor;
    type Reply = ConfirmResult;

    fn route(&self) -> Option<&str> {
        approval::project_of(&self.confirmation_id)
    }

    fn start(self, auth: &mut AuthActor, call: Call) -> Result<Work<ConfirmResult>> {
        let id = &self.confirmation_id;
        let question = auth.question(id, &call.agent)?.ok_or_else(|| approval::unknown(id))?;
        let shown = question.call.shown.clone();
        Ok(Work::future(async move {
            let rest = ConfirmResult::Ran { confirmed: true, tool: shown.tool.clone(), result: Value::Null };
            match run_once_approved(question, &call, room_beside(&rest, call.budget)).await? {
                Outcome::Ran(output) => Ok(ConfirmResult::Ran {
                    confirmed: true,
                    tool: shown.tool.clone(),
                    result: unwrapped(output, &call)?,
                }),
                Outcome::StillPending => Ok(ConfirmResult::StillPending(Blocked::pending(&shown, &call))),
                Outcome::Rejected => Err(Error::denied("The call was rejected, and nothing was done")
                    .hint("Do not send it again unless the user asks.")),
            }
        }))
    }
}

impl ConfirmResult {
    /// The stored call's own reply.
    fn plain(self) -> Result<Output> {
        match self {
            Self::Ran { result: Value::String(text), .. } => Ok(Output::plain(text, "")),
            Self::Ran { result, .. } => Output::json(&result),
            Self::StillPending(blocked) => Ok(blocked.plain()),
        }
    }
}

/// The result of the stored call, whose failure and notices become this call's.
fn unwrapped(output: Output, call: &Call) -> Result<Value> {
    if let Some(kind) = output.failure {
        return Err(Error::new(kind, output.body()));
    }
    let result = serde_json::from_str(output.body()).unwrap_or_else(|_| output.body().into());
    output.notices().for_each(|notice| call.notice(notice));
    Ok(result)
}

/// Drop a blocked call of yours.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reject {
    confirmation_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct RejectResult {
    rejected: bool,
    existed: bool,
}

impl Tool for Reject {
    const NAME: &str = "auth_reject";
    const EFFECT: Effect = Effect::Ungated;
    const PERSONAL: bool = true;
    const ID_ROUTE: Option<IdRoute> = Some(("confirmationId", approval::worktree_of));
    type Owner = AuthActor;
    type Reply = RejectResult;

    fn route(&self) -> Option<&str> {
        approval::project_of(&self.confirmation_id)
    }

    fn start(self, auth: &mut AuthActor, call: Call) -> Result<Work<RejectResult>> {
        let id = &self.confirmation_id;
        let existed = auth.question(id, &call.agent)?.is_some() && auth.decide(id, false).is_ok();
        auth.take(id);
        Ok(Work::done(RejectResult { rejected: true, existed }))
    }
}

/// List your calls that wait for confirmation.
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

#[derive(Serialize, JsonSchema)]
pub struct StatusResult {
    pending: Vec<AuthConfirmation>,
    count: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthConfirmation {
    id: String,
    tool: String,
    prompt: String,
    args: Object,
    #[schemars(with = "String")]
    created_at: Timestamp,
    /// Whether a person has approved it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    approved: bool,
}

impl Tool for Status {
    const NAME: &str = "auth_status";
    const EFFECT: Effect = Effect::Reads;
    const PERSONAL: bool = true;
    type Owner = AuthActor;
    type Reply = StatusResult;

    fn start(self, _: &mut AuthActor, call: Call) -> Result<Work<StatusResult>> {
        Ok(Work::future(async move {
            let all = approval::everywhere(&call.server).await?;
            let own = all.iter().filter(|(stored, _)| stored.agent.id == call.agent.id);
            let mut pending: Vec<_> = own.map(|(stored, verdict)| listed(stored, *verdict)).collect();
            let count = pending.len();
            let room = room_beside(&StatusResult { pending: Vec::new(), count, truncated: true }, call.budget);
            let truncated = fit_items(&mut pending, room);
            if truncated {
                call.notice("Only the oldest fit the reply; confirm or reject them to see the rest.");
            }
            Ok(StatusResult { pending, count, truncated })
        }))
    }
}

fn listed(StoredCall { shown, arguments, .. }: &StoredCall, verdict: Verdict) -> AuthConfirmation {
    AuthConfirmation {
        id: shown.id.clone(),
        tool: shown.tool.clone(),
        prompt: shown.prompt.clone(),
        args: shortened_fields(arguments),
        created_at: shown.created_at,
        approved: verdict == Verdict::Approved,
    }
}

fn shortened_fields(fields: &Object) -> Object {
    fields.iter().map(|(name, value)| (name.clone(), shortened(value))).collect()
}

fn shortened(value: &Value) -> Value {
    match value {
        Value::String(text) => clip(text, MAX_SHOWN_CHARS).into(),
        Value::Array(items) => {
            let rest = items.get(MAX_SHOWN_ITEMS).map(|_| format!("… {} more", items.len() - MAX_SHOWN_ITEMS).into());
            items.iter().take(MAX_SHOWN_ITEMS).map(shortened).chain(rest).collect()
        }
        Value::Object(fields) => shortened_fields(fields).into(),
        small => small.clone(),
    }
}
