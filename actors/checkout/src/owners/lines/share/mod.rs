//! Dividing a file's uncommitted lines into those that a commit takes and those that stay.

mod ends;
mod layout;
mod order;
mod tangles;

use std::ops::Range;

use super::alignment::{Alignment, Gap};
use super::kinship::Kinship;
use super::marks::{Mark, Marks};
use super::state::State;
use crate::journal::{Owners, Ownership};

/// What a commit does with a line that has owners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Taken,
    Left,
    /// It takes the lines of one of its owners, and not of another.
    Disputed,
}

/// Which line of the base and of the file a line is.
type Source = (Option<usize>, Option<usize>);

/// The base with some of a file's changes.
pub struct Share {
    pub content: Vec<u8>,
    /// For each of its lines.
    pub(super) sources: Vec<Source>,
}

/// Why the lines that are taken cannot go without those that are left.
#[derive(Clone, Debug, PartialEq)]
pub enum Tangle {
    /// At these lines of the file, counted from 1.
    Lines(Vec<Range<usize>>),
    /// The file is new, and one of the others has made it.
    NewFile,
    /// It is deleted, or has no lines of text.
    WholeFile,
}

/// For a file that has both kinds of lines.
pub fn share(
    base: &State,
    file: &State,
    ownership: &Ownership,
    fate: impl Fn(&Owners) -> Fate,
) -> Result<Share, Tangle> {
    let (old, new) = (base.lines(), file.lines());
    let marks = Marks::of(&ownership.claims, new.len(), old.len());
    let alignment = Alignment::implied_by(&marks, &old, &new);
    let fits = marks.added.iter().zip(&alignment.old_of).all(|(mark, paired)| mark.is_some() != paired.is_some());
    if base.is_opaque() || file.is_opaque() || file.node.is_none() || !fits {
        return Err(Tangle::WholeFile);
    }
    let gaps = alignment.gaps();
    let fates = |marks: &[Mark]| {
        marks.iter().map(|mark| mark.as_deref().filter(|owners| !owners.is_empty()).map(&fate)).collect()
    };
    let mut division = Division {
        kinship: Kinship::of(&gaps, &old, &new),
        removed: fates(&marks.removed),
        added: fates(&marks.added),
        old: &old,
        new: &new,
        marks: &marks,
        gaps: &gaps,
    };
    division.join_layout();
    let (sources, lines) = division.lines();
    division.check(&sources, &lines)?;
    Ok(division.share(sources, &lines))
}

struct Division<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    marks: &'a Marks,
    gaps: &'a [Gap],
    /// From the base to the file.
    kinship: Kinship,
    /// For each line of the base and of the file. A changed line with none stays.
    removed: Vec<Option<Fate>>,
    added: Vec<Option<Fate>>,
}

impl Division<'_> {
    fn sources(&self, line: usize) -> &[usize] {
        self.kinship.descent(line).map_or(&[], |descent| &descent.sources)
    }

    fn gap_of_old(&self, line: usize) -> Option<&Gap> {
        self.gaps.get(self.gaps.partition_point(|gap| gap.old.end <= line))
    }
}

fn is_taken(fate: Option<Fate>) -> bool {
    fate == Some(Fate::Taken)
}
