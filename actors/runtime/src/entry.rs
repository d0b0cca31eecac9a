//! A row of the tool table: a [`Tool`] with its types erased.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use base::error::clip;
use base::settings::{Project, Workspace};
use base::toolset::Toolset;
use base::work::Work;
use base::{Error, Result};
use serde_json::{Value, json};

use crate::Call;
use crate::agent::{Audience, Caller};
use crate::reload::Freshness;
use crate::reply::Output;
use crate::schema::{self, Object};
use crate::tool::{Effect, Plan, Tool};
use crate::whereabouts::IdRoute;

type Parse = Box<dyn Fn(Object) -> Result<Box<dyn Invocation>> + Send + Sync>;

/// Lazy, since a server that only calls never needs most schemas.
pub type LazySignature = LazyLock<Signature, Box<dyn FnOnce() -> Signature + Send>>;

pub struct Entry {
    pub name: Cow<'static, str>,
    pub toolset: Toolset,
    pub audience: Audience,
    /// The worst that a call can do under any settings.
    pub worst_effect: Effect,
    pub destructive: bool,
    pub personal: bool,
    pub keeps_null: bool,
    pub freshness: Freshness,
    pub workspace_wide: bool,
    pub path_arguments: &'static [&'static str],
    pub id_route: Option<IdRoute>,
    pub outlives_worktree: bool,
    pub short_listing: ShortListing,
    pub signature: LazySignature,
    pub reply_schema: fn() -> Value,
    pub lacks: fn(&Workspace, &Project) -> Option<&'static str>,
    pub effect: fn(&Project, &Caller) -> Effect,
    pub render_failure: fn(&Error) -> String,
    pub parse: Parse,
}

/// How the tool list of `--compact` has a tool. What it leaves out can still be called and passed.
#[derive(Clone, Copy)]
pub enum ShortListing {
    Absent,
    /// Without these arguments.
    Without(&'static [&'static str]),
}

pub struct Signature {
    pub description: String,
    pub arguments: Arc<Object>,
}

impl Signature {
    /// Whether the tool itself takes an argument of this name.
    pub fn declares(&self, argument: &str) -> bool {
        self.arguments.get("properties").is_some_and(|properties| properties.get(argument).is_some())
    }

    fn of<T: Tool>() -> Self {
        let mut arguments = schema::plain::<T>();
        let description = arguments.shift_remove("description");
        let description = description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
        Self { description, arguments: Arc::new(arguments) }
    }
}

/// A call whose arguments are decoded.
pub trait Invocation: Send {
    fn route(&self) -> Option<&str>;
    fn plan(self: Box<Self>, call: Call) -> Work<(Box<dyn Invocation>, Plan<Output>)>;
    fn run(self: Box<Self>, call: Call) -> Work<Output>;
}

impl Entry {
    /// Lists an argument as the first of those that a call must pass.
    pub fn require(&mut self, argument: &str) {
        let required = Arc::make_mut(&mut self.signature.arguments).entry("required").or_insert(json!([]));
        if let Some(required) = required.as_array_mut() {
            required.insert(0, argument.into());
        }
    }

    pub fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME.into(),
            toolset: T::TOOLSET,
            audience: T::AUDIENCE,
            worst_effect: T::EFFECT,
            destructive: T::DESTRUCTIVE,
            personal: T::PERSONAL,
            keeps_null: T::KEEPS_NULL,
            freshness: T::FRESHNESS,
            workspace_wide: T::WORKSPACE_WIDE,
            path_arguments: T::PATH_ARGUMENTS,
            id_route: T::ID_ROUTE,
            outlives_worktree: T::OUTLIVES_WORKTREE,
            short_listing: ShortListing::Without(&[]),
            signature: LazyLock::new(Box::new(Signature::of::<T>)),
            reply_schema: schema::of_reply::<T::Reply>,
            lacks: T::lacks,
            effect: T::effect,
            render_failure: T::render_failure,
            parse: Box::new(|arguments| match serde_path_to_error::deserialize(Value::Object(arguments)) {
                Ok(tool) => Ok(Box::new(Decoded::<T>(tool))),
                Err(error) => Err(bad_argument(T::NAME, &error)),
            }),
        }
    }
}

fn bad_argument(tool: &str, error: &serde_path_to_error::Error<serde_json::Error>) -> Error {
    let cause = error.inner().to_string().replace("missing field", "missing argument");
    // A huge wrong value is quoted in the middle of the message, before what was expected.
    let cause = match cause.rsplit_once(", expected ") {
        Some((found, expected)) => {
            let expected = match expected {
                "usize" | "u64" | "u32" | "u16" => "a whole number, 0 or more",
                "a sequence" => "an array",
                other => other,
            };
            format!("{}, expected {expected}", clip(found, 120))
        }
        None => clip(&cause, 300).into_owned(),
    };
    match error.path().iter().next() {
        Some(_) => Error::invalid(format!("Bad argument `{}` of {tool}: {cause}", clip(&error.path().to_string(), 80))),
        None => Error::invalid(format!("Bad call of {tool}: {cause}")),
    }
}

struct Decoded<T>(T);

impl<T: Tool> Invocation for Decoded<T> {
    fn route(&self) -> Option<&str> {
        self.0.route()
    }

    fn plan(self: Box<Self>, call: Call) -> Work<(Box<dyn Invocation>, Plan<Output>)> {
        Work::future(async move {
            let (owner, compact) = (call.actor::<T::Owner>(), call.compact);
            let (work, this) = owner.ask(move |owner| (self.0.plan(owner, call), self)).await?;
            let plan = match work?.await? {
                Plan::Free => Plan::Free,
                Plan::Answered(reply) => Plan::Answered(render::<T>(reply, compact)?),
                Plan::Gated(intent) => Plan::Gated(intent),
            };
            Ok((this as Box<dyn Invocation>, plan))
        })
    }

    fn run(self: Box<Self>, call: Call) -> Work<Output> {
        Work::future(async move {
            let (owner, compact) = (call.actor::<T::Owner>(), call.compact);
            let decide = move |owner: &mut T::Owner| {
                // How the tests see what a panic in each actor does to the real server.
                debug_assert!(call.agent.name != "panic-in-actor", "a test asked for this panic");
                self.0.start(owner, call)
            };
            render::<T>(owner.ask(decide).await??.await?, compact)
        })
    }
}

fn render<T: Tool>(reply: T::Reply, compact: bool) -> Result<Output> {
    T::PLAIN.filter(|_| compact).unwrap_or(T::render)(reply)
}
