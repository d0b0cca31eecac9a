//! `fs_find`.

use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use base::work::Work;
use base::{Error, Result};
use bstr::ByteSlice;
use memchr::memmem::Finder;
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;
use super::folder::{Folder, Kind, as_path};
use super::glob::{FileGlob, GLOB_ADVICE};
use super::location::Location;
use super::paging::{self, More};
use super::start::Start;
use super::view::Reach;

const LONGEST_PATTERN: usize = 1000;
/// A folder with no more files than this keeps their paths in one list, which a new or lost name below it discards.
const LARGEST_LIST: u64 = 8000;

/// Find files by name.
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
    type Owner = TreeActor;
    type Reply = FoundFiles;

    fn start(self, _: &mut TreeActor, call: Call) -> Result<Work<FoundFiles>> {
        if self.pattern.len() > LONGEST_PATTERN {
            return Err(Error::invalid(format!("`pattern` is longer than {LONGEST_PATTERN} bytes")));
        }
        Ok(Work::future(async move {
            let start = Start::of(&call, self.path.as_deref())?;
            let location = Location::new(&call, start.path(&call));
            let (folder, _) = start.open(&call, Reach::whole(self.include_ignored.unwrap_or(false))).await?;
            Work::blocking_unless(folder.totals.files <= LARGEST_LIST, move || self.find(&call, &location, &folder))
                .await
        }))
    }
}

impl Find {
    fn find(&self, call: &Call, location: &Location, folder: &Folder) -> Result<FoundFiles> {
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(100).max(1));
        // A path takes at least four characters of the reply.
        let wanted = offset.saturating_add(limit.min(call.budget / 4) + 1);
        let gather = |clues: &[String], accepts: &dyn Fn(&Path) -> bool| {
            let (mut found, mut files) = (0, Vec::new());
            let clues: Vec<_> = clues.iter().map(|clue| clue.as_bytes().to_lowercase()).collect();
            let shown = location.shown.join("").as_os_str().as_bytes().to_lowercase();
            let clues: Vec<_> = clues.iter().filter(|clue| !shown.contains_str(clue)).map(Finder::new).collect();
            _ = candidates(folder, &mut Vec::new(), &clues.iter().collect::<Vec<_>>(), &mut |path| {
                if accepts(path) {
                    files.extend((found >= offset).then(|| location.show(path)));
                    found += 1;
                }
                if found < wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            (found > 0).then_some(files)
        };

        let pattern = self.pattern.trim();
        let by_glob = |glob: FileGlob| gather(&glob_clues(pattern), &|path| glob.admits(&location.shown, path));
        let by_text = || {
            let text = pattern.strip_prefix("./").unwrap_or(pattern);
            let needle = text.as_bytes().to_lowercase();
            let holds =
                |path: &Path| location.shown.join(path).as_os_str().as_bytes().to_lowercase().contains_str(&needle);
            gather(&text.split('/').map(String::from).collect::<Vec<_>>(), &holds)
        };
        let files = if pattern.contains(['*', '?']) {
            by_glob(FileGlob::new(pattern)?)
        } else {
            // Brackets are as often part of a name, like `[id].tsx`.
            let glob = pattern.contains(['[', '{']).then(|| FileGlob::new(pattern).ok()).flatten();
            by_text().or_else(|| by_glob(glob?))
        };
        location.notice_unreadable(call, folder);
        if files.is_none() {
            if pattern.starts_with(['/', '~']) || pattern.contains("../") || pattern.contains(",*") {
                call.notice(GLOB_ADVICE);
            }
            location.suggest_workspace(call);
        }
        let mut files = files.unwrap_or_default();
        let more = paging::cut(&mut files, offset, limit, call.budget);
        Ok(FoundFiles { files, more })
    }
}

/// Pieces of names that every path that matches a glob holds. One that ends its name is followed by a slash.
fn glob_clues(glob: &str) -> Vec<String> {
    let groups = glob.find(['[', '{', '\\']).zip(glob.rfind([']', '}', '\\']));
    let plain = match groups {
        _ if glob.starts_with('!') => String::new(),
        Some((start, end)) => format!("{}*{}/", &glob[..start], &glob[end + 1..]),
        None => format!("{glob}/"),
    };
    let clues = plain.split(['*', '?']).flat_map(|text| text.split_inclusive('/'));
    clues.filter(|clue| !matches!(*clue, "/" | "./")).map(String::from).collect()
}

/// Shows `visit`, in order, the files whose paths may hold all the lowercase `clues`.
fn candidates(
    folder: &Folder,
    prefix: &mut Vec<u8>,
    clues: &[&Finder],
    visit: &mut impl FnMut(&Path) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let length = prefix.len();
    let clue = clues.iter().max_by_key(|clue| clue.needle().len());
    if let Some(clue) = clue.filter(|_| folder.totals.files <= LARGEST_LIST) {
        for path in folder.derived.path_list.get_or_init(|| PathList::of(folder)).holding(clue) {
            prefix.truncate(length);
            prefix.extend_from_slice(path);
            visit(as_path(prefix))?;
        }
        return ControlFlow::Continue(());
    }
    let mut lowercase = Vec::new();
    for node in folder.listed() {
        lowercase.clear();
        node.name.as_bytes().to_lowercase_into(&mut lowercase);
        lowercase.push(b'/');
        let mut missing = clues.iter().copied().filter(|clue| clue.find(&lowercase).is_none());
        prefix.truncate(length);
        prefix.extend_from_slice(node.name.as_bytes());
        if let Some(folder) = &node.folder {
            prefix.push(b'/');
            candidates(folder, prefix, &missing.collect::<Vec<_>>(), visit)?;
        } else if node.kind != Kind::Folder && missing.next().is_none() {
            visit(as_path(prefix))?;
        }
    }
    ControlFlow::Continue(())
}

/// The paths below a folder, end to end, so that one fast scan searches them all.
#[derive(Default)]
pub(super) struct PathList {
    paths: Vec<u8>,
    lowercase: Vec<u8>,
    /// Where each path ends in the two.
    ends: Vec<(u32, u32)>,
}

impl PathList {
    fn of(folder: &Folder) -> Self {
        let mut list = Self::default();
        folder.visit_files(|path| {
            list.paths.extend_from_slice(path);
            path.to_lowercase_into(&mut list.lowercase);
            list.lowercase.push(b'/');
            list.ends.push((list.paths.len() as u32, list.lowercase.len() as u32));
        });
        list.paths.shrink_to_fit();
        list.lowercase.shrink_to_fit();
        list
    }

    fn holding<'a>(&'a self, clue: &'a Finder) -> impl Iterator<Item = &'a [u8]> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let at = from + clue.find(&self.lowercase[from..])?;
            let number = self.ends.partition_point(|(_, end)| *end as usize <= at);
            let start = number.checked_sub(1).map_or(0, |before| self.ends[before].0);
            let (end, lowercase_end) = *self.ends.get(number)?;
            from = lowercase_end as usize;
            Some(&self.paths[start as usize..end as usize])
        })
    }
}
