//! How much of the disk the journal and the copies may take together. The journal is served first.

/// Leaves room under 1 GB for what is added before the next pruning, and for the write-ahead log.
const MAX_FOR_JOURNAL: u64 = 700_000_000;
const MIN_FOR_JOURNAL: u64 = 32_000_000;
const MAX_IN_ALL: u64 = 30_000_000_000;

/// A quarter of the room that the disk would have without the bytes that are `used`.
fn in_all(used: u64, free: Option<u64>) -> u64 {
    free.map_or(MAX_IN_ALL, |free| free.saturating_add(used) / 4).min(MAX_IN_ALL)
}

pub fn for_journal(in_journal: u64, free: Option<u64>) -> u64 {
    in_all(in_journal, free).clamp(MIN_FOR_JOURNAL, MAX_FOR_JOURNAL)
}

pub fn for_copies(in_copies: u64, in_journals: u64, free: Option<u64>) -> u64 {
    in_all(in_copies + in_journals, free).saturating_sub(in_journals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_leaves_a_small_disk_room() {
        assert_eq!([None, Some(u64::MAX), Some(1 << 40)].map(|free| for_journal(0, free)), [MAX_FOR_JOURNAL; 3]);
        assert_eq!(for_journal(700_000_000, Some(100_000_000)), 200_000_000);
        assert_eq!(for_journal(1000, Some(0)), MIN_FOR_JOURNAL);
    }

    #[test]
    fn copies_get_what_the_journals_leave() {
        assert_eq!(for_copies(300, 100, Some(600)), 150);
        assert_eq!(for_copies(0, 500, Some(500)), 0);
    }
}
