//! The paths below a folder, end to end, so that one fast scan searches them all.

use bstr::ByteSlice;
use memchr::memmem::Finder;

#[derive(Default)]
pub(super) struct PathList {
    paths: Vec<u8>,
    lowercase: Vec<u8>,
    /// Where each path ends in the two.
    ends: Vec<(u32, u32)>,
}

impl PathList {
    pub fn push(&mut self, path: &[u8]) {
        self.paths.extend_from_slice(path);
        path.to_lowercase_into(&mut self.lowercase);
        self.lowercase.push(b'/');
        self.ends.push((self.paths.len() as u32, self.lowercase.len() as u32));
    }

    pub fn shrink_to_fit(&mut self) {
        self.paths.shrink_to_fit();
        self.lowercase.shrink_to_fit();
    }

    /// The paths that hold the lowercase `clue`, taking each to end with a slash.
    pub fn holding<'a>(&'a self, clue: &'a Finder) -> impl Iterator<Item = &'a [u8]> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let at = from + clue.find(&self.lowercase[from..])?;
            let number = self.ends.partition_point(|(_, end)| *end as usize <= at);
            let start = number.checked_sub(1).map_or(0, |before| self.ends[before].0);
            let (end, lowercase_end) = *self.ends.get(number)?;
            from = lowercase_end as usize;
            Some(&self.paths[start as usize..end as usize])
        })
    }
}
