//! Reading a file of any size a piece at a time.

use std::io::Read;

use base::Result;
use base::text::{Version, VersionHasher, count_newlines};

use super::place::Place;
use crate::disk;

pub const PIECE_BYTES: usize = 64 << 10;

/// What is known of a file once all of it has passed by.
#[derive(Clone, Copy)]
pub struct Measured {
    pub version: Version,
    pub size: usize,
}

impl Place {
    /// Hands `take` the bytes of a regular file, secret or not, in pieces that are full but for the last.
    pub(crate) fn stream(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<Measured> {
        let mut file = self.open_regular()?;
        let (mut hash, mut size, mut piece) = (VersionHasher::default(), 0, Vec::with_capacity(PIECE_BYTES));
        loop {
            piece.clear();
            if (&mut file).take(PIECE_BYTES as u64).read_to_end(&mut piece).map_err(|error| self.unreadable(error))?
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
    pub(crate) fn first_piece(&self) -> Result<Vec<u8>> {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        self.open_regular()?
            .take(PIECE_BYTES as u64)
            .read_to_end(&mut piece)
            .map_err(|error| self.unreadable(error))?;
        Ok(piece)
    }

    pub fn version(&self) -> Result<Version> {
        Ok(self.stream(|_| Ok(()))?.version)
    }

    pub(crate) fn count_lines(&self) -> Result<usize> {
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
        let (file, size) = disk::open(self.path(), self.existing()?, u64::MAX).map_err(|why| self.unreadable(why))?;
        Ok(file.take(size))
    }
}
