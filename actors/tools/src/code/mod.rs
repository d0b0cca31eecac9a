//! The tools that read code by its symbols. The actor that all trees have in common keeps what they parsed.

mod find;
mod outline;
mod page;
mod read;

pub use read::read_symbol;

use runtime::entry::Entry;

pub(crate) fn tools() -> Vec<Entry> {
    vec![Entry::of::<outline::Outline>(), Entry::of::<find::Find>()]
}
