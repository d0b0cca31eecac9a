//! Patches made in process, for ordinary files under default settings. libgit2 compares lines as git does, but finds
//! renames, filters content and names functions in its own way, so anything of that kind is left to the command.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use base::os::{FileFacts, as_path};
use bstr::BString;
use git2::{DiffOptions, ErrorCode, FileMode, ObjectType, Oid, Patch, Tree};

use super::comparison::{Comparison, State};
use super::patch::{FilePatch, Room, header, quoted};
use crate::git::repository::lacks_attributes;
use crate::git::status::{Changes, Unstaged};
use crate::git::trees::{self, Stored};
use crate::git::view::{View, is_within};

/// More files than this, or larger ones, are left to the command: starting it is then no longer what takes the time.
pub const QUICK_TO_DIFF: usize = 64;
const MAX_FILE_BYTES: usize = 1 << 20;
/// As far as git looks for a null byte.
const SNIFFED_BYTES: usize = 8000;

#[derive(Default)]
struct Pair {
    old: Option<Stored>,
    new: Option<Stored>,
    /// The new content, where it is not in the repository.
    working: Option<Vec<u8>>,
}

type Pairs = BTreeMap<BString, Pair>;

pub fn patches(view: &View, comparison: &Comparison, budget: usize) -> Option<Vec<FilePatch>> {
    if comparison.is_known_empty() {
        return Some(Vec::new());
    }
    // With no context, git trims the files before it compares them.
    if view.repository.config.alters_patches() || comparison.context == Some(0) {
        return None;
    }
    view.repository.in_process(|library| {
        let old = library.find_commit(comparison.old).ok()?.tree().ok()?;
        let pairs = match comparison.new {
            State::Commit(new) => compare_trees(library, [old.id(), trees::tree_of(library, new).ok()?], comparison)?,
            _ => compare_with_head(view, library, &old, comparison.known?, comparison)?,
        };
        let may_be_renamed = pairs.values().any(|pair| pair.old.is_none()) && pairs.values().any(|p| p.new.is_none());
        let is_ordinary = |(path, pair): (&BString, &Pair)| {
            pair.old.iter().chain(&pair.new).all(|side| side.is_regular()) && lacks_attributes(library, path, &["diff"])
        };
        if may_be_renamed || !pairs.iter().all(is_ordinary) {
            return None;
        }
        let mut room = Room(budget);
        let print = |(path, pair): (BString, Pair)| {
            let patch = if room.is_spent() { None } else { Some(print(view, library, &path, &pair, comparison)?) };
            Some(FilePatch { text: patch.and_then(|patch| room.keep(&patch)), path, from: None })
        };
        pairs.into_iter().map(print).collect()
    })
}

fn compare_trees(library: &git2::Repository, trees: [Oid; 2], comparison: &Comparison) -> Option<Pairs> {
    let enters =
        |folder: &[u8]| comparison.covers(folder) || comparison.paths.iter().any(|asked| is_within(asked, folder));
    let mut pairs = Pairs::new();
    trees::compare(library, trees.map(Some), b"", &enters, &mut |path, [old, new]| {
        if comparison.covers(&path) {
            pairs.insert(path, Pair { old, new, working: None });
        }
        (pairs.len() <= QUICK_TO_DIFF).then_some(())
    })?;
    Some(pairs)
}

fn compare_with_head(
    view: &View,
    library: &git2::Repository,
    head: &Tree,
    known: &Changes,
    comparison: &Comparison,
) -> Option<Pairs> {
    let indexed = &known.indexed;
    let paths: Vec<_> = known.tracked().into_iter().filter(|path| comparison.covers(path)).collect();
    if paths.len() > QUICK_TO_DIFF || !indexed.conflicted.is_empty() || !indexed.renamed.is_empty() {
        return None;
    }
    let mut pairs = Pairs::new();
    for path in paths {
        let old = match head.get_path(as_path(path)) {
            Ok(entry) => Some(Stored::of(&entry)),
            Err(error) if error.code() == ErrorCode::NotFound => None,
            Err(_) => return None,
        };
        let pair = match known.unstaged.get(path).filter(|_| comparison.new == State::WorkingTree) {
            None => Pair { old, new: indexed.staged.get(path).copied().unwrap_or(old), working: None },
            Some(Unstaged::Deleted) => Pair { old, ..Pair::default() },
            Some(Unstaged::Modified) => {
                let (new, content) = read_working_file(view, library, path)?;
                Pair { old, new: Some(new), working: Some(content) }
            }
        };
        if pair.old != pair.new {
            pairs.insert(path.clone(), pair);
        }
    }
    Some(pairs)
}

