//! What the tools that change files share: the preview for an approval, and the way to the one write function.

use base::Result;
use base::settings::Gate;
use base::work::Work;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Operation};
use runtime::Call;
use runtime::confirmation::PREVIEW_CHARS;
use runtime::entry::Entry;
use runtime::tool::{Effect, Intent, PATH_ARGUMENTS, Plain, Plan, Tool};
use runtime::whereabouts::IdRoute;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::actor::FsActor;
use super::overlap::notice_overlaps;
use super::recording::record;

/// The arguments of a tool that changes files; the type's doc comment is its description.
pub trait FileTool: Operation + Clone {
    const NAME: &str;
    const DESTRUCTIVE: bool = true;
    /// Whether what it looks at is the whole journal, which a shared server must first bring up to date.
    const NEEDS_BARRIER: bool = false;
    const PATH_ARGUMENTS: &[&str] = PATH_ARGUMENTS;
    const ID_ROUTE: Option<IdRoute> = None;
    const PLAIN: Plain<Self::Reply> = None;
    type Reply: Serialize + JsonSchema + Send + 'static;

    /// The paths as the caller gave them.
    fn target(&self) -> String;

    fn reply(self, call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Self::Reply;

    /// Whether this call changes nothing, and so is answered by [`FileTool::look`] with no approval.
    fn only_looks(&self) -> bool {
        false
    }

    /// A dry run, unless the tool says otherwise. It may block.
    fn look(self, call: &Call, access: &Access) -> Result<Self::Reply> {
        access.rehearse(&self).map(|draft| self.reply(call, access, &draft, None))
    }
}

pub fn entry<T: FileTool + DeserializeOwned + JsonSchema>() -> Entry {
    Entry::of::<Changing<T>>()
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct Changing<T>(T);

impl<T: FileTool + DeserializeOwned + JsonSchema> Tool for Changing<T> {
    const NAME: &str = T::NAME;
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const DESTRUCTIVE: bool = T::DESTRUCTIVE;
    const PATH_ARGUMENTS: &[&str] = T::PATH_ARGUMENTS;
    const ID_ROUTE: Option<IdRoute> = T::ID_ROUTE;
    const PLAIN: Plain<T::Reply> = T::PLAIN;
    type Owner = FsActor;
    type Reply = T::Reply;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<T::Reply>>> {
        Ok(if self.0.only_looks() { Work::done(Plan::Free) } else { plan(&self.0, actor.access(&call), call) })
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<T::Reply>> {
        let (tool, access) = (self.0, actor.access(&call));
        if !tool.only_looks() {
            return Ok(run(tool, access, call));
        }
        Ok(Work::future(async move {
            if T::NEEDS_BARRIER && call.workspace.shared {
                record(&call).await?;
            }
            Work::blocking(move || tool.look(&call, &access)).await
        }))
    }
}

/// For `Tool::plan`. Where nobody will look at a preview, it does not touch the disk.
pub fn plan<R: Send + 'static>(tool: &impl FileTool, access: Access, call: Call) -> Work<Plan<R>> {
    let target = tool.target();
    if !call.needs_approval(Gate::Files) {
        return Work::done(Plan::Gated(Intent { target, ..Intent::default() }));
    }
    let tool = tool.clone();
    Work::blocking(move || {
        let draft = access.rehearse(&tool)?;
        let preview = draft.preview(&access.door, PREVIEW_CHARS);
        Ok(Plan::Gated(Intent { target, preview, basis: draft.basis() }))
    })
}

pub fn run<T: FileTool>(tool: T, access: Access, call: Call) -> Work<T::Reply> {
    let (ticket, approval) = (call.take_ticket(), call.approval.clone());
    let approve = move |draft: &Draft| approval.check_basis(|| Ok(draft.basis()));
    access.change(tool, ticket, approve, move |tool, access, draft, id| {
        notice_overlaps(&call, access.overlaps_of(draft));
        access.notice_syntax_errors(draft);
        tool.reply(&call, access, draft, id)
    })
}
