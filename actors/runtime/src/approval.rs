//! The actor that keeps a project's calls until they are approved, rejected or expired.

use std::path::PathBuf;
use std::sync::Arc;

use base::error::clip;
use base::origin::Origin;
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, ErrorKind, Result};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::agent::{Agent, Audience};
use crate::audit::{AuditLog, Decision, Subject};
use crate::confirmation::{Confirmation, Prompt};
use crate::course::{Course, Stage};
use crate::owner::{Owner, Scope, Setup};
use crate::schema::Object;
use crate::state::ServerState;
use crate::supervisor::Handle;

const MAX_PER_AGENT: usize = 100;
const MAX_PER_PROJECT: usize = 1000;
const MAX_STORED_CHARS: usize = 128 << 20;
/// How many approved calls are remembered after their end, and for how long.
const ENDED_KEPT: usize = 50;
const ENDED_KEPT_FOR: SignedDuration = SignedDuration::from_mins(10);

/// All that is needed to run a call later as it was sent.
pub struct StoredCall {
    pub shown: Arc<Confirmation>,
    /// All of the preview, of which `shown` may have only the start.
    pub preview: String,
    pub(crate) course: Course,
    pub arguments: Object,
    pub size: usize,
    pub target: String,
    pub basis: String,
    pub agent: Arc<Agent>,
    pub origin: Arc<Origin>,
    /// The top of the worktree that it runs in.
    pub(crate) worktree: PathBuf,
    /// That of the one in which its client's own tools worked.
    pub(crate) client_in: PathBuf,
    pub audience: Audience,
    pub needs_person: bool,
    pub expires: Instant,
    pub(crate) log: Arc<AuditLog>,
}

impl StoredCall {
    pub(crate) fn audit(&self, decision: Decision) {
        let Confirmation { id, tool, project, worktree, agent, .. } = &*self.shown;
        let worktree = worktree.as_deref();
        self.log.record(&Subject { agent, project, worktree, tool, target: &self.target, id: Some(id) }, decision);
        self.course.reach(match decision {
            Decision::Approved => Stage::Approved,
            Decision::Void => Stage::Void,
            Decision::Rejected => Stage::Rejected,
            Decision::Expired => Stage::Expired,
            Decision::Cancelled => Stage::Cancelled,
            Decision::Allowed | Decision::Blocked | Decision::Pending | Decision::Confirmed => return,
        });
    }

    /// The error for a call whose subject has changed since its preview.
    pub(crate) fn void(&self) -> Error {
        self.audit(Decision::Void);
        Error::conflict(format!("`{}` changed after the preview, so the approval is void", clip(&self.target, 200)))
            .hint("Nothing was done; look at it again, and send the call again.")
    }

    fn is_same_as(&self, other: &Self) -> bool {
        (&self.agent.id, &self.shown.tool, &self.target, &self.basis, &self.arguments)
            == (&other.agent.id, &other.shown.tool, &other.target, &other.basis, &other.arguments)
    }
}

/// What a call brings toward its approval.
#[derive(Clone, Default)]
pub struct Approval {
    /// Its `confirmationToken`.
    pub(crate) token: Option<String>,
    /// Set when the client can ask its user.
    pub prompt: Option<Prompt>,
    /// Set when this is the run of a stored call.
    pub(crate) approved: Option<Arc<StoredCall>>,
}

impl Approval {
    /// For a tool that looks again once it holds its lock: what it then finds must still be what was approved.
    pub fn check_basis(&self, basis: impl FnOnce() -> Result<String>) -> Result<()> {
        match &self.approved {
            Some(approved) if approved.basis != basis()? => Err(approved.void()),
            _ => Ok(()),
        }
    }

    /// For a tool whose reply is no error though its work has failed, as that of a command. Whoever approved it is told.
    pub fn note_failure(&self, reason: impl FnOnce() -> String) {
        self.approved.as_ref().inspect(|approved| approved.course.reach(Stage::Failed(reason())));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Open,
    Approved,
    /// Kept until its agent has been told.
    Rejected,
}

struct Pending {
    call: Arc<StoredCall>,
    verdict: watch::Sender<Verdict>,
    expiry: tokio::task::AbortHandle,
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.expiry.abort();
    }
}

