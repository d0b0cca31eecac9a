//! Source code by its symbols: what a file defines, where a name is defined or used, and whether an edit broke a file.
//!
//! There is no index of symbols. A [`Lookup`] has the search name the files that hold a name, and for a definition only
//! those where its line could define it. It parses them with tree-sitter, and [`Outlines`] keeps what it found by each
//! file's content, so nothing can be stale. All goes by syntax: no type is resolved and no macro is expanded.
//!
//! A language is a row in `languages.rs` and its queries, whose captures `captures.rs` explains.

mod breakage;
mod cache;
mod captures;
mod check;
mod declarator;
mod defining;
mod fault;
mod languages;
mod lookup;
mod name;
mod outline;
mod patterns;
mod read;
mod source;
mod surroundings;
#[cfg(test)]
mod tests;

pub use cache::Outlines;
pub use lookup::{Found, Lookup};
pub use name::Name;
pub use source::{Symbol, Use};
