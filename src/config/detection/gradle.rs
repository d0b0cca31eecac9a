//! Gradle's settings script, in Groovy or Kotlin, as far as it can be read without running it.

use std::sync::LazyLock;

use regex::Regex;

static STRING_OR_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"("[^"\n]*"|'[^'\n]*')|//[^\n]*|(?s:/\*.*?\*/)"#));
static ROOT_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"rootProject\.name\s*=\s*["']([^"'$\n]+)["']"#));
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\binclude(?:Build)?[\s(]+((?:["'][^"'\n]*["'][\s,]*)+)"#));
static MOVED_PROJECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\.projectDir\s*=[^"'\n]*["'](?:\$\{?\w+\}?/)?([^"'\n]+)"#));
static COMPUTED_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\binclude(?:\s*\(\s*|[ \t]+)(?:[\w*]|"[^"\n]*\$|["'][^"'\n]*["']\s*\+)"#));

/// The script less its comments.
pub struct GradleSettings(String);

impl GradleSettings {
    pub fn parse(script: &str) -> Self {
        Self(STRING_OR_COMMENT.replace_all(script, "$1").into_owned())
    }

    pub fn name(&self) -> Option<String> {
        Some(ROOT_NAME.captures(&self.0)?[1].into())
    }

    /// The folders of the modules and builds that it names outright.
    pub fn modules(&self) -> Vec<String> {
        let lists = INCLUDE.captures_iter(&self.0).map(|found| found.extract::<1>().1[0]);
        let names = lists.flat_map(|list| list.split(['"', '\'']).skip(1).step_by(2));
        let moved = MOVED_PROJECT.captures_iter(&self.0).map(|found| found[1].to_owned());
        names.map(|name| name.replace(':', "/")).chain(moved).collect()
    }

    /// Whether it also works out modules by code, as in `include(":libs:$name")`, so that no reading knows them all.
    pub fn computes_modules(&self) -> bool {
        COMPUTED_INCLUDE.is_match(&self.0)
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