/// A stored call, for whoever waits for its verdict.
pub struct Question {
    pub call: Arc<StoredCall>,
    /// Closes when the call stops being pending.
    pub(crate) verdict: watch::Receiver<Verdict>,
}

impl Pending {
    fn question(&self) -> Question {
        Question { call: self.call.clone(), verdict: self.verdict.subscribe() }
    }
}

/// A restart loses what was pending, so nothing runs on an approval that cannot be shown.
pub struct AuthActor {
    server: ServerState,
    myself: Handle<Self>,
    pending: Vec<Pending>,
    /// The calls that a person has approved, oldest first, also for a while after their end.
    approved: Vec<Followed>,
}

/// A call as a person follows it.
#[derive(Clone)]
pub struct Followed {
    pub shown: Arc<Confirmation>,
    pub course: Course,
}

impl From<&StoredCall> for Followed {
    fn from(call: &StoredCall) -> Self {
        Self { shown: call.shown.clone(), course: call.course.clone() }
    }
}

impl Owner for AuthActor {
    const NAME: &str = "auth";
    const TOOLSET: Toolset = Toolset::Auth;
    const SCOPE: Scope = Scope::Project;

    fn new(Setup { server, myself, .. }: Setup<Self>) -> Self {
        Self { server, myself, pending: Vec::new(), approved: Vec::new() }
    }
}

pub(crate) fn new_id(project: &str) -> String {
    format!("{project}:{}", &uuid::Uuid::new_v4().simple().to_string()[..12])
}

pub fn project_of(id: &str) -> Option<&str> {
    Some(id.trim().rsplit_once(':')?.0)
}

pub fn unknown(id: &str) -> Error {
    Error::not_found(format!("No call is pending as `{}`: the id is unknown, already used or expired", clip(id, 100)))
        .hint("Nothing was run; send the call again for a new id (auth.confirmTimeout).")
}

/// The top of the worktree in which the call with this id is pending.
pub fn worktree_of(server: ServerState, id: String) -> Work<Option<PathBuf>> {
    Work::future(async move {
        for actor in AuthActor::started(&server) {
            let id = id.clone();
            if let Some(top) = actor.ask(move |auth| auth.position(&id).map(|_| auth.server.top().into())).await? {
                return Ok(Some(top));
            }
        }
        Ok(None)
    })
}

/// The open and the approved calls of every project, oldest first.
pub async fn everywhere(server: &ServerState) -> Result<Vec<(Arc<StoredCall>, Verdict)>> {
    let mut all = Vec::new();
    for actor in AuthActor::started(server) {
        let listed = |pending: &Pending| (pending.call.clone(), *pending.verdict.borrow());
        all.extend(actor.ask(move |auth| auth.pending.iter().map(listed).collect::<Vec<_>>()).await?);
    }
    all.retain(|(_, verdict)| *verdict != Verdict::Rejected);
    all.sort_by_key(|(call, _)| call.shown.created_at);
    Ok(all)
}

/// The open calls of every project and those that a person has lately approved, oldest first.
pub async fn followed(server: &ServerState) -> Result<Vec<Followed>> {
    let mut all = Vec::new();
    for actor in AuthActor::started(server) {
        all.extend(actor.ask(AuthActor::followed).await?);
    }
    all.sort_by_key(|call| call.shown.created_at);
    Ok(all)
}

impl AuthActor {
    fn followed(&mut self) -> Vec<Followed> {
        self.forget_ended();
        let open = self.pending.iter().filter(|pending| *pending.verdict.borrow() == Verdict::Open);
        open.map(|pending| Followed::from(&*pending.call)).chain(self.approved.iter().cloned()).collect()
    }

    fn forget_ended(&mut self) {
        let mut excess = self.approved.len().saturating_sub(ENDED_KEPT);
        self.approved.retain(|call| {
            let (stage, since) = call.course.now();
            let goes = stage.is_final() && (excess > 0 || Timestamp::now().duration_since(since) > ENDED_KEPT_FOR);
            excess = excess.saturating_sub(goes.into());
            !goes
        });
    }

