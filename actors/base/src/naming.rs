//! Naming many things in one sentence.

/// `a, b and 3 more`: the first `most` names, and how many are left out.
pub fn first_few(most: usize, names: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut names = names.into_iter();
    let named = names.by_ref().take(most).map(Into::into).collect::<Vec<String>>().join(", ");
    match names.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_left_out_is_counted() {
        assert_eq!(first_few(2, [""; 0]), "");
        assert_eq!(first_few(2, ["a", "b"]), "a, b");
        assert_eq!(first_few(2, ["a", "b", "c"]), "a, b and 1 more");
    }
}
