//! Outlines, definitions and uses across the files of a search, within a bounded effort.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use base::notices::Notices;
use base::{Result, secrets};
use encoding_rs::UTF_8;
use parking_lot::Mutex;

use super::cache::Outlines;
use super::defining::could_define;
use super::languages::Language;
use super::name::Name;
use super::outline::Outline;
use super::source::{LARGEST_FILE, Source, Symbol, Use, binary, check_size, language_names, unknown_language};
use crate::door::Place;
use crate::naming::notice_names;
use crate::tree::{Search, Searched};

/// The text that one call parses anew: a second or two of work.
const MOST_PARSED_BYTES: usize = 8 << 20;
const MOST_OTHER_FILES: usize = 8;
/// For files that are slow to parse.
const LONGEST_LOOKUP: Duration = Duration::from_secs(10);

/// A question about the code in a file or folder. The search's pattern must match wherever the name stands.
pub struct Lookup<'a> {
    pub search: &'a Search<'a>,
    pub outlines: &'a Outlines,
    /// How many items are wanted, counting those of earlier pages.
    pub wanted: usize,
}

pub struct Found<T> {
    /// In the order of paths and lines.
    pub items: Vec<T>,
    /// Whether files were left unparsed that may hold more.
    pub is_partial: bool,
}

/// Whether a line makes its file worth parsing.
type Clue<'a> = &'a (dyn Fn(&Language, &[u8]) -> bool + Sync);

/// What came of one file.
enum Visit<T> {
    Parsed(Vec<T>),
    LeftOut(&'static str),
    /// The call's effort was spent.
    NotReached,
}

struct Effort {
    parsed_bytes: AtomicUsize,
    deadline: Instant,
}

impl Effort {
    fn allows(&self, bytes: usize) -> bool {
        self.parsed_bytes.fetch_add(bytes, Ordering::Relaxed) < MOST_PARSED_BYTES && Instant::now() < self.deadline
    }
}

impl Lookup<'_> {
    /// The definitions that are nested at most `depth` deep. It blocks, as the other two do.
    pub fn outline(&self, depth: Option<usize>) -> Result<Found<Symbol>> {
        let is_file = matches!(self.search.searched, Searched::File(_));
        let depth = depth.unwrap_or(if is_file { 2 } else { 1 }).max(1);
        let found = self.gather(&|_, _| true, |source, outline| {
            if let Some(line) = (outline.has_errors && is_file).then(|| source.error_line()).flatten() {
                self.search
                    .notices
                    .add(format!("There is a syntax error near line {line}, so definitions may be missing."));
            }
            let shallow = outline.definitions.iter().filter(|found| usize::from(found.depth) <= depth);
            source.symbols(outline, shallow.take(self.wanted))
        })?;
        self.explain_if_empty(&found, || match is_file {
            true => "No definitions were found.".into(),
            false => format!("No definitions were found in {}. fs_search reads any text.", language_names()),
        });
        Ok(found)
    }

    pub fn definitions(&self, name: &Name) -> Result<Found<Symbol>> {
        let has_namesakes = AtomicBool::new(false);
        let found = self.gather(&|language, line| could_define(language, name, line), |source, outline| {
            let has_namesake = outline.definitions.iter().any(|found| found.own_name() == name.last());
            has_namesakes.fetch_or(has_namesake && name.is_qualified(), Ordering::Relaxed);
            source.symbols(outline, source.named(outline, name).filter(|found| !found.is_block()).take(self.wanted))
        })?;
        self.explain_if_empty(&found, || match has_namesakes.into_inner() {
            true => format!("`{name}` is not defined, but `{}` is: pass just that.", name.last()),
            false => format!("No definition of `{name}` was found. It may be a field, or a macro's or a dependency's."),
        });
        if found.items.is_empty() {
            self.notice_what_is_not_covered(name)?;
        }
        Ok(found)
    }

    pub fn uses(&self, name: &Name) -> Result<Found<Use>> {
        let has_name = |_: &Language, line: &[u8]| name.places(line).next().is_some();
        let found = self.gather(&has_name, |source, outline| source.uses(outline, name, self.wanted))?;
        if name.is_qualified() && !found.items.is_empty() {
            self.search.notices.add(format!("These are the uses of any `{}`: types are not resolved.", name.last()));
        }
        self.explain_if_empty(&found, || format!("No use of `{}` was found in code.", name.last()));
        // A caller takes these for all uses.
        self.notice_what_is_not_covered(name)?;
        Ok(found)
    }

    fn explain_if_empty<T>(&self, found: &Found<T>, what: impl FnOnce() -> String) {
        if found.items.is_empty() && !found.is_partial {
            self.search.notices.add(what());
        }
    }

