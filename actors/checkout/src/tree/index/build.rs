//! Writing a shard, on several threads, in one pass over the files and with little memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use base::os::Stat;
use base::os::exact::open_file;
use base::os::files::read_exact_at;
use base::stamps::Stamp;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::Xxh3;

use super::grams::{self, Weights};
use super::shard::{FORMAT, Record, file_record, record};
use super::signature::{Signature, Signer, saturated};
use super::stripe::{Shape, lay_out};
use crate::tree::reading::{BINARY_PROBE, read_at, threads};
use crate::tree::targets::Span;

/// The files that a thread takes at a time.
const BATCH: usize = 128;
/// A signature is checked for room after about this much text.
const STEP: usize = 1900;
/// Bounds what a false hit costs where the text repeats itself.
const LONGEST_PIECE: usize = 128 << 10;
/// A larger file is not indexed but always searched.
const LARGEST_FILE: u64 = 64 << 20;
const SAMPLED_FILES: usize = 2048;
const SAMPLED_BYTES: u64 = 8 << 10;

pub(super) struct Source {
    /// Relative to the checkout.
    pub path: PathBuf,
    pub stamp: Stamp,
    pub size: u64,
}

/// `sources` are in path order.
pub(super) fn build(root: &Path, sources: &[Source], output: &File, stop: &CancellationToken) -> io::Result<()> {
    let table = grams::weigh(samples(root, sources));
    let weights = Weights::new(table.as_slice().try_into().map_err(io::Error::other)?);
    let writer = Mutex::new(Writer::new(output));
    let next_batch = AtomicUsize::new(0);
    let work = || {
        let (mut buffer, mut signer) = (Vec::new(), Signer::new(weights));
        loop {
            let number = next_batch.fetch_add(1, Ordering::Relaxed);
            let Some(sources) = sources.chunks(BATCH).nth(number) else { return Ok(()) };
            let mut batch = Vec::new();
            for (source, file) in sources.iter().zip((number * BATCH) as u32..) {
                if stop.is_cancelled() {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                let Some((text, in_parts)) = read_text(root, source, &mut buffer) else {
                    batch.push(Piece { file, span: Span::WHOLE, signature: saturated() });
                    continue;
                };
                for (span, signature) in cut(&text, &mut signer) {
                    batch.push(Piece { file, span: if in_parts { span } else { Span::WHOLE }, signature });
                }
            }
            writer.lock().accept(number, batch)?;
        }
    };
    std::thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads()).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)).collect();
        let own: io::Result<()> = work();
        others.into_iter().map(|other| other.join().unwrap_or(Err(io::ErrorKind::Other.into()))).fold(own, Result::and)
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

/// All that a search of the file can match, and whether it may be searched in parts.
/// `None` for a file that cannot be indexed, or is not what the snapshot saw.
fn read_text<'a>(root: &Path, source: &Source, buffer: &'a mut Vec<u8>) -> Option<(Cow<'a, [u8]>, bool)> {
    let file = open_file(&root.join(&source.path)).ok()?;
    Stat::of_open(&file).ok().filter(|stat| Stamp::of(stat) == source.stamp)?;
    let start = read_at(&file, 0, source.size.min(BINARY_PROBE as u64) as usize, buffer).ok()?;
    let marked = encoding_rs::Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let transcoded = marked.filter(|encoding| *encoding != encoding_rs::UTF_8);
    let first_nul = memchr::memchr(0, start).filter(|_| transcoded.is_none());
    let text = match (first_nul, start.len()) {
        (Some(end), _) => return Some((buffer[..end].into(), false)),
        (None, length) if length as u64 == source.size => &buffer[..length],
        _ if source.size > LARGEST_FILE => return None,
        _ => read_at(&file, 0, source.size as usize, buffer).ok()?,
    };
    Some(match transcoded {
        Some(encoding) => (encoding.decode(text).0.into_owned().into_bytes().into(), false),
        None => (text.into(), marked.is_none() && memchr::memchr(0, text).is_none()),
    })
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
    early: BTreeMap<usize, Vec<Piece>>,
    /// The signatures and members of the stripes that are not full yet, by the size of their signatures.
    open: BTreeMap<usize, (Vec<Signature>, Vec<Record<1>>)>,
    shapes: Vec<Record<2>>,
    members: Vec<Record<1>>,
    pieces: Vec<Record<4>>,
}

impl<'a> Writer<'a> {
    fn new(output: &'a File) -> Self {
        Self {
            output,
            checksum: Xxh3::with_seed(FORMAT),
            next_batch: 0,
            early: BTreeMap::new(),
            open: BTreeMap::new(),
            shapes: Vec::new(),
            members: Vec::new(),
            pieces: Vec::new(),
        }
    }

    fn accept(&mut self, number: usize, batch: Vec<Piece>) -> io::Result<()> {
        self.early.insert(number, batch);
        while let Some(batch) = self.early.remove(&self.next_batch) {
            self.next_batch += 1;
            for Piece { file, span, signature } in batch {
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

    fn finish(mut self, weights: &[u8], sources: &[Source]) -> io::Result<()> {
        while let Some(words) = self.open.keys().next().copied() {
            self.close_stripe(words)?;
        }
        let mut paths = Vec::new();
        let files: Vec<_> = sources.iter().map(|source| file_record(source.stamp, &source.path, &mut paths)).collect();
        let (shapes, members, pieces) = (take(&mut self.shapes), take(&mut self.members), take(&mut self.pieces));
        let tables = [bytes_of(&shapes), bytes_of(&members), bytes_of(&pieces), bytes_of(&files), &paths];
        self.write(weights)?;
        tables.iter().try_for_each(|table| self.write(table))?;
        self.write(record(tables.map(|table| table.len() as u32)).as_flattened())?;
        self.output.write_all(&self.checksum.digest().to_le_bytes())
    }
}

fn bytes_of<const N: usize>(records: &[Record<N>]) -> &[u8] {
    records.as_flattened().as_flattened()
}
