//! Opening a SQLite file so that its locks hold, whatever else in this process opens it.
//!
//! SQLite takes POSIX locks, and a process loses those when it closes any descriptor of the file, as a search, the
//! indexer and libgit2 all do. Another program could then write in the middle of a transaction of ours.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

/// Every connection to a file comes from here.
pub fn open(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    descriptor_locks::install();
    Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

/// Makes SQLite take open file description locks, which belong to one descriptor and conflict with POSIX locks.
/// Each connection then stands to the others as a separate process would.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod descriptor_locks {
    use std::ffi::{c_int, c_void};
    use std::fs::File;
    use std::mem::{transmute, zeroed};
    use std::os::fd::AsRawFd;
    use std::sync::Once;

    pub fn install() {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            if are_missing() {
                tracing::warn!("This kernel has no open file description locks; file tools can drop SQLite's locks");
                return;
            }
            for (name, replacement) in [(c"fcntl", fcntl as *const ()), (c"fstat", fstat as *const ())] {
                // SAFETY: no file is open in SQLite yet, and it casts each pointer back to that call's signature.
                let status = unsafe {
                    let vfs = rusqlite::ffi::sqlite3_vfs_find(c"unix".as_ptr());
                    let replace = vfs.as_ref().and_then(|vfs| vfs.xSetSystemCall).expect("SQLite has its unix VFS");
                    replace(vfs, name.as_ptr(), Some(transmute::<*const (), unsafe extern "C" fn()>(replacement)))
                };
                assert_eq!(status, rusqlite::ffi::SQLITE_OK, "SQLite lets {name:?} be replaced");
            }
        });
    }

    fn are_missing() -> bool {
        File::open("/").is_ok_and(|any| {
            // SAFETY: zeros are a valid `flock`: a read lock on the whole file.
            unsafe { libc::fcntl(any.as_raw_fd(), libc::F_OFD_GETLK, &mut zeroed::<libc::flock>()) != 0 }
        })
    }

    /// SQLite calls it as variadic, which on Linux passes these arguments in the same registers.
    unsafe extern "C" fn fcntl(descriptor: c_int, command: c_int, argument: *mut c_void) -> c_int {
        // SAFETY: the arguments are those of `fcntl`, where a locking command comes with a `flock`.
        unsafe {
            let command = match command {
                libc::F_GETLK => libc::F_OFD_GETLK,
                libc::F_SETLK => libc::F_OFD_SETLK,
                libc::F_SETLKW => libc::F_OFD_SETLKW,
                _ => return libc::fcntl(descriptor, command, argument),
            };
            (*argument.cast::<libc::flock>()).l_pid = 0;
            libc::fcntl(descriptor, command, argument)
        }
    }

    /// SQLite pools the locks of connections with one device and inode, and so would lock through one descriptor and
    /// unlock through another. It has no other use for the device, so each descriptor passes for one of its own.
    unsafe extern "C" fn fstat(descriptor: c_int, stat: *mut libc::stat) -> c_int {
        // SAFETY: the arguments are those of `fstat`.
        unsafe {
            let status = libc::fstat(descriptor, stat);
            (*stat).st_dev = descriptor.cast_unsigned().into();
            status
        }
    }
}
