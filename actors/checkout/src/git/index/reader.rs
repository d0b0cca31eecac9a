//! Reading an index file from start to end, through a window that stays in the processor's cache.

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use super::entry::{Entry, LONG_PATH, padded, path_position};

pub const SIGNATURE: &[u8; 4] = b"DIRC";
/// The version in which each path is stored as its difference from the one before.
pub const COMPRESSED_VERSION: u32 = 4;
const WINDOW_BYTES: usize = 128 << 10;
const MAX_ENTRY_BYTES: usize = 128 + LONG_PATH as usize;

/// What follows the entries.
pub struct Extension {
    pub name: [u8; 4],
    pub data: Vec<u8>,
}

/// Each method gives `None` for a file that it cannot read or does not understand.
pub struct Reader<'a> {
    file: &'a File,
    pub version: u32,
    pub count: u32,
    id_bytes: usize,
    window: Vec<u8>,
    /// The part of the window that is yet to be used.
    unused: Range<usize>,
    /// The last entry of a compressed index, as the other versions would have it, and its path.
    expanded: Vec<u8>,
    path: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub fn new(mut file: &'a File, id_bytes: usize) -> Option<Self> {
        let mut header = [[0; 4]; 3];
        file.read_exact(header.as_flattened_mut()).ok()?;
        let [_, version, count] = header.map(u32::from_be_bytes);
        let window = vec![0; WINDOW_BYTES];
        let reader =
            Self { file, version, count, id_bytes, window, unused: 0..0, expanded: Vec::new(), path: Vec::new() };
        (header[0] == *SIGNATURE && (2..=COMPRESSED_VERSION).contains(&version)).then_some(reader)
    }

    /// Passes over these whole entries, if they come next in just these bytes.
    pub fn skip(&mut self, entries: &[u8]) -> bool {
        let are_next =
            self.version != COMPRESSED_VERSION && self.ahead(entries.len()).is_some_and(|it| it.starts_with(entries));
        self.unused.start += if are_next { entries.len() } else { 0 };
        are_next
    }

    pub fn next_entry(&mut self) -> Option<Entry<'_>> {
        let id_bytes = self.id_bytes;
        let (path_start, path_length) = path_position(self.ahead(MAX_ENTRY_BYTES)?, id_bytes)?;
        if self.version == COMPRESSED_VERSION {
            return self.expand(path_start, path_length);
        }
        let bytes = self.window[self.unused.clone()].get(..padded(path_start + path_length))?;
        self.unused.start += bytes.len();
        Some(Entry { bytes, id_bytes: self.id_bytes })
    }

    /// The entry has how many bytes to drop from the last path, and then what to add. Its path's length tells both.
    fn expand(&mut self, path_start: usize, path_length: usize) -> Option<Entry<'_>> {
        let (fields, rest) = self.window[self.unused.clone()].split_at_checked(path_start)?;
        let (number, rest) = rest.split_at(rest.iter().position(|byte| byte & 0x80 == 0)? + 1);
        let added = &rest[..memchr::memchr(0, rest)?];
        let kept = path_length.checked_sub(added.len()).filter(|kept| *kept <= self.path.len())?;
        self.path.truncate(kept);
        self.path.extend_from_slice(added);
        self.expanded.clear();
        self.expanded.extend_from_slice(fields);
        self.expanded.extend_from_slice(&self.path);
        self.expanded.resize(padded(path_start + path_length), 0);
        self.unused.start += path_start + number.len() + added.len() + 1;
        Some(Entry { bytes: &self.expanded, id_bytes: self.id_bytes })
    }

    /// Those after the last entry. One whose name starts with no capital changes what the entries mean, as in a split
    /// or a sparse index.
    pub fn extensions(mut self) -> Option<Vec<Extension>> {
        let mut tail = self.window[self.unused].to_vec();
        self.file.read_to_end(&mut tail).ok()?;
        let mut rest = &tail[..tail.len().checked_sub(self.id_bytes)?];
        let mut extensions = Vec::new();
        while !rest.is_empty() {
            let (name, after) = rest.split_first_chunk().filter(|(name, _)| name[0].is_ascii_uppercase())?;
            let (length, after) = after.split_first_chunk()?;
            let (data, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
            extensions.push(Extension { name: *name, data: data.into() });
            rest = after;
        }
        Some(extensions)
    }

    /// What comes next: at least this much, unless the file or the window is too short.
    #[inline]
    fn ahead(&mut self, wanted: usize) -> Option<&[u8]> {
        while self.unused.len() < wanted {
            self.window.copy_within(self.unused.clone(), 0);
            self.unused = 0..self.unused.len();
            match self.file.read(&mut self.window[self.unused.end..]).ok()? {
                0 => break,
                length => self.unused.end += length,
            }
        }
        Some(&self.window[self.unused.clone()])
    }
}