fn read_working_file(view: &View, library: &git2::Repository, path: &[u8]) -> Option<(Stored, Vec<u8>)> {
    let (repository, absolute) = (&view.repository, view.absolute(path));
    let place = view.door().enter_path(&absolute).ok().filter(|place| place.path() == absolute)?;
    let file = place.metadata().filter(|file| file.len() <= MAX_FILE_BYTES as u64)?;
    let content = place.bytes().ok().filter(|content| repository.stores_verbatim(library, path, content))?;
    let trusts_modes = ["core.filemode", "core.symlinks"].iter().all(|key| repository.config.is_on(key, true));
    let mode = if file.mode() & 0o100 == 0 { FileMode::Blob } else { FileMode::BlobExecutable };
    let id = repository.hash(ObjectType::Blob, &content).ok()?;
    trusts_modes.then_some((Stored { mode: mode.into(), id }, content))
}

fn print(view: &View, library: &git2::Repository, path: &[u8], pair: &Pair, how: &Comparison) -> Option<Vec<u8>> {
    let mut out = header(path, path);
    let mut kept_mode = String::new();
    match (pair.old.map(|old| old.mode), pair.new.map(|new| new.mode)) {
        (Some(old), Some(new)) if old == new => kept_mode = format!(" {old:o}"),
        (Some(old), Some(new)) => writeln!(out, "old mode {old:o}\nnew mode {new:o}").ok()?,
        (Some(old), None) => writeln!(out, "deleted file mode {old:o}").ok()?,
        (None, new) => writeln!(out, "new file mode {:o}", new?).ok()?,
    }
    let ids = [pair.old, pair.new].map(|side| side.map_or(view.repository.no_object(), |side| side.id));
    if ids[0] == ids[1] {
        return Some(out);
    }
    let objects = library.odb().ok()?;
    let least = shortest_hash_length(view)?;
    let [old_id, new_id] = ids.map(|id| abbreviated(&objects, id, least));
    writeln!(out, "index {old_id}..{new_id}{kept_mode}").ok()?;

    let blob = |side: Option<Stored>| match side {
        None => Some(Vec::new()),
        Some(side) if objects.read_header(side.id).ok()?.0 > MAX_FILE_BYTES => None,
        Some(side) => Some(objects.read(side.id).ok()?.data().to_vec()),
    };
    let old = blob(pair.old)?;
    let new = pair.working.as_deref().map(Cow::from).or_else(|| blob(pair.new).map(Cow::from))?;
    let labels = [("a/", pair.old), ("b/", pair.new)]
        .map(|(prefix, side)| side.map_or_else(|| b"/dev/null".into(), |_| quoted(prefix, path)));
    if [&old[..], &new].iter().any(|content| content[..content.len().min(SNIFFED_BYTES)].contains(&0)) {
        out.extend([b"Binary files ", &labels[0][..], b" and ", &labels[1], b" differ\n"].concat());
    } else if old != *new {
        for (sign, label) in [b"--- ", b"+++ "].iter().zip(&labels) {
            out.extend([&sign[..], label, if label.contains(&b' ') { b"\t\n" } else { b"\n" }].concat());
        }
        print_hunks(&old, &new, how.context.unwrap_or(3), &mut out).ok()?;
    }
    Some(out)
}

fn print_hunks(old: &[u8], new: &[u8], context: u32, out: &mut Vec<u8>) -> Result<(), git2::Error> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true).context_lines(context);
    Patch::from_buffers(old, None, new, None, Some(&mut options))?.print(&mut |_, _, line| {
        match line.origin() {
            'F' => {}
            // Git trims a function's name after it has cut it to length, and libgit2 before.
            'H' => out.extend(line.content().trim_ascii_end().iter().chain(b"\n")),
            sign @ (' ' | '+' | '-') => out.extend([sign as u8].iter().chain(line.content())),
            _ => out.extend(line.content()),
        }
        true
    })
}

fn shortest_hash_length(view: &View) -> Option<usize> {
    let (known, no_object) = (&view.repository.abbreviation, view.repository.no_object());
    if let Some(length) = known.get() {
        return Some(*length);
    }
    let short = view.git(&["rev-parse", "--short", &no_object.to_string()]).line().ok()?;
    Some(*known.get_or_init(|| short.len()))
}

/// The shortest start of `id` that no other object has.
fn abbreviated(objects: &git2::Odb, id: Oid, least: usize) -> String {
    let mut hex = id.to_string();
    let is_unique = |length: &usize| match objects.exists_prefix(id, *length) {
        Ok(found) => found == id,
        Err(error) => error.code() != ErrorCode::Ambiguous,
    };
    hex.truncate((least..hex.len()).find(is_unique).unwrap_or(hex.len()));
    hex
}
