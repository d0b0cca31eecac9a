//! Following a small edit of a large file through the lines around it alone, so that its cost does not grow with the file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use base::text::diff::shared_ends;
use base::text::{Version, after_lines, count_lines, count_newlines};

use super::follow::{Followed, follow_whole};
use super::maker::{Maker, Means};
use super::passage::Passage;
use super::state::State;
use crate::journal::{Claim, Ownership};
use crate::node::Node;

/// A comparison may pair an edited line with an equal one nearby.
const MARGIN: usize = 20;

type Lines = Range<usize>;

pub fn follow(passage: &Passage, maker: &Maker) -> Followed {
    // Any other change may be a loss, which takes the whole file to describe.
    let is_plain_edit = maker.means == Means::Edit && !passage.moves_base() && passage.moved_in.is_none();
    // What a formatter has moved may come from outside the window.
    let has_layout = passage.ownership.claims.iter().any(|claim| claim.owners.is_empty() && !claim.removed.is_empty());
    (is_plain_edit && !has_layout)
        .then(|| follow_in_window(passage, maker))
        .flatten()
        .unwrap_or_else(|| follow_whole(passage, maker))
}

fn follow_in_window(passage: &Passage, maker: &Maker) -> Option<Followed> {
    let Passage { new_base: base, before, after, ownership, .. } = *passage;
    let [base_text, old_text, new_text] =
        [base, before, after].map(|state| state.content.as_deref().filter(|_| !state.is_opaque()));
    let (base_text, old_text, new_text) = (base_text?, old_text?, new_text.filter(|_| after.node != base.node)?);
    let (added, removed) = (sorted(ownership, |claim| &claim.added), sorted(ownership, |claim| &claim.removed));
    let ((same_start, same_end), old_count) = (shared_ends(old_text, new_text), count_lines(old_text));

    // It lies between two lines that the file and its base have in common, or the file's ends.
    let mut old = count_newlines(&old_text[..same_start]).saturating_sub(MARGIN)
        ..(old_count + MARGIN).saturating_sub(count_newlines(&old_text[old_text.len() - same_end..])).min(old_count);
    added
        .iter()
        .rev()
        .for_each(|lines| old.start = if lines.end >= old.start { old.start.min(lines.start) } else { old.start });
    added.iter().for_each(|lines| old.end = if lines.start <= old.end { old.end.max(lines.end) } else { old.end });
    let in_base = |line| line_in_base(line, &added, &removed);
    let of_base = old.start.checked_sub(1).map_or(0, |line| in_base(line) + 1)..in_base(old.end);
    let new = old.start..(old.end + count_lines(new_text)).checked_sub(old_count)?;

    let (base, before, after) =
        (part(base, base_text, &of_base)?, part(before, old_text, &old)?, part(after, new_text, &new)?);
    let inside = moved(&ownership.claims, |lines| clipped(lines, &old, 0), |lines| clipped(lines, &of_base, 0));
    let inside = Ownership { claims: inside, absent: ownership.absent.clone(), moved: None };
    let followed = follow_whole(&Passage::in_place(&base, &before, &after, &inside), maker);

    let (start, rest) = (|window: &Lines| 0..window.start, |window: &Lines| window.end..usize::MAX);
    let all = 0..usize::MAX;
    let claims = [
        moved(&ownership.claims, |lines| clipped(lines, &start(&old), 0), |lines| clipped(lines, &start(&of_base), 0)),
        moved(
            &followed.ownership.claims,
            |lines| clipped(lines, &all, new.start),
            |lines| clipped(lines, &all, of_base.start),
        ),
        moved(
            &ownership.claims,
            |lines| clipped(lines, &rest(&old), new.end),
            |lines| clipped(lines, &rest(&of_base), of_base.end),
        ),
    ];
    Some(Followed { ownership: Ownership { claims: joined(claims.concat()), ..followed.ownership }, ..followed })
}

fn sorted(ownership: &Ownership, side: impl Fn(&Claim) -> &Vec<Lines>) -> Vec<Lines> {
    let mut all = Vec::from_iter(ownership.claims.iter().flat_map(side).cloned());
    all.sort_unstable_by_key(|lines| lines.start);
    all
}

/// For a line that the file has in common with its base, or the one after its last.
fn line_in_base(line: usize, added: &[Lines], removed: &[Lines]) -> usize {
    let rank = line - added.iter().filter(|lines| lines.end <= line).map(Lines::len).sum::<usize>();
    removed.iter().fold(rank, |line, lines| if lines.start <= line { line + lines.len() } else { line })
}

/// `None` if it has no lines, since that would be another kind of file.
fn part(state: &State, text: &[u8], lines: &Lines) -> Option<State> {
    let rest = &text[after_lines(text, lines.start)..];
    let content = rest[..after_lines(rest, lines.len())].to_vec();
    let node = Node { version: Version::of(&content), ..state.node? };
    Some(State::new(node, Some(Arc::new(content)))).filter(|part| !part.is_opaque())
}

/// Those of `lines` that are in `window`, numbered as if that began at `start`.
fn clipped(lines: &Lines, window: &Lines, start: usize) -> Option<Lines> {
    let (first, end) = (lines.start.max(window.start), lines.end.min(window.end));
    (first < end).then(|| first - window.start + start..end - window.start + start)
}

fn moved(
    claims: &[Claim],
    added: impl Fn(&Lines) -> Option<Lines>,
    removed: impl Fn(&Lines) -> Option<Lines>,
) -> Vec<Claim> {
    let claims = claims.iter().map(|claim| Claim {
        owners: claim.owners.clone(),
        added: claim.added.iter().filter_map(&added).collect(),
        removed: claim.removed.iter().filter_map(&removed).collect(),
    });
    claims.filter(|claim| !claim.added.is_empty() || !claim.removed.is_empty()).collect()
}

/// One claim for each set of owners.
fn joined(claims: Vec<Claim>) -> Vec<Claim> {
    let mut by_owners = BTreeMap::<_, Claim>::new();
    for Claim { owners, added, removed } in claims {
        let claim = by_owners.entry(owners.clone()).or_insert_with(|| Claim { owners, ..Claim::default() });
        claim.added.extend(added);
        claim.removed.extend(removed);
    }
    by_owners.into_values().collect()
}
