//! `memory-download`: a copy of the whole database, for the REST API to send.

use std::fs::File;
use std::sync::Arc;

use base::Result;
use base::work::Work;
use runtime::Call;
use runtime::agent::Audience;
use runtime::reply::Output;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::MemoryActor;

/// Copy the memory database. Only the REST API can deliver the copy.
#[derive(Deserialize, JsonSchema)]
pub struct Download {}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Downloaded {
    pub name: String,
    pub bytes: u64,
    #[serde(skip)]
    file: Option<Arc<File>>,
}

impl Tool for Download {
    const NAME: &str = "memory-download";
    const EFFECT: Effect = Effect::Reads;
    const AUDIENCE: Audience = Audience::Programs;
    type Owner = MemoryActor;
    type Reply = Downloaded;

    fn start(self, owner: &mut MemoryActor, call: Call) -> Result<Work<Downloaded>> {
        let name = call.workspace.locations.db.file_name().unwrap_or_default().to_string_lossy().into();
        let memory = owner.memory(call);
        Ok(Work::future(async {
            let memory = memory.await?;
            Work::blocking(move || {
                let file = memory.download()?;
                Ok(Downloaded { name, bytes: file.metadata()?.len(), file: Some(file.into()) })
            })
            .await
        }))
    }

    fn render(reply: Downloaded) -> Result<Output> {
        Ok(Output { file: reply.file.clone(), ..Output::json(&reply)? })
    }
}
