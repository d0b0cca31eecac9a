//! The actors: one per subsystem and scope, started on first use and restarted with backoff after a panic.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use base::error::Context;
use base::work::Work;
use base::{Error, Result};
use parking_lot::RwLock;
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, ActorStatus, SupervisionEvent};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::oneshot;

use crate::served::Served;

const FIRST_BACKOFF: Duration = Duration::from_millis(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
/// An actor that lived this long starts its backoff anew.
const HEALTHY_AFTER: Duration = Duration::from_secs(10);

/// What the supervisor asks of the state of every actor.
pub(crate) trait Supervised: Any + Send {
    fn stop(&mut self) -> Work<()>;
    fn is_busy(&mut self) -> Work<bool>;
}

type State = Box<dyn Supervised>;
type MakeState = Box<dyn Fn(&Arc<Slot>) -> State + Send + Sync>;
type Job = Box<dyn FnOnce(&mut State) + Send>;

/// The address of an actor, valid across its restarts.
pub struct Handle<O>(Arc<Slot>, PhantomData<fn() -> O>);

impl<O> Clone for Handle<O> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<O: 'static> Handle<O> {
    /// Runs `job` in the actor and returns its answer. Only a panic in `job` itself fails it.
    pub async fn ask<R: Send + 'static>(&self, job: impl FnOnce(&mut O) -> R + Send + 'static) -> Result<R> {
        let (answer, answered) = oneshot::channel();
        self.tell(move |owner| _ = answer.send(job(owner)));
        answered.await.map_err(|_| self.0.failure())
    }

    /// Queues `job` without waiting; callable from any thread.
    pub fn tell(&self, job: impl FnOnce(&mut O) + Send + 'static) {
        self.0.deliver(Box::new(move |state| {
            if let Some(owner) = (&mut **state as &mut dyn Any).downcast_mut() {
                job(owner);
            }
        }));
    }
}

/// One place in the supervision tree. After a panic, a new actor takes it over.
struct Slot {
    name: &'static str,
    scope: OsString,
    /// The top of the worktree that it ends with.
    worktree: PathBuf,
    /// Its worktree is gone, so it takes no more jobs.
    is_retired: AtomicBool,
    supervisor: ActorRef<SupervisorMessage>,
    worker: ArcSwapOption<ActorRef<Message>>,
    restarts: AtomicU32,
    make_state: MakeState,
}

impl Slot {
    /// Why a job got no answer.
    fn failure(&self) -> Error {
        if self.is_retired.load(Ordering::SeqCst) {
            return Error::not_found(format!("The worktree {} is gone", self.worktree.display()));
        }
        Error::failed(format!("The {} actor hit an internal error on this call and was restarted", self.name))
            .hint("Other calls are not affected; the server's log has the details.")
    }

    async fn stop(self: &Arc<Self>) {
        if let Err(error) = self.ask(|state| state.stop()).await {
            tracing::warn!("The {} actor did not stop cleanly: {error}", self.name);
        }
    }

    async fn ask<R: Send + 'static>(self: &Arc<Self>, method: fn(&mut State) -> Work<R>) -> Result<R> {
        let (answer, answered) = oneshot::channel();
        self.deliver(Box::new(move |state| _ = answer.send(method(state))));
        answered.await.map_err(|_| self.failure())?.await
    }

    fn deliver(self: &Arc<Self>, job: Job) {
        let message = Message { job: Some(job), slot: self.clone() };
        if let Some(worker) = &*self.worker.load() {
            // A message that is refused or lost goes to the supervisor as it drops.
            _ = worker.cast(message);
        }
    }
}

/// A job on its way. Dropped unread, as in the mailbox of an actor that panicked, it waits for the next actor.
struct Message {
    job: Option<Job>,
    slot: Arc<Slot>,
}

impl Drop for Message {
    fn drop(&mut self) {
        if let Some(job) = self.job.take() {
            _ = self.slot.supervisor.cast(SupervisorMessage::Forward(self.slot.clone(), job));
        }
    }
}

