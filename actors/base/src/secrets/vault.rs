//! The secret values that a server knows of, and keeping them up to date.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use parking_lot::Mutex;

use super::extract::Found;
use super::hard_links::HardLinks;
use super::mask::{Pattern, Secrets};
use super::on_disk::{SecretFiles, Witness};
use super::{files, judge};
use crate::origin::Origin;
use crate::repository::Heads;
use crate::settings::{Project, Workspace};
use crate::variables::Variables;
use crate::work::Work;

/// The pause between routine looks is this many times as long as a look.
const LOOKS_APART: u32 = 100;
/// A call waits for a look that takes no longer than this, and leaves a slower one to the background.
const UNNOTICED: Duration = Duration::from_millis(1);

/// What the latest look found.
#[derive(Default)]
pub struct Known {
    /// All secrets, for what programs print.
    pub in_output: Arc<Secrets>,
    /// The secrets that cannot be mistaken for other text. They are masked in every reply.
    pub everywhere: Secrets,
    /// The files that a link with a secret name leads to.
    pub linked: BTreeSet<PathBuf>,
}

/// A cache of what is on the disk and in the agents' environments.
#[derive(Default)]
pub struct Vault {
    known: ArcSwap<Known>,
    heads: Heads,
    hard_links: HardLinks,
    state: Mutex<State>,
    /// Locked for the length of a look, and with the time at which the last one began.
    on_disk: Mutex<(SecretFiles, Option<Instant>)>,
}

#[derive(Default)]
struct State {
    origins: Vec<Weak<Origin>>,
    /// From agents' variables. They outlast their agent, as its files and jobs do.
    given: Found,
    /// The settings, and the number of `given` secrets, that `known` was made from.
    basis: (Weak<Workspace>, usize),
    next_look: Option<Instant>,
    cost: Duration,
}

impl State {
    fn is_based_on(&self, workspace: &Arc<Workspace>) -> bool {
        self.basis.0.as_ptr() == Arc::as_ptr(workspace) && self.basis.1 == self.given.patterns.len()
    }

    fn meet(&mut self, origin: &Arc<Origin>) {
        if !self.origins.iter().any(|met| met.as_ptr() == Arc::as_ptr(origin)) {
            self.origins.retain(|met| met.strong_count() > 0);
            self.origins.push(Arc::downgrade(origin));
            Variables::new(&origin.environment, &[])
                .environment()
                .for_each(|(name, value)| self.given.add_variable(name, value));
        }
    }
}

impl Vault {
    /// What is committed. A file with a secret name is no secret once HEAD has it.
    pub fn heads(&self) -> &Heads {
        &self.heads
    }

    pub fn hard_links(&self) -> &HardLinks {
        &self.hard_links
    }

    pub fn known(&self) -> Arc<Known> {
        self.known.load_full()
    }

    /// The secrets for a call to start with. In a large workspace they may lack the very latest.
    pub async fn current(self: &Arc<Self>, workspace: &Arc<Workspace>, origin: &Arc<Origin>) -> Arc<Known> {
        let now = Instant::now();
        let (is_due, is_awaited) = {
            let mut state = self.state.lock();
            state.meet(origin);
            let is_outdated = !state.is_based_on(workspace);
            let is_due = state.next_look.is_none_or(|next| now >= next);
            if is_due {
                state.next_look = Some(now + state.cost * LOOKS_APART);
            }
            (is_due, is_outdated || (is_due && state.cost <= UNNOTICED))
        };
        let (vault, workspace) = (self.clone(), workspace.clone());
        if is_awaited {
            _ = Work::blocking(move || Ok(vault.look(&workspace, now, None))).await;
        } else if is_due {
            tokio::task::spawn_blocking(move || vault.look(&workspace, now, None));
        }
        self.known()
    }

    /// With everything that is on the disk now, and the password of the database that this agent would reach.
    pub fn fresh(
        self: &Arc<Self>,
        workspace: &Arc<Workspace>,
        project: &Arc<Project>,
        origin: &Arc<Origin>,
        witness: Option<Arc<dyn Witness>>,
    ) -> Work<Arc<Known>> {
        let (vault, workspace, project, origin) = (self.clone(), workspace.clone(), project.clone(), origin.clone());
        Work::blocking(move || {
            let variables = Variables::in_project(&workspace, &project, &origin);
            let url = variables.expand(&project.db.url).unwrap_or_default();
            vault.state.lock().given.add_logins("", &url);
            Ok(vault.look(&workspace, Instant::now(), witness.as_deref()))
        })
    }

    /// How long to pause between calls of [`Vault::fresh`], so that they take little of the time.
    pub fn pause(&self) -> Duration {
        self.state.lock().cost * LOOKS_APART
    }

    /// Looks at the disk, unless a look that began after `asked` has done so already.
    fn look(&self, workspace: &Arc<Workspace>, asked: Instant, witness: Option<&dyn Witness>) -> Arc<Known> {
        let (on_disk, last_begun) = &mut *self.on_disk.lock();
        if last_begun.is_some_and(|begun| begun > asked) && self.state.lock().is_based_on(workspace) {
            return self.known();
        }
        let begun = *last_begun.insert(Instant::now());
        let has_changed = on_disk.look(workspace, &self.heads, witness);
        let cost = begun.elapsed();
        let mut state = self.state.lock();
        // The first look reads every folder, and a busy machine slows any. Neither tells what the next will take.
        let is_first = state.basis.0.ptr_eq(&Weak::new());
        // Nor does a look with a witness, since a routine one has none.
        if is_first || witness.is_none() {
            state.cost = if is_first { cost / 10 } else { cost.min(state.cost * 2) };
        }
        state.next_look = Some(begun + state.cost * LOOKS_APART);
        if has_changed || !state.is_based_on(workspace) {
            let given = state.given.patterns.clone();
            drop(state);
            let basis = (Arc::downgrade(workspace), given.len());
            self.known.store(Arc::new(gather(on_disk, workspace, given)));
            self.state.lock().basis = basis;
        }
        self.known()
    }
}

/// `guarded` secrets are masked in every reply, and `unguarded` ones only in what programs print.
fn gather(on_disk: &SecretFiles, workspace: &Workspace, given: BTreeSet<Pattern>) -> Known {
    let (mut guarded, mut unguarded, mut linked) = (given, BTreeSet::new(), BTreeSet::new());
    for (path, reading) in on_disk.files() {
        let project = workspace.project_at(path);
        let is_named = files::is_named(workspace, project, path);
        linked.extend(reading.target.clone().filter(|_| is_named));
        // Whoever opens `.env` to the file tools still does not want it in every test's output.
        let kept = if is_named || files::may_hold_login(project, path) { &mut guarded } else { &mut unguarded };
        kept.extend(reading.secrets.iter().cloned());
    }
    let public: BTreeSet<_> = on_disk.files().flat_map(|(_, reading)| &reading.public).map(Pattern::secret).collect();
    for patterns in [&mut guarded, &mut unguarded] {
        patterns.retain(|pattern| !public.contains(pattern.secret()));
    }
    let mut own = Found::default();
    workspace.own_tokens().for_each(|token| own.add_value(token));
    guarded.append(&mut own.patterns);
    let everywhere = guarded.iter().filter(|pattern| judge::is_unmistakable(pattern.secret())).cloned().collect();
    unguarded.append(&mut guarded);
    Known { in_output: Arc::new(Secrets::new(unguarded)), everywhere: Secrets::new(everywhere), linked }
}
