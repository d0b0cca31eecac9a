//! The `cursor` of `workspace_changes`.

use base::error::clip;
use base::{Error, Result};
use checkout::journal::{Cursor, Lease};

/// What a caller has been told. The leases' newest id and count show whether one has ended since.
#[derive(Clone, Copy)]
pub struct Bookmark {
    pub step: Cursor,
    pub newest_lease: i64,
    pub leases: i64,
    /// The newest gap in the record of outside changes that lies behind the caller.
    pub last_gap: i64,
}

impl Bookmark {
    pub fn new(step: Cursor, leases: &[Lease], last_gap: i64) -> Self {
        let newest_lease = leases.iter().map(|lease| lease.id).max().unwrap_or(0);
        Self { step, newest_lease, leases: leases.len() as i64, last_gap }
    }

    pub fn parse(text: &str) -> Result<Self> {
        match text.trim().splitn(6, '.').map(str::parse).collect::<Result<Vec<_>, _>>().as_deref() {
            // A cursor that names no gap is from before all of them.
            Ok(&[change, number, newest_lease, leases, ref gap @ ..]) if gap.len() <= 1 => Ok(Self {
                step: Cursor::from_numbers([change, number]),
                newest_lease,
                leases,
                last_gap: gap.first().copied().unwrap_or(0),
            }),
            _ => Err(Error::invalid(format!("`{}` is not a cursor", clip(text, 50)))
                .hint("Pass the `cursor` of an earlier reply as `since`, or leave it out.")),
        }
    }

    pub fn text(self) -> String {
        let [change, number] = self.step.to_numbers();
        format!("{change}.{number}.{}.{}.{}", self.newest_lease, self.leases, self.last_gap)
    }
}
