//! The files that a search reads.

use std::path::PathBuf;

use base::stamps::Stamp;

use super::folder::{Folder, Node};

/// Whole lines of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub length: u32,
    pub lines_before: u32,
}

impl Span {
    /// For a file that cannot be searched in parts.
    pub const WHOLE: Self = Self { start: 0, length: u32::MAX, lines_before: 0 };
}

pub struct Target {
    pub path: PathBuf,
    pub size: u64,
    pub stamp: Stamp,
    /// The lines that can match while the file has that stamp.
    pub spans: Vec<Span>,
    /// How many of its hits belong to earlier pages.
    pub skipped: usize,
}

/// In path order, and worked out only as far as they are taken.
pub type Targets<'a> = Box<dyn Iterator<Item = Target> + Send + 'a>;

impl Target {
    pub fn whole(path: PathBuf, node: &Node) -> Self {
        Self { size: node.size, stamp: node.stamp, ..Self::named(path) }
    }

    pub fn named(path: PathBuf) -> Self {
        Self { path, size: 0, stamp: Stamp::default(), spans: vec![Span::WHOLE], skipped: 0 }
    }
}

/// Every searched file below `folder`, relative to it.
pub(super) fn all(folder: &Folder) -> Targets<'_> {
    let (mut open, mut at) = (vec![folder.nodes.iter()], PathBuf::new());
    Box::new(std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(node) if node.is_searched_file() => return Some(Target::whole(at.join(&node.name), node)),
                Some(Node { name, folder: Some(folder), shown, .. }) if shown.searched => {
                    open.push(folder.nodes.iter());
                    at.push(name);
                }
                Some(_) => {}
                None => {
                    open.pop();
                    at.pop();
                }
            }
        }
    }))
}
