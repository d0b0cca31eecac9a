//! What a tool's `path` stands for.

use std::path::Path;
use std::sync::Arc;

use base::Result;
use checkout::door::Place;
use checkout::tree::{Folder, Reach, Snapshot};
use runtime::Call;

use super::view::view;
use crate::door::door_of;

pub(super) enum Start {
    Place(Box<Place>),
    /// The project's root, when only these folders below it are allowed.
    Parts(Vec<Place>),
}

impl Start {
    pub fn of(call: &Call, path: Option<&str>) -> Result<Self> {
        let door = door_of(call);
        let path = path.unwrap_or(".");
        door.enter(path).map(|place| Self::Place(place.into())).or_else(|refusal| {
            let below = door
                .roots()
                .iter()
                .filter(|root| matches!(path, "" | "." | "./") && root.starts_with(&call.project.root));
            let parts = below.filter_map(|root| door.enter_path(root).ok());
            let parts: Vec<_> = parts.filter(|part| part.metadata().is_some_and(|found| found.is_dir())).collect();
            if parts.is_empty() { Err(refusal) } else { Ok(Self::Parts(parts)) }
        })
    }

    /// Absolute.
    pub fn path<'a>(&'a self, call: &'a Call) -> &'a Path {
        match self {
            Self::Place(place) => place.path(),
            Self::Parts(_) => &call.project.root,
        }
    }

    /// The folder, and the snapshot that it is a part of, if any.
    pub async fn open(self, call: &Call, reach: Reach) -> Result<(Arc<Folder>, Option<Arc<Snapshot>>)> {
        let parts = match self {
            Self::Place(place) => return view(call, *place, reach).await,
            Self::Parts(parts) => parts,
        };
        let mut top = Arc::<Folder>::default();
        for part in parts {
            let path = part.path().strip_prefix(&call.project.root).unwrap_or(part.path()).to_owned();
            top = top.with_folder_at(&path, view(call, part, reach).await?.0);
        }
        Ok((top, None))
    }
}
