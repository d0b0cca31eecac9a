//! A copy of the index in memory, and bringing it up to date by what differs.

use std::cmp::Ordering;
use std::fs::File;
use std::ops::Range;
use std::slice;

use base::os::FileFacts;
use git2::ObjectFormat;

use super::entry::Entry;
use super::reader::{Extension, Reader};

/// How many entries are first compared in one piece.
const RUN: usize = 64;

/// Where an entry's bytes are.
type Span = Range<u32>;

pub struct IndexFile {
    pub(super) version: u32,
    pub(super) id_bytes: usize,
    /// The bytes of the entries. Those that an update brings go at the end.
    bytes: Vec<u8>,
    /// In git's order.
    spans: Vec<Span>,
    pub(super) extensions: Vec<Extension>,
    /// In seconds.
    pub written: i64,
}

impl IndexFile {
    /// What git takes a missing file for.
    pub fn empty(format: ObjectFormat) -> Self {
        let id_bytes = if format == ObjectFormat::Sha256 { 32 } else { 20 };
        Self { version: 2, id_bytes, bytes: Vec::new(), spans: Vec::new(), extensions: Vec::new(), written: 0 }
    }

    /// Reads a file that has just been opened. `None` where only git can, as for a split or sparse index.
    pub fn read(file: &File, format: ObjectFormat) -> Option<Self> {
        let mut empty = Self::empty(format);
        empty.bytes.try_reserve(usize::try_from(file.metadata().ok()?.len()).ok()?).ok()?;
        empty.update(file, |_, _| Some(()))
    }

    /// Like [`Self::read`], and shows `differs` the old and the new side of each entry that has changed in any way.
    /// `None` from there gives up.
    pub fn update(
        mut self,
        file: &File,
        mut differs: impl FnMut(Option<Entry>, Option<Entry>) -> Option<()>,
    ) -> Option<Self> {
        self.written = file.metadata().ok()?.modified_at().seconds;
        let mut reader = Reader::new(file, self.id_bytes)?;
        let old_spans = std::mem::take(&mut self.spans);
        let (mut olds, count) = (old_spans.iter(), reader.count as usize);
        self.spans.reserve(old_spans.len() + RUN);
        while self.spans.len() < count {
            let most = RUN.min(count - self.spans.len());
            if let Some((run, rest)) = olds.as_slice().split_at_checked(most)
                && self.side_by_side(run).is_some_and(|bytes| reader.skip(bytes))
            {
                self.spans.extend_from_slice(run);
                olds = rest.iter();
                continue;
            }
            for _ in 0..most {
                let span = self.take_in(reader.next_entry()?, &mut olds, &mut differs)?;
                self.spans.push(span);
            }
        }
        olds.try_for_each(|span| differs(Some(self.at(span)), None))?;
        self.version = reader.version;
        self.extensions = reader.extensions()?;
        self.drop_unused_bytes()?;
        Some(self)
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        self.spans.iter().map(|span| self.at(span))
    }

    /// For a conflict, its first side.
    pub fn entry(&self, path: &[u8]) -> Option<Entry<'_>> {
        self.entries_from(path).next().filter(|entry| entry.path() == path)
    }

    /// How many entries have this path: more than one in a conflict.
    pub(super) fn sides(&self, path: &[u8]) -> usize {
        self.entries_from(path).take_while(|entry| entry.path() == path).count()
    }

    /// Whether any tracked file lies in this folder.
    pub fn has_folder(&self, folder: &[u8]) -> bool {
        let prefix = [folder, b"/"].concat();
        self.entries_from(&prefix).next().is_some_and(|entry| entry.path().starts_with(&prefix))
    }

    /// Whether the entry is so young that its file may have changed since without its times showing it.
    pub fn is_racy(&self, entry: Entry) -> bool {
        entry.modified_seconds() >= self.written
    }

    fn entries_from<'a>(&'a self, path: &[u8]) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        self.spans[self.spans.partition_point(|span| self.at(span).path() < path)..].iter().map(|span| self.at(span))
    }

    #[inline]
    fn at(&self, span: &Span) -> Entry<'_> {
        Entry { bytes: &self.bytes[span.start as usize..span.end as usize], id_bytes: self.id_bytes }
    }

    /// The bytes of these entries, if nothing lies between them.
    fn side_by_side(&self, run: &[Span]) -> Option<&[u8]> {
        let whole = run.first()?.start as usize..run.last()?.end as usize;
        run.array_windows().all(|[one, next]| one.end == next.start).then(|| &self.bytes[whole])
    }

    /// Passes the old entries up to this new one, and gives its place.
    fn take_in(
        &mut self,
        new: Entry,
        olds: &mut slice::Iter<Span>,
        differs: &mut impl FnMut(Option<Entry>, Option<Entry>) -> Option<()>,
    ) -> Option<Span> {
        loop {
            let old = olds.as_slice().first().map(|span| self.at(span));
            match old.map(|old| old.key().cmp(&new.key())) {
                Some(Ordering::Less) => differs(olds.next().and(old), None)?,
                Some(Ordering::Equal) if old?.bytes == new.bytes => return olds.next().cloned(),
                Some(Ordering::Equal) => break differs(olds.next().and(old), Some(new))?,
                _ => break differs(None, Some(new))?,
            }
        }
        append(&mut self.bytes, new)
    }

    fn drop_unused_bytes(&mut self) -> Option<()> {
        let used: usize = self.spans.iter().map(ExactSizeIterator::len).sum();
        if self.bytes.len() > 2 * used {
            let mut bytes = Vec::with_capacity(used);
            self.spans = self.entries().map(|entry| append(&mut bytes, entry)).collect::<Option<_>>()?;
            self.bytes = bytes;
        }
        Some(())
    }
}

fn append(bytes: &mut Vec<u8>, entry: Entry) -> Option<Span> {
    let start = u32::try_from(bytes.len()).ok()?;
    bytes.extend_from_slice(entry.bytes);
    Some(start..u32::try_from(bytes.len()).ok()?)
}
