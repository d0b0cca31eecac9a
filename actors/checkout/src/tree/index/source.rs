//! Reading the files that are to be indexed, or recognised as indexed already.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use base::os::Stat;
use base::os::exact::open_file;
use base::stamps::{ChangeTime, Stamp};
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::tree::reading::{BINARY_PROBE, read_at, threads};

/// The files that a thread takes at a time.
pub(super) const BATCH: usize = 128;
/// A larger file is not indexed but always searched.
const LARGEST_FILE: u64 = 64 << 20;

/// A file as a snapshot has it.
pub(super) struct Source {
    /// Relative to the checkout.
    pub path: PathBuf,
    pub stamp: Stamp,
    pub size: u64,
    /// Whether a write right after the snapshot may have left the stamp as it is.
    pub recent: bool,
}

/// All that a search of a file can match.
pub(super) struct Text<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Whether the file may be searched in parts.
    pub in_parts: bool,
}

/// A hash of a [`Text`]. Files with the same one have the same pieces and signatures.
///
/// Git's blob ids would spare reading the files, but they prove nothing of a working file: line endings and filters,
/// even one that is no longer configured, give one blob many contents.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fingerprint(pub u64);

impl Fingerprint {
    pub fn of(text: Option<&Text>) -> Self {
        Self(text.map_or(0, |text| xxh3_64_with_seed(&text.bytes, text.in_parts.into())))
    }
}

/// Reads the files of one checkout.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub root: &'a Path,
    pub stop: &'a CancellationToken,
}

impl Reader<'_> {
    /// Once the clock has moved on, any write that comes after a file is read gives it another stamp.
    pub fn wait_for_clock<'s>(self, sources: impl IntoIterator<Item = &'s Source>) -> io::Result<()> {
        if sources.into_iter().any(|source| source.recent) {
            std::thread::sleep(ChangeTime::of(&Stat::at(self.root)?).tick());
        }
        Ok(())
    }

    /// Hands out `items` in numbered batches to a worker on each of several threads, which have this one's priority.
    pub fn in_batches<T: Sync, W: FnMut(usize, &[T]) -> io::Result<()>>(
        self,
        items: &[T],
        new_worker: impl Fn() -> W + Sync,
    ) -> io::Result<()> {
        let next_batch = AtomicUsize::new(0);
        let work = || {
            let mut worker = new_worker();
            loop {
                let number = next_batch.fetch_add(1, Ordering::Relaxed);
                let Some(batch) = items.chunks(BATCH).nth(number) else { return Ok(()) };
                worker(number, batch)?;
            }
        };
        std::thread::scope(|scope| {
            let helpers = 1..threads().min(items.len().div_ceil(BATCH));
            let others: Vec<_> = helpers.flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)).collect();
            let own: io::Result<()> = work();
            let outcomes = others.into_iter().map(|other| other.join().unwrap_or(Err(io::ErrorKind::Other.into())));
            outcomes.fold(own, Result::and)
        })
    }

    /// `None` for a file that cannot be indexed, or is not what the snapshot saw. It fails once told to stop.
    pub fn text<'b>(self, source: &Source, buffer: &'b mut Vec<u8>) -> io::Result<Option<Text<'b>>> {
        match self.stop.is_cancelled() {
            true => Err(io::ErrorKind::Interrupted.into()),
            false => Ok(read_text(self.root, source, buffer)),
        }
    }
}

fn read_text<'a>(root: &Path, source: &Source, buffer: &'a mut Vec<u8>) -> Option<Text<'a>> {
    let file = open_file(&root.join(&source.path)).ok()?;
    let start = read_at(&file, 0, source.size.min(BINARY_PROBE as u64) as usize, buffer).ok()?;
    let marked = encoding_rs::Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let transcoded = marked.filter(|encoding| *encoding != encoding_rs::UTF_8);
    let first_nul = memchr::memchr(0, start).filter(|_| transcoded.is_none());
    let (bytes, is_text) = match (first_nul, start.len()) {
        (Some(end), _) => (&buffer[..end], false),
        (None, length) if length as u64 == source.size => (&buffer[..length], true),
        _ if source.size > LARGEST_FILE => return None,
        _ => {
            let bytes = read_at(&file, 0, source.size as usize, buffer).ok()?;
            (bytes, memchr::memchr(0, bytes).is_none())
        }
    };
    Stat::of_open(&file).ok().filter(|stat| Stamp::of(stat) == source.stamp)?;
    Some(match transcoded {
        Some(encoding) => Text { bytes: encoding.decode(bytes).0.into_owned().into_bytes().into(), in_parts: false },
        None => Text { bytes: bytes.into(), in_parts: is_text && marked.is_none() },
    })
}
