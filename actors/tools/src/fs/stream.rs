//! Reading a file of any size a piece at a time.

use std::io::Read;

use base::os::exact;
use base::text::{Version, VersionHasher, count_newlines};
use base::{Error, Result};

use super::Place;

pub const PIECE_BYTES: usize = 64 << 10;

/// What is known of a file once all of it has passed by.
#[derive(Clone, Copy)]
pub struct Measured {
    pub version: Version,
    pub size: usize,
}

impl Place {
    /// Hands `take` the bytes of a regular file, secret or not, in pieces that are full but for the last.
    pub(super) fn stream(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<Measured> {
        let mut file = self.open_regular()?;
        let (mut hash, mut size, mut piece) = (VersionHasher::default(), 0, Vec::with_capacity(PIECE_BYTES));
        loop {
            piece.clear();
            if (&mut file).take(PIECE_BYTES as u64).read_to_end(&mut piece).map_err(|error| self.unreadable(&error))?
                == 0
            {
                return Ok(Measured { version: hash.version(), size });
            }
            hash.update(&piece);
            size += piece.len();
            take(&piece)?;
        }
    }

    /// Enough of a regular file to tell what kind it is.
    pub(super) fn first_piece(&self) -> Result<Vec<u8>> {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        self.open_regular()?
            .take(PIECE_BYTES as u64)
            .read_to_end(&mut piece)
            .map_err(|error| self.unreadable(&error))?;
        Ok(piece)
    }

    pub(super) fn version(&self) -> Result<Version> {
        Ok(self.stream(|_| Ok(()))?.version)
    }

    pub(super) fn count_lines(&self) -> Result<usize> {
        let (mut newlines, mut ends_inside_line) = (0, false);
        self.stream(|piece| {
            newlines += count_newlines(piece);
            ends_inside_line = !piece.ends_with(b"\n");
            Ok(())
        })?;
        Ok(newlines + usize::from(ends_inside_line))
    }

    /// It ends where the file ends now, so that a log that keeps growing is no endless read.
    fn open_regular(&self) -> Result<impl Read> {
        let not_regular = || Error::invalid(format!("Not a file: `{}` is no regular file", self.shown()));
        // Checked before the open too, since opening a device or a FIFO has effects of its own.
        if !self.existing()?.is_file() {
            return Err(not_regular());
        }
        let file = exact::open_file(self.path()).map_err(|error| self.unreadable(&error))?;
        let metadata = file.metadata().map_err(|error| self.unreadable(&error))?;
        if metadata.is_file() { Ok(file.take(metadata.len())) } else { Err(not_regular()) }
    }
}
