//! Setting up a search of file contents, for any tool that begins with one.

use base::work::Work;
use base::{Error, Result};
use checkout::tree::{FileGlob, Location, PatternFlags, Reach, Search, Searched};
use runtime::Call;

use super::actor::TreeActor;
use super::start::Start;
use crate::door::door_of;

/// What is searched for, and where.
pub struct Sought {
    pub pattern: String,
    pub flags: PatternFlags,
    pub path: Option<String>,
    pub file_glob: Option<String>,
    pub include_ignored: bool,
}

impl Sought {
    /// [`Self::search`] for the tools of other actors.
    pub async fn ask_tree<R: Send + 'static>(
        self,
        call: Call,
        read: impl FnOnce(&Search) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        call.actor::<TreeActor>().ask(move |tree| self.search(tree, call, read)).await?.await
    }

    /// `read` runs as heavy work.
    pub fn search<R: Send + 'static>(
        self,
        tree: &TreeActor,
        call: Call,
        read: impl FnOnce(&Search) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let (indexer, patterns) = (tree.indexer.clone(), tree.patterns.clone());
        Work::future(async move {
            let (location, searched) = match Start::of(&call, self.path.as_deref())? {
                Start::Place(place) if place.existing()?.is_file() => (
                    Location::new(door_of(&call), place.path().parent().unwrap_or(place.path())),
                    Searched::File(place),
                ),
                Start::Place(place) if !place.existing()?.is_dir() => {
                    return Err(Error::invalid(format!("Not a file: `{}` is a FIFO, socket or device", place.shown())));
                }
                start => {
                    let location = Location::new(door_of(&call), start.path(&call));
                    let (folder, snapshot) = start.open(&call, Reach::whole(self.include_ignored)).await?;
                    indexer.loaded().await;
                    (location, Searched::Folder(folder, snapshot))
                }
            };
            let work = call.clone().heavy(move || {
                let pattern = patterns.compile(&self.pattern, self.flags)?;
                let glob = self.file_glob.as_deref().filter(|glob| !glob.trim().is_empty());
                read(&Search {
                    location: &location,
                    searched: &searched,
                    pattern: &pattern,
                    glob: glob.map(FileGlob::new).transpose()?,
                    indexer: &indexer,
                    threads: call.threads(),
                    cancel: &call.cancel,
                    notices: &call.notices,
                })
            });
            work.await
        })
    }
}
