//! The name of one state of a file's content.

use std::fmt::{self, Display};

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

/// A hash, so that every process and every restart agrees on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version(u64);

impl Version {
    /// Of a folder, or of content that was not read.
    pub const NONE: Self = Self(0);

    pub fn of(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(bytes))
    }

    /// A secret file's hash could be tested against guesses. Tools only append to such a file, so its size will do.
    pub fn of_secret(size: u64) -> Self {
        Self::of(&size.to_le_bytes())
    }
}

/// Works out the [`Version`] of content that comes in pieces.
#[derive(Default)]
pub struct VersionHasher(xxhash_rust::xxh3::Xxh3Default);

impl VersionHasher {
    pub fn update(&mut self, piece: &[u8]) {
        self.0.update(piece);
    }

    pub fn version(&self) -> Version {
        Version(self.0.digest())
    }
}

impl Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl ToSql for Version {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.cast_signed().to_sql(column)
    }
}

impl FromSql for Version {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(|number| Self(number.cast_unsigned()))
    }
}