    /// The pending call with this id.
    pub fn stored(&mut self, id: &str) -> Option<Arc<StoredCall>> {
        self.position(id).map(|at| self.pending[at].call.clone())
    }

    pub(crate) fn store(&mut self, call: StoredCall) -> Result<Question> {
        // A call that is sent again, as clients do after asking their user, takes up the question where it stands.
        let resumes = |pending: &&Pending| pending.verdict.receiver_count() == 0 && pending.call.is_same_as(&call);
        if let Some(earlier) = self.pending.iter().find(resumes).filter(|_| call.needs_person) {
            return Ok(earlier.question());
        }
        if !self.has_room_for(&call) {
            self.pending.retain(|pending| *pending.verdict.borrow() != Verdict::Rejected);
        }
        if !self.has_room_for(&call) {
            call.audit(Decision::Blocked);
            let limits = format!("{MAX_PER_AGENT} for an agent, {MAX_PER_PROJECT} or 128 MB for a project");
            return Err(Error::new(ErrorKind::Busy, format!("Too many calls are pending approval ({limits})"))
                .hint("auth_status lists yours; confirm or reject some first."));
        }
        call.audit(Decision::Pending);
        if call.needs_person {
            self.server.announce_confirmation(call.shown.clone());
        }
        let (myself, expires) = (self.myself.clone(), call.expires);
        let expiry = tokio::spawn(async move {
            tokio::time::sleep_until(expires).await;
            myself.tell(Self::expire);
        });
        let verdict = watch::Sender::new(Verdict::Open);
        Ok(self.pending.push_mut(Pending { call: Arc::new(call), verdict, expiry: expiry.abort_handle() }).question())
    }

    fn has_room_for(&self, call: &StoredCall) -> bool {
        let own = self.pending.iter().filter(|pending| pending.call.agent.id == call.agent.id).count();
        let size: usize = self.pending.iter().map(|pending| pending.call.size).sum();
        own < MAX_PER_AGENT && self.pending.len() < MAX_PER_PROJECT && size + call.size <= MAX_STORED_CHARS
    }

    fn expire(&mut self) {
        let now = Instant::now();
        for expired in self.pending.extract_if(.., |pending| pending.call.expires <= now) {
            if *expired.verdict.borrow() != Verdict::Rejected {
                expired.call.audit(Decision::Expired);
                expired.call.log.flush_in_background();
            }
        }
    }

    fn position(&mut self, id: &str) -> Option<usize> {
        self.expire();
        self.pending.iter().position(|pending| pending.call.shown.id == id.trim())
    }

    /// The call with this id, if there is one. Another agent's is an error.
    pub fn question(&mut self, id: &str, agent: &Agent) -> Result<Option<Question>> {
        let Some(pending) = self.position(id).map(|at| &self.pending[at]) else {
            return Ok(None);
        };
        if pending.call.agent.id != agent.id {
            return Err(Error::denied(format!("That call belongs to another agent, {}", pending.call.agent.name))
                .hint("Only the agent that made a call can confirm or reject it."));
        }
        Ok(Some(pending.question()))
    }

    /// Removes a call, and says what its verdict was. Only one taker ever gets it.
    pub fn take(&mut self, id: &str) -> Option<Verdict> {
        self.position(id).map(|at| *self.pending.remove(at).verdict.borrow())
    }

    /// A person's answer. A rejection is final; an approval can be taken back until the call runs.
    pub fn decide(&mut self, id: &str, approve: bool) -> Result<()> {
        let found = self.position(id).map(|at| &self.pending[at]);
        let pending = found.filter(|pending| *pending.verdict.borrow() != Verdict::Rejected).ok_or_else(|| {
            Error::not_found(format!("No call is pending as `{}`: it is unknown, answered or expired", clip(id, 100)))
        })?;
        pending.call.audit(if approve { Decision::Approved } else { Decision::Rejected });
        let earlier = pending.verdict.send_replace(if approve { Verdict::Approved } else { Verdict::Rejected });
        if approve && earlier == Verdict::Open {
            self.approved.push(Followed::from(&*pending.call));
            self.forget_ended();
        }
        Ok(())
    }
}
