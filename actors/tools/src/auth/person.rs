//! What a person does with pending calls, from a terminal or the dashboard. MCP never reaches these.

use base::Result;
use base::budget::{fit_items, room_beside};
use base::work::Work;
use runtime::Call;
use runtime::agent::Audience;
use runtime::approval::{self, AuthActor, Verdict};
use runtime::confirmation::Confirmation;
use runtime::tool::{Effect, Tool};
use runtime::whereabouts::IdRoute;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List every agent's pending calls, with their previews.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

#[derive(Serialize, JsonSchema)]
pub struct Approvals {
    pending: Vec<Confirmation>,
    /// Whether newer ones were left out.
    truncated: bool,
}

impl Tool for List {
    const NAME: &str = "approvals_list";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Person;
    type Owner = AuthActor;
    type Reply = Approvals;

    fn start(self, _: &mut AuthActor, call: Call) -> Result<Work<Approvals>> {
        Ok(Work::future(async move {
            let all = approval::everywhere(&call.server).await?.into_iter();
            let mut pending: Vec<_> = all
                .map(|(stored, verdict)| Confirmation {
                    approved: verdict == Verdict::Approved,
                    ..(*stored.shown).clone()
                })
                .collect();
            let room = room_beside(&Approvals { pending: Vec::new(), truncated: false }, call.budget);
            let truncated = fit_items(&mut pending, room);
            Ok(Approvals { pending, truncated })
        }))
    }
}

/// Approve or reject a pending call.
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
    const ID_ROUTE: Option<IdRoute> = Some(("id", approval::worktree_of));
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
