//! `write_file` and `create_directory`.

use base::settings::Gate;
use base::work::Work;
use base::{Error, ErrorKind, Result};
use checkout::door::Door;
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dialect::{self, access, beginning_with};
use crate::fs::{FsActor, Mkdir, Write, change};

#[derive(Serialize, JsonSchema)]
pub struct Outcome {
    success: bool,
    path: String,
    error: Option<String>,
}

impl Outcome {
    /// A failure of the disk is an outcome too, since its reply names the path.
    fn of(door: Door, given: String, change: Work<String>) -> Work<Self> {
        Work::future(async move {
            match change.await.map_err(|error| beginning_with("Cannot write file", error)) {
                Ok(path) => Ok(Self { success: true, path, error: None }),
                Err(Error { kind: ErrorKind::Failed, message, .. }) => {
                    Ok(Self { success: false, path: door.enter(&given)?.shown(), error: Some(message) })
                }
                Err(refusal) => Err(refusal),
            }
        })
    }

    fn render(self) -> Result<Output> {
        Ok(Output { failure: (!self.success).then_some(ErrorKind::Failed), ..Output::json(&self)? })
    }
}

/// Create or replace a UTF-8 file, and its missing parents.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    path: String,
    content: String,
    #[serde(rename = "respect_gitignore")]
    _respect_gitignore: Option<bool>,
}

fn utf8_write(path: String, content: String) -> Write {
    Write { path, content, encoding: Some("utf-8".into()), ..Write::default() }
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    type Owner = FsActor;
    type Reply = Outcome;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<Outcome>>> {
        Ok(change::plan(&utf8_write(self.path.clone(), self.content.clone()), access(actor, &call), call))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Outcome>> {
        let door = dialect::door(&call);
        let written = change::run(utf8_write(self.path.clone(), self.content), access(actor, &call), call);
        Ok(Outcome::of(door, self.path, written.map(|written| written.path)))
    }

    fn render(outcome: Outcome) -> Result<Output> {
        outcome.render()
    }
}

/// Create a directory and its missing parents.
#[derive(Deserialize, JsonSchema)]
pub struct CreateDirectory {
    path: String,
    #[serde(rename = "respect_gitignore")]
    _respect_gitignore: Option<bool>,
}

impl Tool for CreateDirectory {
    const NAME: &str = "create_directory";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    const DESTRUCTIVE: bool = false;
    type Owner = FsActor;
    type Reply = Outcome;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<Outcome>>> {
        Ok(change::plan(&Mkdir { path: self.path.clone() }, access(actor, &call), call))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Outcome>> {
        let door = dialect::door(&call);
        let made = change::run(Mkdir { path: self.path.clone() }, access(actor, &call), call);
        Ok(Outcome::of(door, self.path, made.map(|made| made.path)))
    }

    fn render(outcome: Outcome) -> Result<Output> {
        outcome.render()
    }
}
