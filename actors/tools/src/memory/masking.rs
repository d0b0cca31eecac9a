//! Keeping secrets out of a team's memory. Replies are masked by each machine's own secrets, so a value that is stored
//! there would reach the other machines in clear.

use std::sync::Arc;

use base::Result;
use base::work::Work;
use runtime::Call;
use runtime::entry::{Entry, Invocation};
use runtime::reply::Output;
use runtime::tool::Plan;
use serde_json::{Map, Value};

use super::actor::MemoryActor;
use super::destination;

type Parse = dyn Fn(Map<String, Value>) -> Result<Box<dyn Invocation>> + Send + Sync;

/// A call that can be decoded again, once it is known where it writes.
struct Masking {
    as_sent: Box<dyn Invocation>,
    arguments: Map<String, Value>,
    parse: Arc<Parse>,
}

/// The same tool, with the secrets in all its arguments masked where it writes to PostgreSQL.
pub fn masking(entry: Entry) -> Entry {
    let parse: Arc<Parse> = entry.parse.into();
    let keeping_arguments = move |arguments: Map<_, _>| -> Result<Box<dyn Invocation>> {
        Ok(Box::new(Masking { as_sent: parse(arguments.clone())?, arguments, parse: parse.clone() }))
    };
    Entry { parse: Box::new(keeping_arguments), ..entry }
}

impl Invocation for Masking {
    fn route(&self) -> Option<&str> {
        self.as_sent.route()
    }

    fn plan(self: Box<Self>, _: Call) -> Work<(Box<dyn Invocation>, Plan<Output>)> {
        Work::done((self, Plan::Free))
    }

    fn run(self: Box<Self>, call: Call) -> Work<Output> {
        let Self { as_sent, mut arguments, parse } = *self;
        if destination::is_local(&call.project, &call.caller.origin) {
            return as_sent.run(call);
        }
        let known = call.server.vault().known();
        if !arguments.values_mut().fold(false, |any, value| known.everywhere.mask_json(value) | any) {
            return as_sent.run(call);
        }
        Work::future(async move {
            let asking = call.clone();
            let memory = call.actor::<MemoryActor>().ask(move |actor| actor.memory(asking)).await?.await?;
            if memory.endpoint().is_none() {
                return as_sent.run(call).await;
            }
            let output = parse(arguments)?.run(call.clone()).await?;
            call.notice("Secret values were saved as `***`, since other machines share this memory.");
            Ok(output)
        })
    }
}
