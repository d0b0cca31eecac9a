//! What the tools that change files share: the preview for an approval, and the way to the one write function.

use base::settings::Gate;
use base::work::Work;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, Operation};
use runtime::Call;
use runtime::tool::{Intent, Plan, Tool};

pub trait FileTool: Tool + Operation + Clone {
    /// The paths as the caller gave them.
    fn target(&self) -> String;

    fn reply(self, call: &Call, access: &Access, draft: &Draft, id: Option<ChangeId>) -> Self::Reply;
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
        let preview = draft.preview(&access.door, call.workspace.reply_chars / 2);
        Ok(Plan::Gated(Intent { target, preview, basis: draft.basis() }))
    })
}

pub fn run<T: FileTool>(tool: T, access: Access, call: Call) -> Work<T::Reply> {
    let (ticket, approval) = (call.take_ticket(), call.approval.clone());
    let approve = move |draft: &Draft| approval.check_basis(|| Ok(draft.basis()));
    access.change(tool, ticket, approve, move |tool, access, draft, id| tool.reply(&call, access, draft, id))
}
