//! The one way to make a file outlast a power cut.

use std::fs::File;
use std::io;

use rustix::io::Errno;

/// How file systems answer a request that they do not know.
const UNKNOWN_REQUEST: [Errno; 5] = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL, Errno::NOSYS];

/// Syncs a file or folder as far as its file system can.
///
/// On macOS the standard library asks for `F_FULLFSYNC`, which SMB shares and other mounts refuse.
pub fn sync(file: &File) -> io::Result<()> {
    first_known([&|| file.sync_all(), &|| Ok(rustix::fs::fsync(file)?)])
}

/// A real failure is final: Linux reports lost data once, so a second try would succeed and hide it.
fn first_known(ways: [&dyn Fn() -> io::Result<()>; 2]) -> io::Result<()> {
    let is_unknown =
        |error: &io::Error| Errno::from_io_error(error).is_some_and(|code| UNKNOWN_REQUEST.contains(&code));
    ways.iter().map(|way| way()).find(|result| !result.as_ref().is_err_and(is_unknown)).unwrap_or(Ok(()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refused_request_falls_back() {
        let outcome = |full: Result<(), Errno>, plain: Result<(), Errno>| {
            first_known([&|| Ok(full?), &|| Ok(plain?)]).map_err(|error| Errno::from_io_error(&error).unwrap())
        };
        assert_eq!(outcome(Ok(()), Err(Errno::IO)), Ok(()));
        assert_eq!(outcome(Err(Errno::NOTSUP), Ok(())), Ok(()));
        assert_eq!(outcome(Err(Errno::NOTSUP), Err(Errno::NOSPC)), Err(Errno::NOSPC));
        assert_eq!(outcome(Err(Errno::IO), Ok(())), Err(Errno::IO));
    }

    #[test]
    fn what_cannot_be_synced_is_no_failure() {
        let (pipe, _writer) = io::pipe().unwrap();
        sync(&std::os::fd::OwnedFd::from(pipe).into()).unwrap();
    }
}
