//! The files by which a workspace's server is found: its socket, lock and PID.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::error::Context;
use base::home::{Home, create_private_dir, lacks_room_for, path_key};
use base::locations::Locations;
use base::os::process::{Pid, Signal};
use base::os::socket::{self, Listener};
use base::{Error, Result};
use runtime::marker::{self, Holder, Marker};

use crate::config::Source;

const TERM_PATIENCE: Duration = Duration::from_secs(3);
/// How long a new server waits for one that is on its way out.
pub(super) const HANDOVER_PATIENCE: Duration = Duration::from_secs(5);
/// Asks a server to check its files.
pub(super) const REPAIR_SIGNAL: Signal = Signal::NUDGE;
pub(super) const SERVER_LOCK: &str = "server.lock";

#[derive(Clone)]
pub struct Endpoint {
    /// What the server loads its settings from.
    pub source: Source,
    /// The same for the worktree that this process works in.
    pub own_source: Source,
    pub root: PathBuf,
    pub(super) home: Home,
    pub folder: PathBuf,
    pub locations: Locations,
    /// Where this program was when it started. An upgrade may move the running file, and puts the new one there.
    pub(super) program: Option<PathBuf>,
}

impl Endpoint {
    /// The endpoint of the server that `source` leads to.
    pub fn of(source: &Source) -> Result<Self> {
        let (home, program) = (Home::locate()?, std::env::current_exe().ok());
        if let Some(locations) = source.own_locations()? {
            let folder = home.workspace_dir(&locations.pid);
            let (root, source, own_source) = (source.folder.clone(), source.clone(), source.clone());
            return Ok(Self { source, own_source, root, home, folder, locations, program });
        }
        let own_source = Source { workspace: true, ..source.clone() };
        let source = own_source.in_main_checkout()?;
        let root = source.workspace_root()?;
        let (folder, locations) = (home.workspace_dir(&root), Locations::of_workspace(&home, &root));
        Ok(Self { source, own_source, root, home, folder, locations, program })
    }

    /// Some clients do not pass `BETTER_MCP_HOME` or `XDG_DATA_HOME` on. So a process that was given no home, and
    /// finds no server in its own, turns to the one that this user runs for the workspace.
    pub fn follow_running_server(&mut self) {
        if !self.source.workspace || Home::named().is_some() || self.socket().exists() {
            return;
        }
        let Some(server) = marker::holders(&self.signpost_subject()).into_iter().find(Holder::is_this_user) else {
            return;
        };
        if Path::new(&server.note).is_absolute() {
            self.home = Home::at(server.note.as_ref());
            self.folder = self.home.workspace_dir(&self.root);
            self.locations = Locations::of_workspace(&self.home, &self.root);
        }
    }

    pub(super) fn place_signpost(&self) -> Option<Marker> {
        Marker::place(&self.signpost_subject(), self.home.path().to_str().filter(|_| self.source.workspace)?)
    }

    fn signpost_subject(&self) -> String {
        format!("home-{}", path_key(&self.root))
    }

    /// `--root` as it reads from any folder.
    pub(super) fn named_root(&self) -> Option<PathBuf> {
        self.source.root.clone().map(|given| if self.source.workspace { self.root.clone() } else { given })
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join("server.sock")
    }

    /// The socket on which this process, a private server, takes a person's answers.
    pub fn private_socket(&self) -> PathBuf {
        self.folder.join(format!("{}.sock", std::process::id()))
    }

    /// The sockets of the workspace's running servers, shared and private.
    pub fn running_servers(&self) -> Vec<PathBuf> {
        self.await_repair();
        let files = std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut sockets: Vec<_> =
            files.filter(|path| path.extension() == Some("sock".as_ref()) && socket::answers(path)).collect();
        sockets.sort();
        sockets
    }

    /// `socket` is one of this endpoint's.
    pub(super) fn listen(&self, socket: PathBuf) -> Result<Listener> {
        create_private_dir(&self.folder)?;
        Listener::bind(socket.clone()).context(format_args!("Cannot listen on {}", socket.display()))
    }

    pub(super) fn open_lock(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        let open = || File::options().create(true).append(true).open(&path);
        let opened = create_private_dir(&self.folder)
            .and_then(|()| open().context(format_args!("Cannot open {}", path.display())));
        opened.map_err(|error| error.hint("BETTER_MCP_HOME must be a folder of this user's own, on a disk with room."))
    }

    /// Whether a full disk has no room for the socket by which a server would be shared.
    pub fn lacks_room(&self) -> bool {
        !self.socket().exists() && lacks_room_for(&self.folder)
    }

    pub(super) fn marker_subject(&self) -> String {
        format!("shared-{}", path_key(&self.folder))
    }

    /// The server that has marked this endpoint as its own outside `BETTER_MCP_HOME`.
    pub(super) fn marked_server(&self) -> Option<Pid> {
        let holder = marker::holders(&self.marker_subject()).into_iter().find(Holder::is_this_user)?;
        Pid::new(holder.pid)
    }

    /// If a running server's files were deleted, asks it to make them again, so that it is not taken for stopped.
    pub fn await_repair(&self) {
        let has_files = || self.socket().exists() && self.folder.join(SERVER_LOCK).exists();
        wait_until(HANDOVER_PATIENCE, || {
            has_files() || self.marked_server().is_none_or(|server| !server.signal(REPAIR_SIGNAL))
        });
    }

    /// The running server's PID. A lock vouches for it, so a stale one is never returned.
    pub fn pid(&self) -> Option<Pid> {
        let path = self.folder.join(SERVER_LOCK);
        let is_held = File::open(&path).is_ok_and(|lock| marker::is_locked(&lock));
        is_held.then(|| read_pid(&path)).flatten().or_else(|| self.marked_server())
    }

    /// Ends the server and waits for it; returns its PID if there was one.
    pub fn stop(&self) -> Result<Option<Pid>> {
        let running = self.pid();
        if let Some(pid) = running {
            let ended = [Signal::TERMINATE, Signal::KILL].into_iter().any(|signal| {
                pid.signal(signal);
                wait_until(TERM_PATIENCE, || self.pid() != Some(pid))
            });
            if !ended {
                return Err(Error::failed(format!("The server (PID {pid}) does not end")));
            }
        }
        if self.pid().is_none() {
            _ = std::fs::remove_file(&self.locations.pid);
        }
        Ok(running)
    }
}

fn read_pid(path: &Path) -> Option<Pid> {
    Pid::new(std::fs::read_to_string(path).ok()?.trim().parse().ok()?)
}

pub(super) fn wait_until(patience: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
