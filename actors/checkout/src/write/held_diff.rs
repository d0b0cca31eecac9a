//! Showing one holder's uncommitted lines to a person.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use base::Result;
use base::budget::json_chars;
use base::text::Version;
use encoding_rs::UTF_8;

use super::preview::of_file;
use crate::access::Access;
use crate::journal::{Holder, Owners, Record};
use crate::owners::State;

pub(super) const STEPS_TRACED: u32 = 1000;
const TOO_LARGE: &str = "This diff is too large to be shown.\n";

pub struct HeldDiff {
    pub path: PathBuf,
    /// The path that it was renamed from.
    pub from: Option<PathBuf>,
    /// What taking the holder's work back would reverse.
    pub own: String,
    /// Its lines that someone else has edited or builds on.
    pub shared: String,
    pub parties: Owners,
    pub others: Owners,
}

impl Access {
    /// Some of the holder's files, with diffs of `budget` characters in all, and how many there are. A rename counts as one.
    pub fn diffs_of(&self, holder: &Holder, wanted: Range<usize>, mut budget: usize) -> Result<(Vec<HeldDiff>, usize)> {
        let sources = self.sources_of_renames(holder)?;
        let departed = HashSet::<&Path>::from_iter(sources.values().copied());
        let paths = Vec::from_iter(holder.files.iter().map(|file| &*file.path).filter(|path| !departed.contains(path)));
        let mut recording = self.recording();
        let (mut lines_in, mut diffs) = (recording.held_lines(holder)?, Vec::new());
        for &path in paths.iter().take(wanted.end).skip(wanted.start) {
            self.check_cancelled()?;
            let (mut lines, from) = (lines_in(path)?, sources.get(path).copied());
            if let Some(from) = from {
                let old = lines_in(from)?.without_any;
                let sides = [&mut lines.without_own, &mut lines.without_any].into_iter();
                sides.filter(|side| side.node.is_none()).for_each(|side| *side = old.clone());
            }
            let [own, shared] =
                [[&lines.without_own, &lines.now], [&lines.without_any, &lines.without_own]].map(|sides| {
                    let diff = self.diff_between(path, sides);
                    let Some(rest) = budget.checked_sub(json_chars(&diff)) else { return TOO_LARGE.into() };
                    budget = rest;
                    diff
                });
            let (path, from) = (path.into(), from.map(Into::into));
            diffs.push(HeldDiff { path, from, own, shared, parties: lines.parties, others: lines.others });
        }
        Ok((diffs, paths.len()))
    }

    fn diff_between(&self, path: &Path, [old, new]: [&State; 2]) -> String {
        fn content(state: &State) -> Option<&[u8]> {
            state.node.map_or(Some(&[]), |_| state.content.as_deref().map(Vec::as_slice))
        }
        let diff = match content(old).zip(content(new)) {
            _ if old.node == new.node => return String::new(),
            Some((old, new)) => of_file(&self.door, path, old, new, UTF_8),
            None => return "The file is secret, filtered or very large, so its lines are not shown.\n".into(),
        };
        match (diff.is_empty(), new.node) {
            (true, Some(_)) => "An empty file is created.\n".into(),
            (true, None) => "An empty file is removed.\n".into(),
            (false, _) => diff,
        }
    }

    /// For each file that the holder has renamed, the deleted one that it was.
    pub(super) fn sources_of_renames<'a>(&self, holder: &'a Holder) -> Result<HashMap<&'a Path, &'a Path>> {
        let paths =
            |is_deleted| holder.files.iter().filter(move |file| file.is_deleted == is_deleted).map(|file| &*file.path);
        let (present, mut sources) = (HashSet::<&Path>::from_iter(paths(false)), HashMap::new());
        let mut by_content = HashMap::<_, Vec<_>>::new();
        for source in paths(true).filter(|_| !present.is_empty()) {
            let is_own = |record: &Record| record.agent.as_deref().or(record.maker.as_deref()) == holder.name();
            let Some(departure) = self.journal.last_step(source)?.filter(is_own) else { continue };
            if let Some(&target) = self.journal.moved_to(source)?.and_then(|target| present.get(&*target)) {
                sources.insert(target, source);
            } else if let Some(node) = departure.step.before {
                by_content.entry(node.version).or_default().push(source);
            }
        }
        // A command's rename shows only by the content that left one path and began another.
        by_content.remove(&Version::NONE);
        for target in Vec::from_iter(paths(false).filter(|path| !by_content.is_empty() && !sources.contains_key(path)))
        {
            let mut steps = self.journal.last_steps(target, STEPS_TRACED)?.into_iter().map(|record| record.step);
            let first = steps.find(|step| step.before.is_none()).and_then(|step| step.after);
            sources.extend(first.and_then(|node| Some((target, by_content.get_mut(&node.version)?.pop()?))));
        }
        Ok(sources)
    }
}