/// The one ractor actor type: it runs each job on whatever state it was given.
struct Worker;

impl Actor for Worker {
    type Msg = Message;
    type State = State;
    type Arguments = Arc<Slot>;

    async fn pre_start(&self, _: ActorRef<Message>, slot: Arc<Slot>) -> Result<State, ActorProcessingErr> {
        Ok((slot.make_state)(&slot))
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        mut message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let Some(job) = message.job.take() {
            job(state);
        }
        Ok(())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ActorState {
    pub actor: &'static str,
    /// The project, checkout or workspace that it serves.
    pub scope: String,
    pub running: bool,
    pub restarts: u32,
}

pub(crate) struct Supervisor {
    actor: ActorRef<SupervisorMessage>,
    slots: RwLock<HashMap<TypeId, HashMap<OsString, Arc<Slot>>>>,
}

impl Supervisor {
    pub async fn start() -> Result<Self> {
        let (actor, _) = Actor::spawn(None, Restarter, ()).await.context("Cannot start the supervisor")?;
        Ok(Self { actor, slots: RwLock::default() })
    }

    pub fn find<O: 'static>(&self, scope: &OsStr) -> Option<Handle<O>> {
        Some(Handle(self.slots.read().get(&TypeId::of::<O>())?.get(scope)?.clone(), PhantomData))
    }

    /// Adds the actor of this type and scope, unless another call just has. `make` runs at its first message.
    pub fn add<O: Supervised>(
        &self,
        name: &'static str,
        scope: &OsStr,
        worktree: &Served,
        make: impl Fn(Handle<O>) -> O + Send + Sync + 'static,
    ) -> Handle<O> {
        let slot = Arc::new(Slot {
            name,
            scope: scope.into(),
            worktree: worktree.top.clone(),
            is_retired: AtomicBool::new(false),
            supervisor: self.actor.clone(),
            worker: ArcSwapOption::empty(),
            restarts: AtomicU32::new(0),
            make_state: Box::new(move |slot| Box::new(make(Handle(slot.clone(), PhantomData)))),
        });
        let mut slots = self.slots.write();
        if worktree.is_retired() {
            slot.is_retired.store(true, Ordering::SeqCst);
            return Handle(slot, PhantomData);
        }
        Handle(slots.entry(TypeId::of::<O>()).or_default().entry(scope.into()).or_insert(slot).clone(), PhantomData)
    }

    pub fn started<O: 'static>(&self) -> Vec<Handle<O>> {
        let slots = self.slots.read();
        let mut slots: Vec<_> = slots.get(&TypeId::of::<O>()).into_iter().flatten().collect();
        slots.sort_by_key(|(scope, _)| *scope);
        slots.into_iter().map(|(_, slot)| Handle(slot.clone(), PhantomData)).collect()
    }

    pub fn states(&self) -> Vec<ActorState> {
        let state = |slot: Arc<Slot>| ActorState {
            actor: slot.name,
            scope: slot.scope.to_string_lossy().into_owned(),
            running: slot.worker.load().is_some(),
            restarts: slot.restarts.load(Ordering::Relaxed),
        };
        let mut states: Vec<_> = self.all_slots().into_iter().map(state).collect();
        states.sort_by(|a, b| (&a.scope, a.actor).cmp(&(&b.scope, b.actor)));
        states
    }

    pub async fn stop_all(&self) {
        futures::future::join_all(self.all_slots().iter().map(Slot::stop)).await;
    }

    /// Stops the actors of a worktree that is gone, and drops their state.
    pub async fn retire(&self, worktree: &Served) {
        let mut retired = Vec::new();
        for slots in self.slots.write().values_mut() {
            retired.extend(slots.extract_if(|_, slot| slot.worktree == worktree.top).map(|(_, slot)| slot));
        }
        futures::future::join_all(retired.iter().map(Slot::stop)).await;
        for slot in retired {
            slot.is_retired.store(true, Ordering::SeqCst);
            _ = self.actor.cast(SupervisorMessage::Retire(slot));
        }
    }

