//! Naming many files in one sentence.

const MAX_NAMED: usize = 20;

pub fn list(mut names: Vec<String>) -> String {
    if names.len() > MAX_NAMED {
        let more = names.drain(MAX_NAMED..).len();
        names.push(format!("and {more} more"));
    }
    names.join(", ")
}
