//! What a person does with pending calls, from a terminal or the dashboard. MCP never reaches these.

use base::work::Work;
use base::{Error, Result};
use jiff::Timestamp;
use runtime::Call;
use runtime::agent::Audience;
use runtime::approval::{self, AuthActor, Followed};
use runtime::course::Stage;
use runtime::tool::{Effect, Tool};
use runtime::whereabouts::IdRoute;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const BY_ID: Option<IdRoute> = Some(("id", approval::worktree_of));

/// List every agent's pending calls, and what has become of those that were lately approved.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Approvals {
    pub calls: Vec<ListedCall>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedCall {
    pub id: String,
    tool: String,
    pub prompt: String,
    project: String,
    #[serde(flatten)]
    pub stage: Stage,
    /// When it reached that stage.
    #[schemars(with = "String")]
    pub since: Timestamp,
    #[schemars(with = "String")]
    expires_at: Timestamp,
}

impl Tool for List {
    const NAME: &str = "approvals_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = AuthActor;
    type Reply = Approvals;

    fn start(self, _: &mut AuthActor, call: Call) -> Result<Work<Approvals>> {
        let listed = |Followed { shown, course }| {
            let (stage, since) = course.now();
            let [id, tool, prompt, project] =
                [&shown.id, &shown.tool, &shown.prompt, &shown.project].map(String::clone);
            ListedCall { id, tool, prompt, project, stage, since, expires_at: shown.expires_at }
        };
        Ok(Work::future(async move {
            Ok(Approvals { calls: approval::followed(&call.server).await?.into_iter().map(listed).collect() })
        }))
    }
}

/// All that a pending call would do.
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ApprovalPreview {
    pub preview: String,
}

impl Tool for Show {
    const NAME: &str = "approval_preview";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    const ID_ROUTE: Option<IdRoute> = BY_ID;
    type Owner = AuthActor;
    type Reply = ApprovalPreview;

    fn route(&self) -> Option<&str> {
        approval::project_of(&self.id)
    }

    fn start(self, auth: &mut AuthActor, _: Call) -> Result<Work<ApprovalPreview>> {
        let stored = auth.stored(&self.id).ok_or_else(|| Error::not_found("That call no longer waits."))?;
        Ok(Work::blocking(move || Ok(ApprovalPreview { preview: stored.preview.clone() })))
    }
}

/// Approve or reject a pending call. An approval can be withdrawn until the call runs.
#[derive(Deserialize, JsonSchema)]
pub struct Decide {
    id: String,
    approve: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Decided {
    id: String,
    approved: bool,
}

impl Tool for Decide {
    const NAME: &str = "approval_answer";
    const EFFECT: Effect = Effect::Ungated;
    const AUDIENCE: Audience = Audience::Person;
    const ID_ROUTE: Option<IdRoute> = BY_ID;
    type Owner = AuthActor;
    type Reply = Decided;

    fn route(&self) -> Option<&str> {
        approval::project_of(&self.id)
    }

    fn start(self, auth: &mut AuthActor, _: Call) -> Result<Work<Decided>> {
        auth.decide(&self.id, self.approve)?;
        Ok(Work::done(Decided { id: self.id, approved: self.approve }))
    }
}
