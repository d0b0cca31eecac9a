//! The table of languages. Nothing of one is compiled before its first use.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use regex::bytes::Regex;
use tree_sitter::{ParseOptions, ParseState, Parser, Query, Range, Tree};

use super::patterns::{WithExceptions, defining_line, noise, regex, unknown_syntax};

pub(super) struct Language {
    pub name: &'static str,
    /// Or a whole name, such as `Rakefile`.
    pub endings: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
    pub query: LazyLock<Query>,
    /// Matches at least every line that defines `NAME`. A file with no such line need not be parsed to find that.
    pub defining_line: LazyLock<WithExceptions>,
    /// What would mislead the grammar, such as macros. What a group of this matches is parsed as blanks.
    noise: LazyLock<Option<Regex>>,
    /// Matches a line of valid code that the grammar may take for an error.
    pub unknown_syntax: LazyLock<Regex>,
    /// The kinds of node whose statements must line up, which a grammar does not check.
    pub indented: &'static [&'static str],
}

macro_rules! language {
    (
        $name:literal, $endings:expr, $grammar:expr, [$($query:literal),+], $line:expr, $unknown:expr
        $(, noise: $noise:expr)? $(, indented: [$($indented:literal),+])?
    ) => {
        Language {
            name: $name,
            endings: &$endings,
            grammar: || $grammar.into(),
            query: LazyLock::new(|| {
                let source = concat!($(include_str!(concat!("queries/", $query, ".scm"))),+);
                Query::new(&$grammar.into(), source).expect("the tests compile every query")
            }),
            defining_line: LazyLock::new(|| WithExceptions::new($line)),
            noise: LazyLock::new(|| None$(.or(Some(regex($noise))))?),
            unknown_syntax: LazyLock::new(|| regex($unknown)),
            indented: &[$($($indented),+)?],
        }
    };
}

/// Where two have an ending, the first is asked whether a line could be a definition.
pub(super) static LANGUAGES: [Language; 11] = [
    language! {
        "TypeScript", ["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["typescript", "ecmascript"],
        defining_line::SCRIPT, unknown_syntax::SCRIPT, noise: &[noise::VARIANCE, noise::CALL_SIGNATURE]
    },
    language! {
        "TSX", ["tsx"], tree_sitter_typescript::LANGUAGE_TSX, ["typescript", "ecmascript", "jsx"],
        defining_line::SCRIPT, unknown_syntax::SCRIPT, noise: &[noise::VARIANCE]
    },
    language! {
        "JavaScript", ["js", "mjs", "cjs", "jsx"], tree_sitter_javascript::LANGUAGE, ["javascript", "ecmascript", "jsx"],
        defining_line::SCRIPT, unknown_syntax::SCRIPT
    },
    language! {
        "Python", ["py", "pyi"], tree_sitter_python::LANGUAGE, ["python"],
        defining_line::PYTHON, unknown_syntax::PYTHON, indented: ["module", "block"]
    },
    language! { "Rust", ["rs"], tree_sitter_rust::LANGUAGE, ["rust"], defining_line::RUST, unknown_syntax::RUST },
    language! { "Go", ["go"], tree_sitter_go::LANGUAGE, ["go"], defining_line::GO, unknown_syntax::GO },
    language! { "Java", ["java"], tree_sitter_java::LANGUAGE, ["java"], defining_line::TYPED, unknown_syntax::JAVA },
    language! { "C#", ["cs"], tree_sitter_c_sharp::LANGUAGE, ["csharp"], defining_line::TYPED, unknown_syntax::CSHARP },
    language! {
        "C++", ["cpp", "cc", "cxx", "hpp", "hh", "hxx", "h"], tree_sitter_cpp::LANGUAGE, ["cpp", "c"],
        &[defining_line::C, defining_line::CPP].concat(), unknown_syntax::C, noise: noise::C
    },
    language! { "C", ["c", "h"], tree_sitter_c::LANGUAGE, ["c"], defining_line::C, unknown_syntax::C, noise: noise::C },
    language! {
        "Ruby", ["rb", "rake", "gemspec", "Rakefile", "Gemfile"], tree_sitter_ruby::LANGUAGE, ["ruby"],
        defining_line::RUBY, unknown_syntax::RUBY
    },
];

/// What a header has only if it is C++.
static CPP_SIGNS: LazyLock<Regex> = LazyLock::new(|| {
    regex(&[
        r"^\s*(namespace(\s+[\w:]+)?\s*(\{|$)|template\s*<|(public|private|protected):\s*$)",
        r"^\s*(class\s+\w+\s*[;:{]|using\s+[\w:]+\s*[=;])|\bstd::\w",
    ])
});

impl Language {
    /// By a file's name alone.
    pub fn of_path(path: &Path) -> Option<&'static Self> {
        let whole_name = || path.file_name().filter(|name| name.as_encoded_bytes().ends_with(b"file"));
        let ending = path.extension().or_else(whole_name)?.to_str()?;
        LANGUAGES.iter().find(|language| language.endings.contains(&ending))
    }

    /// By its content too, which tells a header of C from one of C++.
    pub fn of(path: &Path, text: &str) -> Option<&'static Self> {
        let is_c_header = path.extension().is_some_and(|ending| ending == "h") && !CPP_SIGNS.is_match(text.as_bytes());
        Self::of_path(if is_c_header { Path::new("header.c") } else { path })
    }

    /// The text as the grammar should see it, with everything in its place.
    pub fn without_noise<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        let mut cleaned = Cow::from(text.as_bytes());
        for found in self.noise.iter().flat_map(|noise| noise.captures_iter(text.as_bytes())) {
            for group in found.iter().skip(1).flatten() {
                cleaned.to_mut()[group.range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            }
        }
        cleaned
    }

    /// Parses `part` of the text, or all. Gives up at the deadline, as recovering from errors can take very long.
    pub fn parse(&self, text: &[u8], part: Option<Range>, deadline: Instant) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&(self.grammar)()).ok()?;
        parser.set_included_ranges(part.as_slice()).ok()?;
        let mut go_on = |_: &ParseState| until(deadline);
        let options = ParseOptions::new().progress_callback(&mut go_on);
        parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
    }
}

pub(super) fn until(deadline: Instant) -> ControlFlow<()> {
    if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
