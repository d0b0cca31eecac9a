//! The regexes of the table of languages. A list matches what any of its parts does, in bytes and by lines.

pub mod defining_line;
pub mod noise;
pub mod unknown_syntax;

use regex::bytes::{Regex, RegexBuilder};

pub fn regex(parts: &[&str]) -> Regex {
    let mut builder = RegexBuilder::new(&parts.join("|"));
    builder.unicode(false).multi_line(true).crlf(true).build().expect("the tests compile every regex")
}
