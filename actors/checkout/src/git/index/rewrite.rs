//! Writing an index with some entries changed, in process.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Write};

use bstr::ByteSlice;
use git2::{ObjectFormat, ObjectType};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::cache_tree;
use super::entry::{Entry, LONG_PATH};
use super::file::IndexFile;
use super::reader::{COMPRESSED_VERSION, SIGNATURE};
use crate::git::repository::Repository;
use crate::git::trees::Stored;

/// How much is hashed and written at a time.
const PIECE_BYTES: usize = 128 << 10;

/// What each path is to have. `None` removes it.
pub type Wanted<'a> = BTreeMap<&'a [u8], Option<Stored>>;

pub struct Rewrite<'a> {
    repository: &'a Repository,
    old: &'a IndexFile,
    wanted: &'a Wanted<'a>,
    extensions: Vec<u8>,
}

impl<'a> Rewrite<'a> {
    /// `None` where it takes git to keep the index right.
    pub fn plan(repository: &'a Repository, old: &'a IndexFile, wanted: &'a Wanted) -> Option<Self> {
        let holds_a_change =
            |folder: &[u8]| wanted.range(folder..).next().is_some_and(|(path, _)| path.starts_with(folder));
        let clashes = |path: &[u8]| {
            old.has_folder(path)
                || holds_a_change(&[path, b"/"].concat())
                || path.find_iter("/").any(|slash| old.entry(&path[..slash]).is_some())
        };
        let is_simple = |path: &[u8]| path.len() < LONG_PATH.into() && !clashes(path);
        if old.version == COMPRESSED_VERSION || !wanted.keys().all(|path| is_simple(path)) {
            return None;
        }

        let keeps_paths = wanted.iter().all(|(path, stored)| stored.is_some() == old.entry(path).is_some());
        let mut extensions = Vec::new();
        for extension in &old.extensions {
            let data = match &extension.name {
                cache_tree::NAME => &cache_tree::forgetting(&extension.data, old.id_bytes, holds_a_change)?,
                // Conflicts that were resolved.
                b"REUC" => &extension.data,
                // The untracked files.
                b"UNTR" if keeps_paths => &extension.data,
                // Positions in the file, which only help git to read it with several threads.
                b"EOIE" | b"IEOT" => continue,
                _ => return None,
            };
            extensions.extend([&extension.name[..], &u32::try_from(data.len()).ok()?.to_be_bytes(), data].concat());
        }
        Some(Self { repository, old, wanted, extensions })
    }

    pub fn write_to(&self, file: &File) -> io::Result<()> {
        match self.repository.format {
            ObjectFormat::Sha256 => self.write_with::<Sha256>(file),
            _ => self.write_with::<Sha1>(file),
        }
    }

    fn write_with<Checksum: Digest>(&self, mut file: &File) -> io::Result<()> {
        let config = &self.repository.config;
        let skips_checksum = config.is_on("index.skiphash", config.is_on("feature.manyfiles", false));
        let mut checksum = (!skips_checksum).then(Checksum::new);
        let mut flush = |piece: &mut Vec<u8>| {
            checksum.iter_mut().for_each(|checksum| checksum.update(&piece));
            file.write_all(piece).map(|()| piece.clear())
        };

        let replaced: usize = self.wanted.keys().map(|path| self.old.sides(path)).sum();
        let count = self.old.entries().len() - replaced + self.wanted.values().flatten().count();
        let mut piece = [*SIGNATURE, self.old.version.to_be_bytes(), (count as u32).to_be_bytes()].concat();
        let mut added = self.wanted.iter().filter_map(|(path, stored)| Some((*path, (*stored)?))).peekable();
        let mut changed = self.wanted.keys().copied().peekable();
        for entry in self.old.entries() {
            while let Some((path, stored)) = added.next_if(|(path, _)| *path <= entry.path()) {
                piece.extend(self.new_entry(path, stored));
            }
            while changed.next_if(|path| *path < entry.path()).is_some() {}
            if changed.peek() == Some(&entry.path()) {
                continue;
            }
            // The new index is younger, so git would trust times that prove nothing.
            if self.old.is_racy(entry) && self.file_that_is(entry).is_none() {
                piece.extend(entry.in_doubt());
            } else {
                piece.extend_from_slice(entry.bytes);
            }
            if piece.len() >= PIECE_BYTES {
                flush(&mut piece)?;
            }
        }
        piece.extend(added.flat_map(|(path, stored)| self.new_entry(path, stored)));
        piece.extend_from_slice(&self.extensions);
        flush(&mut piece)?;
        file.write_all(&checksum.map_or_else(|| vec![0; self.old.id_bytes], |checksum| checksum.finalize().to_vec()))
    }

    fn new_entry(&self, path: &[u8], stored: Stored) -> Vec<u8> {
        let bytes = Entry::encode(path, stored, self.old.entry(path));
        let entry = Entry { bytes: &bytes, id_bytes: self.old.id_bytes };
        self.file_that_is(entry).map(|file| entry.vouching_for(&file)).unwrap_or(bytes)
    }

    /// The metadata of the entry's working file, if that holds the entry's blob byte for byte.
    fn file_that_is(&self, entry: Entry) -> Option<Metadata> {
        let (file, content) = entry.read_working_file(&self.repository.top)?;
        let (stored, id) = (entry.stored(), self.repository.hash(ObjectType::Blob, &content).ok()?);
        (stored.is_regular() && stored.id == id).then_some(file)
    }
}