    /// Of the worktree with this top, or else of all.
    pub async fn is_any_busy(&self, top: Option<&Path>) -> bool {
        let slots = self.all_slots().into_iter().filter(|slot| top.is_none_or(|top| slot.worktree == top));
        let answers = slots.map(async |slot| slot.ask(|state| state.is_busy()).await);
        futures::future::join_all(answers).await.into_iter().any(|is_busy| is_busy.unwrap_or(false))
    }

    fn all_slots(&self) -> Vec<Arc<Slot>> {
        self.slots.read().values().flat_map(HashMap::values).cloned().collect()
    }
}

enum SupervisorMessage {
    /// A job that found no running actor.
    Forward(Arc<Slot>, Job),
    /// A backoff is over.
    Restart(Arc<Slot>),
    Retire(Arc<Slot>),
}

/// The parent of every actor.
struct Restarter;

/// What the supervisor knows of a slot whose actor it has started.
struct Child {
    slot: Arc<Slot>,
    actor: ActorId,
    started: Instant,
    backoff: Duration,
    /// Jobs that wait for the restart.
    held: Vec<Job>,
}

type Children = HashMap<usize, Child>;

fn key(slot: &Arc<Slot>) -> usize {
    Arc::as_ptr(slot).addr()
}

impl Actor for Restarter {
    type Msg = SupervisorMessage;
    type State = Children;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<SupervisorMessage>, (): ()) -> Result<Children, ActorProcessingErr> {
        Ok(Children::new())
    }

    async fn handle(
        &self,
        myself: ActorRef<SupervisorMessage>,
        message: SupervisorMessage,
        children: &mut Children,
    ) -> Result<(), ActorProcessingErr> {
        let (slot, backoff, jobs) = match message {
            SupervisorMessage::Retire(slot) => {
                children.remove(&key(&slot));
                if let Some(worker) = slot.worker.swap(None) {
                    worker.stop(None);
                }
                return Ok(());
            }
            SupervisorMessage::Forward(slot, _) if slot.is_retired.load(Ordering::SeqCst) => return Ok(()),
            SupervisorMessage::Forward(slot, job) => match children.get_mut(&key(&slot)) {
                None => (slot, Duration::ZERO, vec![job]),
                Some(child) => {
                    match &*slot.worker.load() {
                        Some(worker) if worker.get_status() < ActorStatus::Draining => slot.deliver(job),
                        _ => child.held.push(job),
                    }
                    return Ok(());
                }
            },
            SupervisorMessage::Restart(slot) => match children.remove(&key(&slot)) {
                Some(child) => (slot, child.backoff, child.held),
                None => return Ok(()),
            },
        };
        match Actor::spawn_linked(None, Worker, slot.clone(), myself.get_cell()).await {
            Ok((worker, _)) => {
                let actor = worker.get_id();
                for job in jobs {
                    _ = worker.cast(Message { job: Some(job), slot: slot.clone() });
                }
                slot.worker.store(Some(Arc::new(worker)));
                children.insert(key(&slot), Child { slot, actor, started: Instant::now(), backoff, held: Vec::new() });
            }
            // Dropping the jobs fails their calls, and the next call tries again.
            Err(error) => tracing::error!("The {} actor cannot start: {error}", slot.name),
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<SupervisorMessage>,
        event: SupervisionEvent,
        children: &mut Children,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(failed, cause) = event
            && let Some(child) = children.values_mut().find(|child| child.actor == failed.get_id())
        {
            let slot = child.slot.clone();
            slot.worker.store(None);
            slot.restarts.fetch_add(1, Ordering::Relaxed);
            let doubled = if child.started.elapsed() < HEALTHY_AFTER { child.backoff * 2 } else { Duration::ZERO };
            child.backoff = doubled.clamp(FIRST_BACKOFF, LONGEST_BACKOFF);
            tracing::error!(
                "The {} actor of {:?} failed ({cause}); restarting it in {:?}",
                slot.name,
                slot.scope,
                child.backoff
            );
            myself.send_after(child.backoff, move || SupervisorMessage::Restart(slot));
        }
        Ok(())
    }
}
