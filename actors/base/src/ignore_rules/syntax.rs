//! Respells ignore rules so that the `ignore` crate reads them as git does.

use std::borrow::Cow;

const CLASS_NAMES: &str = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
/// These mean something in a class, so a range that ends in one is spelt out.
const SIGNS: [char; 5] = ['!', '-', '[', ']', '^'];

/// Borrows the text if the two agree on it.
pub fn as_git_reads(rules: &str) -> Cow<'_, str> {
    let respelt = |line| if may_differ(line) { respell(line).map(Cow::Owned) } else { Some(Cow::Borrowed(line)) };
    if rules.lines().all(|line| respelt(line).as_deref() == Some(line)) {
        return rules.into();
    }
    rules.lines().filter_map(respelt).collect::<Vec<_>>().join("\n").into()
}

fn may_differ(line: &str) -> bool {
    !line.starts_with('#') && (line.contains(['{', '}', '[']) || line.contains("***"))
}

/// Git has no `{a,b}`, and reads `***` as `**`.
/// `None` for a rule that matches nothing: with an unclosed `[`, or an unknown `[:name:]`.
fn respell(line: &str) -> Option<String> {
    let (mut respelt, mut rest) = (String::new(), line);
    while let Some(next) = take(&mut rest) {
        match next {
            '\\' => respelt.extend([next].into_iter().chain(take(&mut rest))),
            '{' | '}' => respelt.extend(['\\', next]),
            '[' => respelt += &class(&mut rest)?,
            '*' if respelt.ends_with("**") => {}
            _ => respelt.push(next),
        }
    }
    Some(respelt)
}

/// Takes a class from after its `[`. The crate has no escapes there: a plain `]` goes first, `[` and `-` last.
fn class(rest: &mut &str) -> Option<String> {
    let negation = if rest.starts_with(['!', '^']) { take(rest) } else { None };
    let (mut members, length) = (String::new(), rest.len());
    let [mut bracket, mut opening, mut dash] = [""; 3];
    while rest.len() == length || !rest.starts_with(']') {
        let named = rest.strip_prefix("[:").and_then(|name| name.split_once(']'));
        if let Some((name, after)) = named.and_then(|(name, after)| Some((name.strip_suffix(':')?, after))) {
            members.extend(["[:", CLASS_NAMES.split(' ').find(|known| *known == name)?, ":]"]);
            *rest = after;
            continue;
        }
        let (first, last) = range(rest)?;
        if first < last && !SIGNS.contains(&first) && !SIGNS.contains(&last) {
            members.extend([first, '-', last]);
            continue;
        }
        for member in (first..last.min('\x7F')).chain([last]) {
            match member {
                ']' => bracket = "]",
                '-' => dash = "-",
                '[' => opening = "[",
                // No class matches a slash, and a new one would anchor the rule.
                '/' if ![first, last].contains(&'/') => {}
                _ => members.push(member),
            }
        }
    }
    take(rest);
    members += opening;
    let start = String::from_iter(negation) + bracket;
    // In first place, a plain `!` or `^` would negate the class.
    let signs = if start.is_empty() { members.len() - members.trim_start_matches(['!', '^']).len() } else { 0 };
    Some(match members.split_at(signs) {
        ("", _) => format!("[{start}{members}{dash}]"),
        (signs, "") if dash.is_empty() => format!("{{{}}}", Vec::from_iter(signs.chars().map(String::from)).join(",")),
        (signs, others) => format!("[{dash}{others}{signs}]"),
    })
}

/// Takes the two ends of a class's next member. To git, a range that runs backwards is just its start.
fn range(rest: &mut &str) -> Option<(char, char)> {
    let unescaped = |rest: &mut &str| take(rest).filter(|next| *next != '\\').or_else(|| take(rest));
    let first = unescaped(rest)?;
    if !rest.starts_with('-') || rest.starts_with("-]") {
        return Some((first, first));
    }
    take(rest);
    Some((first, unescaped(rest)?.max(first)))
}

fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next();
    *rest = chars.as_str();
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_that_both_read_alike_are_borrowed() {
        assert!(matches!(as_git_reads("# {a,b}\n*.[oa]\n/target/\n[a-z]*"), Cow::Borrowed(_)));
    }

    #[test]
    fn rules_that_git_reads_otherwise_are_respelt() {
        for (rule, respelt) in [("*.{a,b}", r"*.\{a,b\}"), ("a/***/b", "a/**/b"), (r"[a\]]", "[]a]"), ("[z-a]", "[z]")]
        {
            assert_eq!(as_git_reads(rule), respelt);
        }
    }

    #[test]
    fn rules_that_match_nothing_are_dropped() {
        assert_eq!(as_git_reads("a[b\n[[:nothing:]]\nkept"), "kept");
    }
}
