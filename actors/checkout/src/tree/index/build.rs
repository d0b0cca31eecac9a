//! Writing a shard, on several threads, in one pass over the files and with little memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::mem::take;
use std::path::Path;

use base::os::exact::open_file;
use base::os::files::read_exact_at;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::grams::{self, Weights};
use super::shard::{Record, Shard, ShardId, file_record, new_checksum, record};
use super::signature::{Signature, Signer, saturated};
use super::source::{BATCH, Fingerprint, Reader, Source, Text};
use super::stripe::{Shape, lay_out};
use crate::tree::targets::Span;

/// A signature is checked for room after about this much text.
const STEP: usize = 1900;
/// Bounds what a false hit costs where the text repeats itself.
const LONGEST_PIECE: usize = 128 << 10;
const SAMPLED_FILES: usize = 2048;
const SAMPLED_BYTES: u64 = 8 << 10;

/// Writes a base, or a shard on top of `base`. `sources` are in path order.
pub(super) fn build(sources: &[Source], base: Option<&Shard>, output: &File, reader: Reader) -> io::Result<ShardId> {
    reader.wait_for_clock(sources)?;
    let table = if base.is_none() { grams::weigh(samples(reader.root, sources)) } else { Vec::new() };
    let weights = match base {
        Some(base) => base.weights(),
        None => Weights::new(table.as_slice().try_into().map_err(io::Error::other)?),
    };
    let writer = Mutex::new(Writer::new(output, new_checksum(base)));
    reader.in_batches(sources, || {
        let (mut buffer, mut signer, writer) = (Vec::new(), Signer::new(weights), &writer);
        move |number, sources: &[Source]| {
            let mut batch = Batch::default();
            for (source, file) in sources.iter().zip((number * BATCH) as u32..) {
                let text = reader.text(source, &mut buffer)?;
                batch.fingerprints.push(Fingerprint::of(text.as_ref()));
                let Some(Text { bytes, in_parts }) = text else {
                    batch.pieces.push(Piece { file, span: Span::WHOLE, signature: saturated() });
                    continue;
                };
                for (span, signature) in cut(&bytes, &mut signer) {
                    batch.pieces.push(Piece { file, span: if in_parts { span } else { Span::WHOLE }, signature });
                }
            }
            writer.lock().accept(number, batch)
        }
    })?;
    writer.into_inner().finish(&table, sources)
}

/// Text from all over the files, in lots of about a piece.
fn samples(root: &Path, sources: &[Source]) -> impl Iterator<Item = Vec<u8>> {
    let mut excerpts = sources.iter().step_by(sources.len().div_ceil(SAMPLED_FILES).max(1)).filter_map(|source| {
        let mut excerpt = vec![0; source.size.min(SAMPLED_BYTES) as usize];
        let start = (source.size - excerpt.len() as u64) / 2;
        read_exact_at(&open_file(&root.join(&source.path)).ok()?, &mut excerpt, start).ok()?;
        Some(excerpt).filter(|excerpt| !excerpt.contains(&0))
    });
    std::iter::from_fn(move || {
        let mut sample = excerpts.next()?;
        while (sample.len() as u64) < 3 * SAMPLED_BYTES / 2
            && let Some(more) = excerpts.next()
        {
            sample.extend(more);
        }
        Some(sample)
    })
}

#[derive(Default)]
struct Batch {
    fingerprints: Vec<Fingerprint>,
    pieces: Vec<Piece>,
}

struct Piece {
    file: u32,
    span: Span,
    signature: Signature,
}

/// The pieces of a text.
fn cut(text: &[u8], signer: &mut Signer) -> impl Iterator<Item = (Span, Signature)> {
    let (mut start, mut lines_before) = (0, 0);
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let mut length = 0;
        while length < rest.len().min(LONGEST_PIECE) {
            let at_least = rest.len().min(length + STEP);
            let next = memchr::memchr(b'\n', &rest[at_least..]).map_or(rest.len(), |at| at_least + at + 1);
            if !signer.accepts(&rest[length..next]) {
                break;
            }
            length = next;
        }
        let span = Span { start: start as u32, length: length as u32, lines_before };
        start += length;
        if start < text.len() {
            lines_before += memchr::memchr_iter(b'\n', &rest[..length]).count() as u32;
        }
        Some((span, signer.finish()))
    })
}

/// Puts batches back in order and lays them out as [`super::shard`] describes.
struct Writer<'a> {
    output: &'a File,
    checksum: Xxh3,
    next_batch: usize,
    early: BTreeMap<usize, Batch>,
    fingerprints: Vec<Fingerprint>,
    /// The signatures and members of the stripes that are not full yet, by the size of their signatures.
    open: BTreeMap<usize, (Vec<Signature>, Vec<Record<1>>)>,
    shapes: Vec<Record<2>>,
    members: Vec<Record<1>>,
    pieces: Vec<Record<4>>,
}

impl<'a> Writer<'a> {
    fn new(output: &'a File, checksum: Xxh3) -> Self {
        Self {
            output,
            checksum,
            next_batch: 0,
            early: BTreeMap::new(),
            fingerprints: Vec::new(),
            open: BTreeMap::new(),
            shapes: Vec::new(),
            members: Vec::new(),
            pieces: Vec::new(),
        }
    }

    fn accept(&mut self, number: usize, batch: Batch) -> io::Result<()> {
        self.early.insert(number, batch);
        while let Some(batch) = self.early.remove(&self.next_batch) {
            self.next_batch += 1;
            self.fingerprints.extend(batch.fingerprints);
            for Piece { file, span, signature } in batch.pieces {
                let words = signature.len();
                let (signatures, members) = self.open.entry(words).or_default();
                signatures.push(signature);
                members.push(record([self.pieces.len() as u32]));
                self.pieces.push(record([file, span.start, span.length, span.lines_before]));
                if (Shape { words, pieces: members.len() }).is_full() {
                    self.close_stripe(words)?;
                }
            }
        }
        Ok(())
    }

    fn close_stripe(&mut self, words: usize) -> io::Result<()> {
        let (signatures, members) = self.open.remove(&words).unwrap_or_default();
        let shape = Shape { words, pieces: members.len() };
        self.shapes.push(record([words as u32, members.len() as u32]));
        self.members.extend(members);
        self.write(lay_out(shape, &signatures).as_flattened())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.update(bytes);
        self.output.write_all(bytes)
    }

    fn finish(mut self, weights: &[u8], sources: &[Source]) -> io::Result<ShardId> {
        while let Some(words) = self.open.keys().next().copied() {
            self.close_stripe(words)?;
        }
        let mut paths = Vec::new();
        let files = sources.iter().zip(&self.fingerprints);
        let files: Vec<_> = files.map(|(source, fingerprint)| file_record(source, *fingerprint, &mut paths)).collect();
        let (shapes, members, pieces) = (take(&mut self.shapes), take(&mut self.members), take(&mut self.pieces));
        let tables = [weights, bytes_of(&shapes), bytes_of(&members), bytes_of(&pieces), bytes_of(&files), &paths];
        tables.iter().try_for_each(|table| self.write(table))?;
        self.write(record(tables.map(|table| table.len() as u32)).as_flattened())?;
        let id = self.checksum.digest();
        self.output.write_all(&id.to_le_bytes()).map(|()| ShardId(id))
    }
}

fn bytes_of<const N: usize>(records: &[Record<N>]) -> &[u8] {
    records.as_flattened().as_flattened()
}
