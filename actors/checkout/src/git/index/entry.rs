//! One entry of the index, in the layout of versions 2 and 3.

use std::fs::Metadata;
use std::io::Read;
use std::path::Path;

use base::os::{FileFacts, as_path, exact};
use git2::Oid;

use crate::git::trees::Stored;

/// Larger files are left to the command, which hashes them in pieces.
const MAX_HASHED_BYTES: u64 = 4 << 20;

/// The numbers that an entry starts with, in their order.
#[derive(Clone, Copy)]
enum Field {
    ChangedSeconds,
    ChangedNanoseconds,
    ModifiedSeconds,
    ModifiedNanoseconds,
    Device,
    Inode,
    Mode,
    Owner,
    Group,
    Size,
}

const FIELDS_BYTES: usize = 40;
const ASSUME_UNCHANGED: u16 = 0x8000;
const HAS_MORE_FLAGS: u16 = 0x4000;
const STAGE: u16 = 0x3000;
/// The flags end with the path's length, or with this if it is as long or longer.
pub(super) const LONG_PATH: u16 = 0x0FFF;
// Among the further flags.
const SKIP_WORKTREE: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) bytes: &'a [u8],
    /// The length of an object id.
    pub(super) id_bytes: usize,
}

/// Where the path starts in the entry at the start of `bytes`, and how long it is.
#[inline]
pub(super) fn path_position(bytes: &[u8], id_bytes: usize) -> Option<(usize, usize)> {
    let flags = u16::from_be_bytes(*bytes.get(FIELDS_BYTES + id_bytes..)?.first_chunk()?);
    let start = FIELDS_BYTES + id_bytes + if flags & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
    (flags & LONG_PATH != LONG_PATH).then_some((start, usize::from(flags & LONG_PATH)))
}

/// The length of an entry whose path ends here. At least one zero follows it.
pub(super) fn padded(path_end: usize) -> usize {
    (path_end + 1).next_multiple_of(8)
}

impl<'a> Entry<'a> {
    pub fn path(self) -> &'a [u8] {
        let (start, length) = path_position(self.bytes, self.id_bytes).expect("it was checked when it was read");
        &self.bytes[start..][..length]
    }

    pub fn stored(self) -> Stored {
        let id = Oid::from_bytes(&self.bytes[FIELDS_BYTES..][..self.id_bytes]).expect("it has an id's length");
        Stored { mode: self.mode(), id }
    }

    pub fn mode(self) -> u32 {
        self.field(Field::Mode)
    }

    /// That of the working file, cut to 32 bits. Zero also marks an entry whose content must be compared.
    pub fn size(self) -> u32 {
        self.field(Field::Size)
    }

    pub fn modified_seconds(self) -> i64 {
        self.field(Field::ModifiedSeconds).into()
    }

    /// The order of entries.
    pub(super) fn key(self) -> (&'a [u8], u16) {
        (self.path(), self.flags(0) & STAGE)
    }

    pub fn is_conflicted(self) -> bool {
        self.flags(0) & STAGE != 0
    }

    pub fn is_assumed_unchanged(self) -> bool {
        self.flags(0) & ASSUME_UNCHANGED != 0
    }

    pub fn skips_worktree(self) -> bool {
        self.more_flags() & SKIP_WORKTREE != 0
    }

    /// From `git add -N`.
    pub fn is_intent_to_add(self) -> bool {
        self.more_flags() & INTENT_TO_ADD != 0
    }

    /// Conflicted, assumed unchanged or outside a sparse checkout: git does not simply compare it.
    pub fn is_special(self) -> bool {
        self.is_conflicted() || self.is_assumed_unchanged() || self.skips_worktree()
    }

    /// Compares the very fields that git's index keeps, cut to their width, which a `Stamp` cannot.
    pub fn has_times_of(self, file: &Metadata) -> bool {
        let is_compared = |field: &Field| !matches!(field, Field::Device | Field::Owner | Field::Group);
        fields_of(file).into_iter().all(|(field, value)| !is_compared(&field) || self.field(field) == value)
    }

    /// The working file, if it is a regular one that is small enough to hash, with its metadata from before the reading.
    pub fn read_working_file(self, top: &Path) -> Option<(Metadata, Vec<u8>)> {
        let file = exact::open_file(&top.join(as_path(self.path()))).ok()?;
        let metadata = file.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_HASHED_BYTES)?;
        let mut content = Vec::with_capacity(metadata.len() as usize);
        file.take(MAX_HASHED_BYTES + 1).read_to_end(&mut content).ok()?;
        Some((metadata, content))
    }

    /// The bytes of an entry that knows nothing of its working file. It keeps the marks that a person has set on the
    /// entry that it replaces.
    pub(super) fn encode(path: &[u8], stored: Stored, replaced: Option<Entry>) -> Vec<u8> {
        let mut bytes = vec![0; FIELDS_BYTES];
        set_field(&mut bytes, Field::Mode, stored.mode);
        bytes.extend(stored.id.as_bytes());
        let flags = path.len() as u16 | replaced.map_or(0, |replaced| replaced.flags(0) & ASSUME_UNCHANGED);
        if replaced.is_some_and(Entry::skips_worktree) {
            bytes.extend([flags | HAS_MORE_FLAGS, SKIP_WORKTREE].map(u16::to_be_bytes).as_flattened());
        } else {
            bytes.extend(flags.to_be_bytes());
        }
        bytes.extend(path);
        bytes.resize(padded(bytes.len()), 0);
        bytes
    }

    /// The bytes of this entry, saying that a working file with this metadata needs no reading.
    pub(super) fn vouching_for(self, file: &Metadata) -> Vec<u8> {
        let mut bytes = self.bytes.to_vec();
        fields_of(file).into_iter().for_each(|(field, value)| set_field(&mut bytes, field, value));
        bytes
    }

    /// The bytes of this entry, saying that its working file must be read.
    pub(super) fn in_doubt(self) -> Vec<u8> {
        let mut bytes = self.bytes.to_vec();
        set_field(&mut bytes, Field::Size, 0);
        bytes
    }

    fn field(self, field: Field) -> u32 {
        u32::from_be_bytes(self.bytes.as_chunks().0[field as usize])
    }

    fn flags(self, position: usize) -> u16 {
        u16::from_be_bytes(self.bytes[FIELDS_BYTES + self.id_bytes..].as_chunks().0[position])
    }

    fn more_flags(self) -> u16 {
        if self.flags(0) & HAS_MORE_FLAGS == 0 { 0 } else { self.flags(1) }
    }
}

fn set_field(bytes: &mut [u8], field: Field, value: u32) {
    bytes.as_chunks_mut().0[field as usize] = value.to_be_bytes();
}

fn fields_of(file: &Metadata) -> [(Field, u32); 9] {
    let (changed, modified) = (file.changed_at(), file.modified_at());
    [
        (Field::ChangedSeconds, changed.seconds as u32),
        (Field::ChangedNanoseconds, changed.nanoseconds),
        (Field::ModifiedSeconds, modified.seconds as u32),
        (Field::ModifiedNanoseconds, modified.nanoseconds),
        (Field::Device, file.id().device as u32),
        (Field::Inode, file.id().inode as u32),
        (Field::Owner, file.owner()),
        (Field::Group, file.group()),
        (Field::Size, file.len() as u32),
    ]
}
