//! Being the one server of a place, also when the place's files are deleted under it.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use base::home::create_private_dir;
use base::os::FileId;
use base::os::process::Caught;
use base::os::socket::Listener;
use base::{Error, Result};
use runtime::marker::Marker;

use super::options::Options;
use super::place::{HANDOVER_PATIENCE, Place, REPAIR_SIGNAL, SERVER_LOCK, wait_until};

/// Systems clear files out of `/tmp` after days, and then the marker is placed again.
const CHECK_EVERY: Duration = Duration::from_hours(1);

/// This process is the place's server for as long as it lives.
pub struct Tenancy {
    place: Place,
    /// Keeps a second server from starting while the lock's file is gone.
    marker: Option<Marker>,
    lock: Lock,
    repair_requests: Caught,
}

struct Lock {
    file: Option<File>,
    id: Option<FileId>,
}

impl Tenancy {
    pub fn begin(place: &Place) -> Result<Self> {
        let mut lock = Ok(None);
        wait_until(HANDOVER_PATIENCE, || {
            if place.marked_server().is_none() {
                lock = Lock::take(place);
            }
            !matches!(lock, Ok(None)) || place.answers()
        });
        let lock = lock?.ok_or_else(|| already_running(place))?;
        let repair_requests = REPAIR_SIGNAL.catch()?;
        Ok(Self { place: place.clone(), marker: Marker::place(&place.marker_subject()), lock, repair_requests })
    }

    /// Returns once the lock's file or the socket is gone and someone has missed it.
    pub async fn until_disturbed(&mut self, listener: &Listener) {
        while self.lock.is_in_place(&self.place) && listener.is_in_place() {
            if self.marker.take_if(|marker| !marker.is_in_place()).is_some() {
                self.marker = Marker::place(&self.place.marker_subject());
            }
            _ = tokio::time::timeout(CHECK_EVERY, self.repair_requests.next()).await;
        }
    }

    /// Makes the lock's file again.
    pub fn renew(&mut self) -> Result<()> {
        if !self.lock.is_in_place(&self.place) {
            self.lock = Lock::take(&self.place)?.ok_or_else(|| already_running(&self.place))?;
        }
        Ok(())
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        if self.lock.is_in_place(&self.place) {
            _ = std::fs::remove_file(&self.place.locations.pid);
            Options::forget(&self.place);
        }
        // `stop` returns once these are free. Before the exit, an agent could still send a call that nobody reads.
        std::mem::forget((self.marker.take(), self.lock.file.take()));
    }
}

impl Lock {
    /// `None` if another process holds it.
    fn take(place: &Place) -> Result<Option<Self>> {
        let mut file = place.open_lock(SERVER_LOCK)?;
        if file.try_lock().is_err() {
            return Ok(None);
        }
        let (pid, pid_file) = (format!("{}\n", std::process::id()), &place.locations.pid);
        file.set_len(0)?;
        // A full disk takes neither, and then the marker has the PID.
        _ = file.write_all(pid.as_bytes());
        _ = pid_file.parent().map(create_private_dir);
        if let Err(error) = std::fs::write(pid_file, pid) {
            tracing::warn!("Cannot write {}: {error}", pid_file.display());
        }
        Ok(Some(Self { file: Some(file), id: FileId::at(&place.folder.join(SERVER_LOCK)) }))
    }

    fn is_in_place(&self, place: &Place) -> bool {
        self.id.is_some() && self.id == FileId::at(&place.folder.join(SERVER_LOCK))
    }
}

fn already_running(place: &Place) -> Error {
    Error::conflict(format!("A server for {} is already running", place.root.display()))
        .hint("`better-mcp start` makes it serve HTTP too, and `better-mcp stop` ends it.")
}