    /// Names the files in other languages that hold the name, and the rest of the workspace.
    fn notice_what_is_not_covered(&self, name: &Name) -> Result<()> {
        let Search { location, searched: Searched::Folder(..), notices, .. } = *self.search else { return Ok(()) };
        // This search's own notices would be about files that are no code.
        let (search, files) =
            (Search { glob: None, notices: &Notices::default(), ..*self.search }, Mutex::new(Vec::new()));
        let has_name = |_: &Path, line: &[u8]| name.places(line).next().is_some();
        search.visit(
            |path| Language::of_path(path).is_none(),
            &has_name,
            MOST_OTHER_FILES + 1,
            |path| {
                files.lock().push(path.to_owned());
                1
            },
        )?;
        let mut files = files.into_inner();
        files.sort_unstable();
        if !files.is_empty() {
            let named =
                Vec::from_iter(files.iter().take(MOST_OTHER_FILES).map(|path| location.door.show(path))).join(", ");
            let more = if files.len() > MOST_OTHER_FILES { " and more" } else { "" };
            notices.add(format!("`{}` is also in files that only fs_search reads: {named}{more}", name.last()));
        }
        location.suggest_workspace(notices);
        Ok(())
    }

    /// Takes `items` from each file of code that has a `clue`.
    fn gather<T: Send>(&self, clue: Clue, items: impl Fn(&Source, &Outline) -> Vec<T> + Sync) -> Result<Found<T>> {
        if let Searched::File(place) = self.search.searched {
            let source = source_at(place)?;
            return Ok(Found { items: items(&source, &*source.outline(self.outlines)?), is_partial: false });
        }
        let effort = Effort { parsed_bytes: AtomicUsize::new(0), deadline: Instant::now() + LONGEST_LOOKUP };
        let visits = Mutex::new(Vec::new());
        let has_clue = |path: &Path, line: &[u8]| Language::of_path(path).is_some_and(|language| clue(language, line));
        let visit = |path: &Path| {
            let visit = self.visit(path, clue, &effort, &items);
            let worth = match &visit {
                Visit::Parsed(items) => items.len(),
                Visit::LeftOut(_) => 0,
                Visit::NotReached => self.wanted,
            };
            visits.lock().push((path.to_owned(), visit));
            worth
        };
        self.search.visit(|path| Language::of_path(path).is_some(), &has_clue, self.wanted, visit)?;
        Ok(self.joined(visits.into_inner()))
    }

    fn visit<T>(
        &self,
        path: &Path,
        clue: Clue,
        effort: &Effort,
        items: impl Fn(&Source, &Outline) -> Vec<T>,
    ) -> Visit<T> {
        let door = &self.search.location.door;
        let Ok(place) = door.enter_path(path) else { return Visit::LeftOut("unreadable") };
        if place.metadata().is_some_and(|metadata| metadata.len() > LARGEST_FILE as u64) {
            return Visit::LeftOut("too large");
        }
        let Ok(source) = source_at(&place) else { return Visit::LeftOut("unreadable") };
        // The search took each header for one of C++, in which far more lines could be definitions than in C.
        let is_misjudged = Language::of_path(path).is_some_and(|assumed| assumed.name != source.language.name);
        if is_misjudged && !source.text.lines().any(|line| clue(source.language, line.as_bytes())) {
            return Visit::Parsed(Vec::new());
        }
        if source.is_minified() {
            return Visit::LeftOut("minified");
        }
        if source.kept_outline(self.outlines).is_none() && !effort.allows(source.text.len()) {
            return Visit::NotReached;
        }
        source
            .outline(self.outlines)
            .map_or(Visit::LeftOut("too slow"), |outline| Visit::Parsed(items(&source, &outline)))
    }

    /// The items up to the first file that was not reached, so that pages add up.
    fn joined<T>(&self, mut visits: Vec<(PathBuf, Visit<T>)>) -> Found<T> {
        let (door, notices) = (&self.search.location.door, self.search.notices);
        visits.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let (mut found, mut left_out) = (Found { items: Vec::new(), is_partial: false }, Vec::new());
        for (path, visit) in visits {
            match visit {
                _ if found.items.len() >= self.wanted => break,
                Visit::Parsed(items) => found.items.extend(items),
                Visit::LeftOut(why) => left_out.push(format!("{} ({why})", door.show(&path))),
                Visit::NotReached => {
                    notices.add(format!(
                        "Too many files to parse at once: `{}` and those after it are left out. \
                         Narrow `path`, or go on from `nextOffset`.",
                        door.show(&path)
                    ));
                    found.is_partial = true;
                    break;
                }
            }
        }
        notice_names(notices, "Not parsed, but fs_search reads them", left_out.into_iter());
        found
    }
}

fn source_at(place: &Place) -> Result<Source> {
    Source::new(&place.door, place.path(), &code_at(place)?, UTF_8)?.ok_or_else(|| binary(&place.shown()))
}

/// The bytes of a file that may be parsed and shown.
pub(super) fn code_at(place: &Place) -> Result<Vec<u8>> {
    let metadata = place.existing()?;
    if place.is_secret() {
        return Err(secrets::refusal(&place.shown()));
    }
    if metadata.is_file() {
        Language::of_path(place.path()).ok_or_else(|| unknown_language(&place.shown()))?;
        check_size(&place.shown(), metadata.len() as usize)?;
    }
    place.bytes()
}
