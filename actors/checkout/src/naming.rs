//! Naming many files in one sentence.

use base::naming::first_few;
use base::notices::Notices;

const MOST_NAMED: usize = 20;

pub fn list(names: Vec<String>) -> String {
    first_few(MOST_NAMED, names)
}

/// Adds a notice with the first few of `names`, if there are any.
pub fn notice_names(notices: &Notices, heading: &str, names: impl Iterator<Item = String>) {
    let named = first_few(MOST_NAMED, names);
    if !named.is_empty() {
        notices.add(format!("{heading}: {named}"));
    }
}
