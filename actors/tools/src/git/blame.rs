//! `git_blame`.

use base::budget::fit_items;
use base::work::Work;
use base::{Result, secrets};
use bstr::ByteSlice;
use checkout::door::Place;
use checkout::git::{self, BlamedLines, View, revision};
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::actor::GitActor;
use crate::repository::{requester, with_repositories};

/// Show the commit that last changed each line of a file.
#[derive(Deserialize, JsonSchema)]
pub struct Blame {
    path: String,
    /// First line, from 1.
    offset: Option<usize>,
    limit: Option<usize>,
}

impl Tool for Blame {
    const NAME: &str = "git_blame";
    const EFFECT: Effect = Effect::Reads;
    type Owner = GitActor;
    type Reply = Vec<BlamedLines>;

    fn start(self, _: &mut GitActor, call: Call) -> Result<Work<Vec<BlamedLines>>> {
        Ok(with_repositories(call, |repositories, call| {
            call.clone().heavy(move || {
                let requester = requester(&call);
                // A link stands for the file it leads to, as in `fs_read`.
                let place = requester.door.enter(&self.path)?;
                self.blame(&repositories.view_of_file(&place, requester)?, &place, &call)
            })
        }))
    }
}

impl Blame {
    fn blame(self, view: &View, place: &Place, call: &Call) -> Result<Vec<BlamedLines>> {
        if place.is_secret() {
            return Err(secrets::refusal(&place.shown()));
        }
        let content = place.bytes()?;
        let head = revision::commit(view, "HEAD")?;
        let total = content.lines().count();
        let first = self.offset.unwrap_or(1).max(1);
        if first > total {
            call.notice(format!("`offset` is past the end: `{}` has {total} lines.", place.shown()));
            return Ok(Vec::new());
        }
        let last = self.limit.map_or(total, |limit| total.min(first.saturating_add(limit.max(1) - 1)));
        let mut blamed = git::blame(view, head, place, &content, first..=last, call.budget / 10)?;
        if fit_items(&mut blamed, call.budget) {
            let next = blamed.last().map_or(first, |lines| lines.to + 1);
            call.notice(format!("The list was truncated (limits.replyChars). Pass offset={next} for more."));
        }
        Ok(blamed)
    }
}
