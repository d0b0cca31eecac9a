//! The paths that a lease covers, and whether two such sets can share a path.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use base::error::clip;
use base::{Error, Result, spelling};
use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::door::Door;

const GLOB_SIGNS: [char; 6] = ['*', '?', '[', ']', '{', '}'];
const MAX_PATTERN_BYTES: usize = 1000;

/// An absolute path, of which some names may be globs.
#[derive(Serialize, Deserialize)]
pub struct Pattern(Vec<Segment>);

#[derive(Serialize, Deserialize)]
enum Segment {
    Name(String),
    Glob(String, #[serde(skip)] OnceCell<Option<GlobMatcher>>),
    /// `**`
    AnyDepth,
}

impl PartialEq for Segment {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Pattern {
    /// Also returns it as an absolute path, for showing.
    pub fn parse(door: &Door, given: &str) -> Result<(Self, PathBuf)> {
        if given.trim().is_empty() || given.len() > MAX_PATTERN_BYTES {
            return Err(Error::invalid(format!("Each of `paths` must have 1 to {MAX_PATTERN_BYTES} bytes")));
        }
        // `app/[id]/page.tsx` is a file's name where it exists.
        let exists = |path: &str| door.enter(path).is_ok_and(|place| place.metadata().is_some());
        let first_sign = given.find(GLOB_SIGNS).filter(|_| !exists(given));
        let (base, globs) =
            given.split_at(first_sign.map_or(given.len(), |at| given[..at].rfind('/').map_or(0, |at| at + 1)));
        let base = door.enter(base)?;
        let mut segments = Self::literal(base.path()).0;
        for name in globs.split('/').filter(|name| !["", "."].contains(name)) {
            segments.push(match name {
                "**" => Segment::AnyDepth,
                ".." => return Err(Error::invalid(format!("`{}` has `..` after a wildcard", clip(given, 200)))),
                _ if !name.contains(GLOB_SIGNS) => Segment::Name(name.into()),
                _ => {
                    Glob::new(name).map_err(|error| Error::invalid(format!("Bad lease path: {error}")))?;
                    Segment::Glob(name.into(), OnceCell::new())
                }
            });
        }
        // A folder stands for all it holds. What is not there to look at is taken for one unless it has a dot.
        let is_folder = match base.metadata().filter(|_| globs.is_empty()) {
            Some(metadata) => metadata.is_dir(),
            None => given.ends_with('/') || segments.last().is_some_and(|last| !last.text().contains('.')),
        };
        if is_folder && segments.last() != Some(&Segment::AnyDepth) {
            segments.push(Segment::AnyDepth);
        }
        Ok((Self(segments), crate::node::rebased(base.path(), globs.as_ref())))
    }

    pub fn literal(path: &Path) -> Self {
        Self(path.iter().map(|name| Segment::Name(name.to_string_lossy().into())).collect())
    }

    /// The folder or file before its first wildcard, which holds all that it covers.
    pub fn start(&self) -> PathBuf {
        self.0.iter().take_while(|segment| matches!(segment, Segment::Name(_))).map(Segment::text).collect()
    }

    /// The pattern as a disk that ignores case and normal form takes it.
    pub fn folded(&self) -> Self {
        let fold = |segment: &Segment| match segment {
            Segment::Name(name) => Segment::Name(spelling::folded(name)),
            Segment::Glob(glob, _) => Segment::Glob(spelling::folded(glob), OnceCell::new()),
            Segment::AnyDepth => Segment::AnyDepth,
        };
        Self(self.0.iter().map(fold).collect())
    }

    /// Errs toward yes where both have a glob in the same place.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.0, &other.0);
        let width = theirs.len() + 1;
        // Whether some path can bring the two this far, for each pair of positions.
        let mut reached = vec![false; (ours.len() + 1) * width];
        reached[0] = true;
        for at in 0..reached.len() {
            if !reached[at] {
                continue;
            }
            match (ours.get(at / width), theirs.get(at % width)) {
                (None, None) => return true,
                (our @ Some(Segment::AnyDepth), their) | (our, their @ Some(Segment::AnyDepth)) => {
                    if our.is_some() {
                        reached[at + width] = true;
                    }
                    if their.is_some() {
                        reached[at + 1] = true;
                    }
                }
                (Some(our), Some(their)) if our.overlaps(their) => reached[at + width + 1] = true,
                _ => {}
            }
        }
        false
    }
}

impl Segment {
    fn text(&self) -> &str {
        match self {
            Self::Name(text) | Self::Glob(text, _) => text,
            Self::AnyDepth => "**",
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self == other => true,
            (Self::Name(name), Self::Glob(glob, matcher)) | (Self::Glob(glob, matcher), Self::Name(name)) => {
                let matcher = matcher.get_or_init(|| Some(Glob::new(glob).ok()?.compile_matcher()));
                matcher.as_ref().is_none_or(|matcher| matcher.is_match(name))
            }
            (Self::Glob(ours, _), Self::Glob(theirs, _)) => {
                let is_plain = |(our, their): &(char, char)| !GLOB_SIGNS.contains(our) && !GLOB_SIGNS.contains(their);
                let starts = ours.chars().zip(theirs.chars()).take_while(is_plain);
                let ends = ours.chars().rev().zip(theirs.chars().rev()).take_while(is_plain);
                starts.chain(ends).all(|(our, their)| our == their)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        let segment = |name: &str| match name {
            "**" => Segment::AnyDepth,
            _ if name.contains(GLOB_SIGNS) => Segment::Glob(name.into(), OnceCell::new()),
            _ => Segment::Name(name.into()),
        };
        Pattern(text.split('/').map(segment).collect())
    }

    #[test]
    fn two_patterns_overlap_if_a_path_can_match_both() {
        for (one, other, overlap) in [
            ("src/**", "src/a/b.rs", true),
            ("src/**", "docs/**", false),
            ("**/*.ts", "web/**", true),
            ("src/*.rs", "src/a.ts", false),
            ("src/*.rs", "src/a/b.rs", false),
            ("a/**/z", "a/z", true),
        ] {
            assert_eq!(pattern(one).overlaps(&pattern(other)), overlap, "{one} and {other}");
            assert_eq!(pattern(other).overlaps(&pattern(one)), overlap, "{other} and {one}");
        }
    }
}
