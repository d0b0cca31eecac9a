//! `fs_find`.

use base::budget::room_beside;
use base::work::Work;
use base::{Error, Result};
use checkout::tree::{Folder, Location, QUICK_TO_FIND_IN, Reach, find};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;
use super::paging::{self, More};
use super::start::Start;
use crate::door::door_of;
use crate::plain;

const LONGEST_PATTERN: usize = 1000;

/// Find files by a glob or part of a path.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Find {
    /// A glob, or part of the path in any case.
    pattern: String,
    path: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
    include_ignored: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct FoundFiles {
    files: Vec<String>,
    #[serde(flatten)]
    more: More,
}

impl Tool for Find {
    const NAME: &str = "fs_find";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(FoundFiles::plain);
    type Owner = TreeActor;
    type Reply = FoundFiles;

    fn start(self, _: &mut TreeActor, call: Call) -> Result<Work<FoundFiles>> {
        if self.pattern.len() > LONGEST_PATTERN {
            return Err(Error::invalid(format!("`pattern` is longer than {LONGEST_PATTERN} bytes")));
        }
        Ok(Work::future(async move {
            let start = Start::of(&call, self.path.as_deref())?;
            let location = Location::new(door_of(&call), start.path(&call));
            let (folder, _) = start.open(&call, Reach::whole(self.include_ignored.unwrap_or(false))).await?;
            Work::blocking_unless(folder.totals.files <= QUICK_TO_FIND_IN, move || self.find(&call, &location, &folder))
                .await
        }))
    }
}

impl Find {
    fn find(&self, call: &Call, location: &Location, folder: &Folder) -> Result<FoundFiles> {
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(100).max(1));
        // A path takes at least four characters of the reply.
        let end = offset.saturating_add(limit.min(call.budget / 4) + 1);
        let mut files = find(location, folder, self.pattern.trim(), offset..end, &call.notices)?;
        let room = room_beside(&FoundFiles { files: Vec::new(), more: More::LONGEST }, call.budget);
        let more = paging::cut(&mut files, offset, limit, room);
        Ok(FoundFiles { files, more })
    }
}

impl FoundFiles {
    fn plain(self) -> Result<Output> {
        let files = plain::lines(self.files.iter().map(|file| plain::name(file)));
        Ok(Output::plain(files, "No files.").with_notice(self.more.notice()))
    }
}
