//! The worktrees that a server serves. Each is opened by its first call, and closed when it is gone.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base::home::resolve_existing;
use base::origin::Origin;
use base::repository::{Linked, has_repository, is_linked_worktree, top_of};
use base::settings::{AuthMode, Workspace};
use base::work::Work;
use base::{Error, Result};

use crate::agent::Agent;
use crate::reload::LiveSettings;
use crate::served::{Served, Worktrees};
use crate::state::ServerState;

/// How often the open worktrees are looked for. No file event tells of every way in which a folder can go.
const LOOKS_APART: Duration = Duration::from_secs(2);

impl ServerState {
    /// From now on, the other worktrees of the workspace's repositories are served too, with settings from `load`.
    pub fn serve_worktrees(&self, load: impl Fn(&Path, &Workspace) -> Result<Workspace> + Send + Sync + 'static) {
        self.0.worktrees.load.get_or_init(|| Arc::new(load));
    }

    /// The top of this worktree.
    pub fn top(&self) -> &Path {
        &self.1.top
    }

    /// Whether this worktree has been removed, so that its actors stop for good.
    pub fn is_gone(&self) -> bool {
        self.1.is_retired()
    }

    /// The worktree that the server was started for.
    pub fn first(&self) -> Self {
        self.seen_from(self.0.worktrees.first.clone())
    }

    pub fn is_first(&self) -> bool {
        Arc::ptr_eq(&self.1, &self.0.worktrees.first)
    }

    pub(crate) fn served(&self) -> &Served {
        &self.1
    }

    fn seen_from(&self, worktree: Arc<Served>) -> Self {
        Self(self.0.clone(), worktree)
    }

    /// The first, and those that have been used. It touches no file.
    pub fn open_worktrees(&self) -> Vec<Self> {
        let others = self.0.worktrees.others.read();
        [self.first()].into_iter().chain(others.values().map(|served| self.seen_from(served.clone()))).collect()
    }

    /// The worktree with this top if it is open. It touches no file.
    pub fn opened(&self, top: &Path) -> Option<Self> {
        let Worktrees { first, others, .. } = &self.0.worktrees;
        let served = if top == first.top { Some(first.clone()) } else { others.read().get(top).cloned() };
        served.map(|served| self.seen_from(served))
    }

    /// Whether calls wait for a person in any of the open worktrees.
    pub fn is_interactive(&self) -> bool {
        self.open_worktrees().iter().any(|worktree| worktree.workspace().auth.mode == AuthMode::Interactive)
    }

    /// The present agents that work in the worktree with this top.
    pub fn agents_in(&self, top: &Path) -> Vec<Arc<Agent>> {
        let top = self.serving_top(top);
        self.agents().into_iter().filter(|agent| agent.activity.lock().worktree == top).collect()
    }

    /// Those of [`Self::agents_in`] this worktree that are connected or active, and so may go on at any moment.
    pub fn agents_at_work(&self) -> Vec<Arc<Agent>> {
        let is_active = |agent: &Agent| self.1.activity.as_ref().is_some_and(|activity| activity.is_active(&agent.id));
        self.agents_in(self.top())
            .into_iter()
            .filter(|agent| self.0.roster.is_held(agent) || is_active(agent))
            .collect()
    }

    /// Whether a job or a commit runs in this worktree.
    pub async fn is_busy(&self) -> bool {
        self.supervisor().is_any_busy(Some(self.top())).await
    }

    /// Whether another server works in this worktree, whose agents are not known here. It blocks.
    pub fn is_served_elsewhere(&self) -> bool {
        self.1.rivals.as_ref().is_some_and(|rivals| rivals.is_served_elsewhere())
    }

    /// The worktree with this top, with its settings up to date.
    pub async fn worktree(&self, top: &Path) -> Result<Self> {
        let first = self.first();
        first.settings().reload_if_config_changed().await;
        let worktree = match self.opened(top).filter(|open| open.is_first() || open.1.is_in_place()) {
            Some(open) => open,
            None if self.serving_top(top) == first.top() => first,
            // The future is large, and seldom needed.
            None => Box::pin(self.open(top)).await?,
        };
        if !worktree.is_first() {
            worktree.follow_settings().await;
        }
        Ok(worktree)
    }

    /// A linked worktree's settings depend on the main checkout's.
    async fn follow_settings(&self) {
        let first = Arc::downgrade(&self.first().workspace());
        if self.1.based_on.lock().ptr_eq(&first) {
            return self.settings().reload_if_config_changed().await;
        }
        self.settings().reload().await;
        *self.1.based_on.lock() = first;
    }

