//! A shard: the signatures of a set of files, in one immutable file.
//!
//! The files, in path order, are cut into pieces of whole lines, each with a signature of its own. A small file is
//! one piece, and a search reads only a few kilobytes of a large one.
//!
//! The file holds, in little-endian order:
//!
//! | Part | Content |
//! |-|-|
//! | stripes | see [`super::stripe`] |
//! | weights | [`SLOTS`] bytes in a base. Other shards have none, and use their base's |
//! | shapes | for each stripe, the words of a signature and the number of pieces |
//! | members | for each stripe, its pieces |
//! | pieces | file, first byte, length, lines before it |
//! | files | fingerprint (two numbers), size, start and end of the path |
//! | paths | their bytes |
//! | footer | the lengths of the last six parts, then a checksum of all before it |

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use base::os::files::read_exact_at;
use base::os::heap::{LargeBuffer, large_buffer};
use base::os::{FileFacts, Stat, as_path, bytes_of};
use base::stamps::Stamp;
use xxhash_rust::xxh3::Xxh3;

use super::grams::{SLOTS, Weights};
use super::source::{Fingerprint, Source};
use super::stripe::{Shape, Test, ones};
use crate::tree::targets::Span;

/// Seeds a base's checksum. Raise it with any change to this layout or to how signatures are made.
pub(super) const FORMAT: u64 = 5;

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

/// A shard's checksum.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ShardId(pub u64);

/// The checksum of a shard on top of `base` starts from the base's id, so that it opens with no other weights.
pub(super) fn new_checksum(base: Option<&Shard>) -> Xxh3 {
    Xxh3::with_seed(base.map_or(FORMAT, |base| base.id.0))
}

/// It is read whole and not mapped, since touching the map of a file that was cut short kills the process.
pub(super) struct Shard {
    pub id: ShardId,
    pub bytes: u64,
    file: File,
    stamp: Stamp,
    stripes: LargeBuffer,
    weights: Arc<[u8; SLOTS]>,
    shapes: Vec<u8>,
    members: Vec<u8>,
    pieces: Vec<u8>,
    files: Vec<u8>,
    paths: Vec<u8>,
}

impl Shard {
    /// `None` when it is damaged, of another format, or not on top of this base.
    pub fn open(file: File, base: Option<&Self>) -> Option<Self> {
        let stat = Stat::of_open(&file).ok()?;
        let mut end = stat.size();
        let mut take = |length: u32| {
            end = end.checked_sub(length.into())?;
            let mut part = vec![0; length as usize];
            read_exact_at(&file, &mut part, end).ok().map(|()| part)
        };
        let id = ShardId(u64::from_le_bytes(take(8)?.try_into().ok()?));
        let lengths = take(size_of::<Record<6>>() as u32)?;
        let [weights, shapes, members, pieces, files, paths] = numbers(records(&lengths).first()?);
        let (paths, files, pieces) = (take(paths)?, take(files)?, take(pieces)?);
        let (members, shapes, weights) = (take(members)?, take(shapes)?, take(weights)?);
        let mut stripes = large_buffer(end as usize).ok()?;
        read_exact_at(&file, &mut stripes, 0).ok()?;
        let mut checksum = new_checksum(base);
        let parts: [&[u8]; _] = [&stripes, &weights, &shapes, &members, &pieces, &files, &paths, &lengths];
        parts.into_iter().for_each(|part| checksum.update(part));
        (checksum.digest() == id.0).then_some(())?;
        let weights = match base {
            Some(base) => base.weights.clone(),
            None => Arc::<[u8]>::from(weights).try_into().ok()?,
        };
        let (bytes, stamp) = (stat.size(), Stamp::ignoring_renames(&stat));
        Some(Self { id, bytes, file, stamp, stripes, weights, shapes, members, pieces, files, paths })
    }

    /// Whether the file is as it was when it was opened.
    pub fn is_sound(&self) -> bool {
        Stat::of_open(&self.file).is_ok_and(|stat| Stamp::ignoring_renames(&stat) == self.stamp)
    }

    pub fn weights(&self) -> Weights<'_> {
        Weights::new(&self.weights)
    }

    /// Its files are numbered in path order.
    pub fn file_count(&self) -> usize {
        records::<5>(&self.files).len()
    }

    fn file(&self, file: usize) -> [u32; 5] {
        numbers(&records(&self.files)[file])
    }

    pub fn path(&self, file: usize) -> &Path {
        let [.., start, end] = self.file(file);
        as_path(&self.paths[start as usize..end as usize])
    }

    pub fn fingerprint(&self, file: usize) -> Fingerprint {
        let [low, high, ..] = self.file(file);
        Fingerprint(u64::from(high) << 32 | u64::from(low))
    }

    pub fn has_size(&self, file: usize, size: u64) -> bool {
        self.file(file)[2] == size as u32
    }

    /// The files below `folder` that may match, each with the lines that may, in order and on demand.
    pub fn candidates(&self, test: &Test, folder: &Path) -> impl Iterator<Item = (usize, Vec<Span>)> + use<'_> {
        let all = records::<4>(&self.pieces);
        let path = |piece: &Record<4>| self.path(numbers(piece)[0] as usize);
        let start = all.partition_point(|piece| path(piece) < folder);
        let end = all.partition_point(|piece| path(piece) < folder || path(piece).starts_with(folder));
        let passed = ones(self.passing(test, start..end));
        let mut pieces = passed.map(move |piece| numbers(&all[start + piece])).peekable();
        std::iter::from_fn(move || {
            let file = pieces.peek()?[0];
            let own = std::iter::from_fn(|| pieces.next_if(|piece| piece[0] == file));
            let spans = own.map(|[_, start, length, lines_before]| Span { start, length, lines_before }).collect();
            Some((file as usize, spans))
        })
    }

    /// One bit for each of the `wanted` pieces.
    fn passing(&self, test: &Test, wanted: Range<usize>) -> Vec<u64> {
        let mut passed = vec![0; wanted.len().div_ceil(64)];
        let (mut stripes, mut later_members) = (self.stripes.as_chunks().0, records::<1>(&self.members));
        for [words, pieces] in records(&self.shapes).iter().map(numbers) {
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

pub(super) fn file_record(source: &Source, Fingerprint(hash): Fingerprint, paths: &mut Vec<u8>) -> Record<5> {
    let start = paths.len() as u32;
    paths.extend_from_slice(bytes_of(&source.path));
    record([hash as u32, (hash >> 32) as u32, source.size as u32, start, paths.len() as u32])
}
