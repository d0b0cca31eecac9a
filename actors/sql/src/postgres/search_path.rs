//! Lists of schemas, as the `search_path` setting spells them.

use std::sync::LazyLock;

use regex::Regex;

use super::params::identifier;

/// The names in a list such as `"$user", Public`.
pub fn names(list: &str) -> Vec<String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""((?:[^"]|"")*)"|[^,\s]+"#).expect("the pattern is valid"));
    let name = |found: regex::Captures| match found.get(1) {
        Some(quoted) => quoted.as_str().replace("\"\"", "\""),
        None => found[0].to_ascii_lowercase(),
    };
    NAME.captures_iter(list).map(name).filter(|name| !name.is_empty()).collect()
}

/// The URL's schemas and then the role's own. `$user` is spelt out, or it would come to mean a confined role.
pub fn joined(leading: &[String], of_role: &str, user: &str) -> String {
    let of_role = names(of_role);
    let following = of_role.iter().map(|name| if name == "$user" { user } else { name });
    let following = following.filter(|name| !leading.iter().any(|first| first == name));
    leading.iter().map(String::as_str).chain(following).map(identifier).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_roles_path_follows_however_it_is_spelt() {
        for (of_role, expected) in [
            (r#""$user", public"#, r#""app","me","public""#),
            (r#"$user,App , "a, ""b""""#, r#""app","me","a, ""b""""#),
            (r#""""#, r#""app""#),
        ] {
            assert_eq!(joined(&["app".into()], of_role, "me"), expected);
        }
    }
}