    async fn open(&self, top: &Path) -> Result<Self> {
        let worktrees = &self.0.worktrees;
        let _turn = worktrees.turn.lock().await;
        self.close_missing().await;
        if let Some(open) = self.opened(top) {
            return Ok(open);
        }
        let Some(load) = worktrees.load.get().cloned().filter(|_| has_repository(top)) else {
            return Err(Error::not_found(format!("The worktree {} is gone", top.display())));
        };
        let (first, path) = (worktrees.first.settings.clone(), top.to_owned());
        let (based_on, read_from) = (first.in_force(), SystemTime::now());
        let load = move || load(&path, &first.in_force());
        let (workspace, load) = Work::blocking(move || Ok((load()?, load))).await?;
        if workspace.auth.mode != based_on.auth.mode {
            self.announce_tools_changed();
        }
        let settings = LiveSettings::new(workspace, self.0.tools_changed.clone());
        settings.reload_with(read_from, load);
        let served = Served::new(settings, Arc::default(), Some(top.into()));
        *served.based_on.lock() = Arc::downgrade(&based_on);
        worktrees.others.write().insert(top.into(), served.clone());
        tokio::spawn(self.seen_from(served.clone()).close_when_missing());
        Ok(self.seen_from(served))
    }

    async fn close_when_missing(self) {
        while !self.is_gone() {
            tokio::time::sleep(LOOKS_APART).await;
            if !self.1.is_in_place() {
                self.close_removed().await;
            }
        }
    }

    /// Closes the worktrees that are no longer on the disk.
    pub async fn close_removed(&self) {
        let server = self.clone();
        // It goes on if the call that asked is cancelled.
        _ = tokio::spawn(async move {
            let _turn = server.0.worktrees.turn.lock().await;
            server.close_missing().await;
        })
        .await;
    }

    async fn close_missing(&self) {
        let others = &self.0.worktrees.others;
        let missing: Vec<_> = others.write().extract_if(.., |_, served| !served.is_in_place()).collect();
        for (_, served) in missing {
            served.retire();
            self.supervisor().retire(&served).await;
        }
    }

    /// The top of the worktree that a connection was started in.
    pub fn top_for(&self, origin: &Origin) -> PathBuf {
        let first = &self.0.worktrees.first;
        // One that is gone stays the answer, or its agent would go on in the main checkout unawares.
        let is_served = |top: &&Path| {
            let is_ours =
                |Linked { main, .. }| self.has_repository_of(&main) || main.starts_with(&self.first().workspace().root);
            self.opened(top).is_some() || Linked::at(top).is_none_or(is_ours)
        };
        let named = origin.worktree.as_deref().filter(|_| self.0.worktrees.load.get().is_some()).filter(is_served);
        named.map_or_else(|| first.top.clone(), |top| self.serving_top(top))
    }

    /// The top of the worktree that holds an absolute path, if that is one of a repository of the workspace.
    pub fn top_holding(&self, path: &Path) -> Option<PathBuf> {
        self.0.worktrees.load.get()?;
        if !path.components().any(|part| part == Component::ParentDir) && top_of(path) == Some(self.top()) {
            return Some(self.top().into());
        }
        let is_ours = |top: &&Path| {
            let is_of_repository =
                || self.has_repository_of(&Linked::at(top).map_or_else(|| top.into(), |linked| linked.main));
            has_repository(top) && (self.opened(top).is_some() || is_of_repository())
        };
        resolve_existing(path).ancestors().find(is_ours).map(|top| self.serving_top(top))
    }

    /// Whether the workspace or one of its projects lies in the repository whose main checkout is `main`.
    fn has_repository_of(&self, main: &Path) -> bool {
        let workspace = self.first().workspace();
        match &workspace.linked {
            Some(linked) => linked.main == main,
            None => {
                workspace.roots().any(|root| root.starts_with(main) && (root == main || top_of(root) == Some(main)))
            }
        }
    }

    /// `top`, unless the first workspace serves that working tree itself, as it does each one that it lists.
    fn serving_top(&self, top: &Path) -> PathBuf {
        let first = self.first();
        let is_part_of_first = || {
            let workspace = first.workspace();
            match has_repository(top) && !is_linked_worktree(top) {
                true => workspace.linked.is_none(),
                false => workspace.roots().any(|root| root.starts_with(top)),
            }
        };
        if self.opened(top).is_none() && is_part_of_first() { first.top().into() } else { top.into() }
    }
}
