use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

/// The test's own queue of the events of a file, or of a folder and its entries.
pub struct FileEvents(OwnedFd);

impl FileEvents {
    pub fn of(path: &Path, kinds: WatchFlags) -> Self {
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
        inotify::add_watch(&queue, path, kinds).unwrap();
        Self(queue)
    }

    /// Empties the queue, and counts the events of this kind.
    pub fn take(&self, kind: ReadFlags) -> usize {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        let events = std::iter::from_fn(|| Some(reader.next().ok()?.events()));
        events.filter(|event| event.contains(kind)).count()
    }
}
