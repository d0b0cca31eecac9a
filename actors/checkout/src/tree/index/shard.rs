//! A shard: the signatures of a set of files, in one immutable, mapped file.
//!
//! The files, in path order, are cut into pieces of whole lines, each with a signature of its own. A small file is
//! one piece, and a search reads only a few kilobytes of a large one.
//!
//! The file holds, in little-endian order:
//!
//! | Part | Content |
//! |-|-|
//! | stripes | see [`super::stripe`] |
//! | weights | [`SLOTS`] bytes |
//! | shapes | for each stripe, the words of a signature and the number of pieces |
//! | members | for each stripe, its pieces |
//! | pieces | file, first byte, length, lines before it |
//! | files | stamp (two numbers), start and end of the path |
//! | paths | their bytes |
//! | footer | the lengths of the last five parts, then a checksum of all before it |

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use base::os::{Stat, as_path, bytes_of};
use base::stamps::Stamp;
use memmap2::{Mmap, MmapOptions};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::grams::{SLOTS, Weights};
use super::query::Query;
use super::stripe::{Shape, Test, ones};
use crate::tree::targets::Span;

/// Seeds the checksum. Raise it with any change to this layout or to how signatures are made.
pub(super) const FORMAT: u64 = 4;

/// Some 32-bit numbers.
pub(super) type Record<const N: usize> = [[u8; 4]; N];

pub(super) fn record<const N: usize>(numbers: [u32; N]) -> Record<N> {
    numbers.map(u32::to_le_bytes)
}

fn numbers<const N: usize>(record: &Record<N>) -> [u32; N] {
    record.map(u32::from_le_bytes)
}

fn records<const N: usize>(bytes: &[u8]) -> &[Record<N>] {
    bytes.as_chunks().0.as_chunks().0
}

pub(super) struct Shard {
    file: File,
    stamp: Stamp,
    map: Mmap,
}

/// The parts of a shard.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    stripes: &'a [[u8; 8]],
    weights: Weights<'a>,
    shapes: &'a [Record<2>],
    members: &'a [Record<1>],
    pieces: &'a [Record<4>],
    files: &'a [Record<4>],
    paths: &'a [u8],
}

impl Shard {
    /// `None` when it is damaged or of another format.
    pub fn open(file: File) -> Option<Self> {
        let stamp = content_stamp(&file)?;
        // SAFETY: shards are replaced by renaming, never written to, and `parts` checks that nobody else has.
        let map = unsafe { MmapOptions::new().populate().map(&file) }.ok()?;
        let (body, checksum) = map.split_last_chunk()?;
        (xxh3_64_with_seed(body, FORMAT) == u64::from_le_bytes(*checksum)).then_some(Self { file, stamp, map })
    }

    /// `None` when the file was changed after it was opened.
    pub fn parts(&self) -> Option<Parts<'_>> {
        content_stamp(&self.file).filter(|stamp| *stamp == self.stamp)?;
        let (mut rest, _checksum) = self.map.split_last_chunk::<8>()?;
        let mut take = |length: u32| rest.split_off(rest.len().checked_sub(length as usize)?..);
        let [shapes, members, pieces, files, paths] = numbers(records(take(size_of::<Record<5>>() as u32)?).first()?);
        let (paths, files, pieces) = (take(paths)?, records(take(files)?), records(take(pieces)?));
        let (members, shapes) = (records(take(members)?), records(take(shapes)?));
        let weights = Weights::new(take(SLOTS as u32)?.try_into().ok()?);
        Some(Parts { stripes: rest.as_chunks().0, weights, shapes, members, pieces, files, paths })
    }

    pub fn bytes(&self) -> u64 {
        self.map.len() as u64
    }
}

fn content_stamp(file: &File) -> Option<Stamp> {
    Stat::of_open(file).ok().map(|stat| Stamp::ignoring_renames(&stat))
}

impl<'a> Parts<'a> {
    /// The path and stamp of each file, in path order.
    pub fn files(self) -> impl Iterator<Item = (&'a Path, Stamp)> {
        self.files.iter().map(move |file| self.file(file))
    }

    fn file(self, file: &Record<4>) -> (&'a Path, Stamp) {
        let [low, high, start, end] = numbers(file);
        (as_path(&self.paths[start as usize..end as usize]), Stamp(u64::from(high) << 32 | u64::from(low)))
    }

    /// The files below `folder` that may match, each with the lines that may, in order and on demand.
    /// `None` when the query rules nothing out.
    pub fn candidates(self, query: &Query, folder: &Path) -> Option<impl Iterator<Item = Candidate<'a>> + use<'a>> {
        let test = Test::of(query, self.weights)?;
        let path = |piece: &Record<4>| self.file(&self.files[numbers(piece)[0] as usize]).0;
        let start = self.pieces.partition_point(|piece| path(piece) < folder);
        let end = self.pieces.partition_point(|piece| path(piece) < folder || path(piece).starts_with(folder));
        let passed = ones(self.passing(&test, start..end));
        let mut pieces = passed.map(move |piece| numbers(&self.pieces[start + piece])).peekable();
        Some(std::iter::from_fn(move || {
            let file = pieces.peek()?[0];
            let own = std::iter::from_fn(|| pieces.next_if(|piece| piece[0] == file));
            let spans = own.map(|[_, start, length, lines_before]| Span { start, length, lines_before }).collect();
            let (path, stamp) = self.file(&self.files[file as usize]);
            Some((path, stamp, spans))
        }))
    }

    /// One bit for each of the `wanted` pieces.
    fn passing(self, test: &Test, wanted: Range<usize>) -> Vec<u64> {
        let mut passed = vec![0; wanted.len().div_ceil(64)];
        let (mut stripes, mut later_members) = (self.stripes, self.members);
        for [words, pieces] in self.shapes.iter().map(numbers) {
            let shape = Shape { words: words as usize, pieces: pieces as usize };
            let (stripe, members);
            (stripe, stripes) = stripes.split_at(shape.stored_words());
            (members, later_members) = later_members.split_at(shape.pieces);
            let piece = |place: usize| numbers(&members[place])[0] as usize;
            if piece(0) < wanted.end && piece(shape.pieces - 1) >= wanted.start {
                test.apply(shape, stripe, |place| {
                    if wanted.contains(&piece(place)) {
                        let bit = piece(place) - wanted.start;
                        passed[bit / 64] |= 1 << (bit % 64);
                    }
                });
            }
        }
        passed
    }
}

/// A file, its stamp when it was indexed, and the lines that may match while it has that stamp.
type Candidate<'a> = (&'a Path, Stamp, Vec<Span>);

pub(super) fn file_record(stamp: Stamp, path: &Path, paths: &mut Vec<u8>) -> Record<4> {
    let start = paths.len() as u32;
    paths.extend_from_slice(bytes_of(path));
    record([stamp.0 as u32, (stamp.0 >> 32) as u32, start, paths.len() as u32])
}
