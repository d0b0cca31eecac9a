//! How the index spells its files and folders, for `core.ignoreCase`.

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

/// For each path, the hashes of its lower case and of itself, sorted. Git folds only ASCII letters.
pub struct Spellings(Vec<(u64, u64)>);

impl Spellings {
    pub fn of<'a>(files: impl Iterator<Item = &'a [u8]>) -> Self {
        let (mut spellings, mut previous) = (Vec::new(), &b""[..]);
        for file in files {
            let is_known = |part: &[u8]| previous.strip_prefix(part).is_some_and(|rest| rest.starts_with(b"/"));
            spellings.extend(with_folders(file).filter(|part| !is_known(part)).map(hashes));
            previous = file;
        }
        spellings.sort_unstable();
        Self(spellings)
    }

    /// Whether git may take the path, or a folder above it, for one that is spelt in another case.
    pub fn has_other_for(&self, path: &[u8]) -> bool {
        let has_other = |(folded, exact)| {
            let first = self.0.partition_point(|spelling| spelling.0 < folded);
            self.0[first..].iter().take_while(|spelling| spelling.0 == folded).any(|spelling| spelling.1 != exact)
        };
        path.split_str("/").any(|name| name != b".git" && name.eq_ignore_ascii_case(b".git"))
            || with_folders(path).map(hashes).any(has_other)
    }
}

fn with_folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.find_iter("/").map(|slash| &path[..slash]).chain([path])
}

fn hashes(path: &[u8]) -> (u64, u64) {
    (xxh3_64(&path.to_ascii_lowercase()), xxh3_64(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_in_another_case_counts() {
        let spellings = Spellings::of([&b"src/a.rs"[..], b"src/b.rs"].into_iter());
        let has_other = |path: &str| spellings.has_other_for(path.as_bytes());
        assert_eq!(["src/A.rs", "SRC/new.rs", ".GIT/x"].map(has_other), [true; 3]);
        assert_eq!(["src/a.rs", "src/New.rs"].map(has_other), [false; 2]);
    }
}
