//! The tool table, and what each connection sees of it.

use std::sync::Arc;

use base::settings::{AuthMode, Project, Workspace};
use base::toolset::Toolset;
use base::trust::Power;
use base::{Error, Result};
use futures::future::BoxFuture;
use serde_json::{Value, json};

use crate::agent::{Audience, Caller};
use crate::entry::{Entry, ShortListing};
use crate::schema::{self, Object};
use crate::state::ServerState;
use crate::tool::Effect;

/// The tools that a server has.
pub struct Catalog {
    pub built_in: Vec<Arc<Entry>>,
    pub added: Box<dyn AddedTools>,
}

/// Tools that come and go while the server runs, as those of plugins do.
pub trait AddedTools: Send + Sync {
    fn list<'a>(&self, server: &'a ServerState, caller: &'a Caller) -> BoxFuture<'a, Vec<Arc<Entry>>>;

    fn find<'a>(&self, server: &'a ServerState, caller: &'a Caller, name: &'a str)
    -> BoxFuture<'a, Option<Arc<Entry>>>;

    /// Whether a tool of this name could be missing because `power` waits for trust.
    fn may_need(&self, name: &str, power: &Power) -> bool;
}

/// A tool as `tools/list` shows it.
pub struct Listing {
    pub entry: Arc<Entry>,
    pub arguments: Arc<Object>,
    pub read_only: bool,
}

impl Listing {
    /// As the short list has it, if at all.
    pub(crate) fn shortened(mut self) -> Option<Self> {
        let ShortListing::Without(unlisted) = self.entry.short_listing else { return None };
        if self.entry.toolset != Toolset::Plugins
            && let Some(Value::Object(properties)) = Arc::make_mut(&mut self.arguments).get_mut("properties")
        {
            properties.retain(|name, _| !unlisted.contains(&name.as_str()));
            properties.values_mut().filter_map(Value::as_object_mut).for_each(schema::shorten);
        }
        Some(self)
    }
}

/// Why a project does not serve a tool to a connection.
enum Absence {
    Toolset,
    Lacks(&'static str),
    ReadOnly,
}

fn absence(entry: &Entry, workspace: &Workspace, project: &Project, caller: &Caller) -> Option<Absence> {
    let flags = &caller.origin.flags;
    // A person sees the state of the whole server, whichever project the call lands in.
    if entry.audience != Audience::Person && !workspace.serves(project, entry.toolset, &caller.origin) {
        Some(Absence::Toolset)
    } else if let Some(need) = (entry.lacks)(workspace, project) {
        Some(Absence::Lacks(need))
    } else if flags.read_only && (entry.effect)(project, caller) != Effect::Reads {
        Some(Absence::ReadOnly)
    } else {
        None
    }
}

pub fn check_served(entry: &Entry, workspace: &Workspace, project: &Project, caller: &Caller) -> Result<()> {
    let Some(missing) = absence(entry, workspace, project, caller) else { return Ok(()) };
    let cause = match (missing, project.off_because.get(&entry.toolset)) {
        (Absence::Toolset, Some(reason)) => format!("the `{}` toolset is off: {reason}", entry.toolset.key()),
        (Absence::Toolset, None) if entry.toolset == Toolset::Auth => "auth.mode is `auto`".into(),
        (Absence::Toolset, None) => format!("the `{}` toolset is off (--tools, --read-only)", entry.toolset.key()),
        (Absence::Lacks(need), _) => format!("it needs {need}"),
        (Absence::ReadOnly, _) => "the server runs with --read-only".into(),
    };
    let error = Error::denied(format!("{} is not available in project `{}`: {cause}", entry.name, project.name));
    match workspace.projects.iter().find(|other| absence(entry, workspace, other, caller).is_none()) {
        Some(other) => Err(error.hint(format!("Project `{}` has it.", other.name))),
        None => Err(error),
    }
}

/// The tool as `caller` sees it, if any project serves it.
pub(crate) fn listing(entry: &Arc<Entry>, workspace: &Workspace, caller: &Caller) -> Option<Listing> {
    if entry.audience != Audience::Agents {
        return None;
    }
    let mut serving =
        workspace.projects.iter().filter(|project| absence(entry, workspace, project, caller).is_none()).peekable();
    serving.peek()?;
    let read_only = serving.all(|project| (entry.effect)(project, caller) == Effect::Reads);
    let gated = !read_only && matches!(entry.worst_effect, Effect::Gated(_));
    let common = [
        ("project", workspace.projects.len() > 1),
        ("agent", workspace.shared && entry.personal),
        ("confirmationToken", gated && workspace.auth.mode == AuthMode::Token),
    ];
    let mut arguments = entry.signature.arguments.clone();
    for (name, _) in common.into_iter().filter(|(_, listed)| *listed) {
        let properties = Arc::make_mut(&mut arguments).entry("properties").or_insert_with(|| json!({}));
        if let Some(properties) = properties.as_object_mut() {
            properties.entry(name).or_insert_with(|| json!({"type": "string"}));
        }
    }
    Some(Listing { entry: entry.clone(), arguments, read_only })
}
