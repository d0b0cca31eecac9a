//! Unix sockets that only this user can reach, at paths of any length.

use std::io;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

use super::facts::FileId;
use super::{files, user};

pub type Stream = UnixStream;

/// A socket address holds 104 bytes on macOS and 108 on Linux.
const MAX_ADDRESS_BYTES: usize = 100;

/// Removes its file when dropped.
pub struct Listener {
    listener: UnixListener,
    path: PathBuf,
    file: Option<FileId>,
}

impl Listener {
    /// Replaces whatever is at `path`: the caller has the right to it.
    pub fn bind(path: PathBuf) -> io::Result<Self> {
        _ = std::fs::remove_file(&path);
        let listener = with_address(&path, |address| UnixListener::bind(address))?;
        std::fs::set_permissions(&path, files::permissions(0o600))?;
        Ok(Self { listener, file: FileId::at(&path), path })
    }

    pub fn is_in_place(&self) -> bool {
        self.file.is_some() && self.file == FileId::at(&self.path)
    }

    pub async fn accept(&self) -> UnixStream {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) if peer_user(&stream) == Some(user::current()) => return stream,
                Ok(_) => tracing::warn!("Refused a connection from another user"),
                Err(error) => {
                    // Most likely out of descriptors, which passes as calls end.
                    tracing::warn!("Cannot accept a connection: {error}");
                    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
                }
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_in_place() {
            _ = std::fs::remove_file(&self.path);
        }
    }
}

pub fn peer_user(stream: &UnixStream) -> Option<u32> {
    stream.peer_cred().ok().map(|peer| peer.uid())
}

pub fn peer_process(stream: &UnixStream) -> Option<u32> {
    stream.peer_cred().ok()?.pid()?.try_into().ok()
}

/// Connects to another program's socket, such as a database's.
pub async fn connect_to_service(path: impl AsRef<Path>) -> io::Result<UnixStream> {
    UnixStream::connect(path).await
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    polled(connect_blocking(path)?)
}

/// Whether a server listens there. It needs no async runtime.
pub fn answers(path: &Path) -> bool {
    connect_blocking(path).is_ok()
}

/// A blocking connect waits for room in a full backlog, where a non-blocking one fails.
fn connect_blocking(path: &Path) -> io::Result<std::os::unix::net::UnixStream> {
    with_address(path, |address| std::os::unix::net::UnixStream::connect(address))
}

pub(super) fn polled(stream: std::os::unix::net::UnixStream) -> io::Result<UnixStream> {
    stream.set_nonblocking(true)?;
    UnixStream::from_std(stream)
}

/// A path that is too long for an address is reached through a short link to its folder, which lasts for the one call.
fn with_address<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let too_long = path.parent().zip(path.file_name()).filter(|_| path.as_os_str().len() > MAX_ADDRESS_BYTES);
    let Some((folder, name)) = too_long else { return act(path) };
    let link_in = |place: &Path| {
        tempfile::Builder::new().prefix("better-mcp-").make_in(place, |link| std::os::unix::fs::symlink(folder, link))
    };
    let link = link_in(Path::new("/tmp")).or_else(|_| link_in(&std::env::temp_dir()))?;
    act(&link.path().join(name))
}
