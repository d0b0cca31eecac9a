//! A memory tool is a function of the store. This makes it a row of the tool table.

use base::work::Work;
use base::{Error, Result};
use memory::Store;
use runtime::Call;
use runtime::agent::Audience;
use runtime::entry::Entry;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::actor::MemoryActor;
use super::answer::Reply;
use super::call::MemoryCall;
use super::lean::lean;
use super::masking::masking;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Reads,
    Adds,
    /// Replaces or removes something.
    Changes,
    /// Like `Changes`, and `null` clears a field.
    Edits,
}

/// The arguments of a memory tool; the type's doc comment is its description.
pub trait Operation: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const ACCESS: Access;
    const AUDIENCE: Audience = Audience::Agents;

    type Reply: Reply;

    /// Runs inside one transaction, which an error rolls back.
    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply>;
}

pub fn entry<T: Operation>() -> Entry {
    let entry = Entry::of::<Served<T>>();
    if T::ACCESS == Access::Reads { entry } else { masking(entry) }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct Served<T>(T);

impl<T: Operation> Tool for Served<T> {
    const NAME: &str = T::NAME;
    const EFFECT: Effect = if matches!(T::ACCESS, Access::Reads) { Effect::Reads } else { Effect::Ungated };
    const AUDIENCE: Audience = T::AUDIENCE;
    const DESTRUCTIVE: bool = matches!(T::ACCESS, Access::Changes | Access::Edits);
    const KEEPS_NULL: bool = matches!(T::ACCESS, Access::Edits);
    const PLAIN: Plain<T::Reply> = Some(|reply| {
        let text = reply.render()?;
        Ok(Output::text(serde_json::from_str(&text).map_or(text, |result| lean(result).to_string())))
    });

    type Owner = MemoryActor;
    type Reply = T::Reply;

    fn start(self, memory: &mut MemoryActor, call: Call) -> Result<Work<T::Reply>> {
        let job = move |store: &Store, call: &MemoryCall| self.0.run(store, call);
        Ok(if T::ACCESS == Access::Reads { memory.read(call, job) } else { memory.write(call, job) })
    }

    fn render(reply: T::Reply) -> Result<Output> {
        reply.render().map(Output::text)
    }

    fn render_failure(error: &Error) -> String {
        json!({"success": false, "message": error.message, "error": error.message}).to_string()
    }
}
