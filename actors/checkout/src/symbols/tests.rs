//! Each language's queries and patterns, on code that shows what they are for.

use std::path::Path;
use std::time::{Duration, Instant};

use super::check::Check;
use super::defining::could_define;
use super::languages::{LANGUAGES, Language};
use super::name::Name;
use super::outline::{Outline, line_start};
use super::source::on_one_line;

pub fn outline_of(file: &str, text: &str) -> Outline {
    let language = Language::of(Path::new(file), text).unwrap();
    Outline::of(language, text, Instant::now() + Duration::from_secs(3600)).unwrap()
}

/// A file of examples is a series of `=== NAME` lines, each followed by its text.
fn sections(examples: &str) -> impl Iterator<Item = (&str, &str)> {
    examples.split("=== ").skip(1).map(|section| section.split_once('\n').unwrap())
}

/// The code of each example, and after `--` the kind, name and signature of each definition.
fn examples() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    sections(include_str!("queries/examples.txt")).map(|(file, section)| {
        let (code, definitions) = section.split_once("--\n").unwrap();
        (file, code, definitions)
    })
}

#[test]
fn every_language_has_an_example() {
    let shown = Vec::from_iter(examples().map(|(file, code, _)| Language::of(Path::new(file), code).unwrap().name));
    assert!(LANGUAGES.iter().all(|language| shown.contains(&language.name)));
}

#[test]
fn the_queries_find_each_definition() {
    let mut wrong = String::new();
    for (file, code, expected) in examples() {
        for code in [code.to_owned(), code.replace('\n', "\r\n")] {
            let outline = outline_of(file, &code);
            let line =
                |found| format!("{} | {}\n", outline.shown_name(found), on_one_line(&outline.head(found, &code)));
            let found =
                String::from_iter(outline.definitions.iter().map(|found| format!("{} {}", found.kind, line(found))));
            if found != expected {
                wrong += &format!("=== {file}\n{found}");
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn each_definition_is_on_a_line_that_could_define_it() {
    for (file, code, _) in examples() {
        for found in outline_of(file, code).definitions.iter().filter(|found| !found.is_block()) {
            let line = code[line_start(code, found.name.start as usize)..].lines().next().unwrap();
            let (language, name) = (Language::of_path(Path::new(file)).unwrap(), Name::new(found.own_name()).unwrap());
            assert!(could_define(language, &name, line.as_bytes()), "{file}: {name} in {line}");
        }
    }
}

#[test]
fn a_plain_use_could_define_nothing() {
    let lines =
        ["    f(a, b);", "    x = f(a);", "    return f(a);", "    if (!f(a)) {", "    a.f(b);", "    g(f, b);"];
    for (file, line) in ["a.c", "a.py", "a.rs", "a.java"].iter().flat_map(|file| lines.map(|line| (file, line))) {
        let language = Language::of_path(Path::new(file)).unwrap();
        assert!(!could_define(language, &Name::new("f").unwrap(), line.as_bytes()), "{file}: {line}");
    }
}

#[test]
fn comments_and_strings_are_prose_and_what_they_interpolate_is_not() {
    let mut wrong = Vec::new();
    for (file, code, _) in examples() {
        let outline = outline_of(file, code);
        assert!(code.contains("PROSE") && code.contains("CODE"), "{file}");
        for (word, is_prose) in [("PROSE", true), ("CODE", false)] {
            let misread = code.match_indices(word).filter(|(at, _)| outline.is_prose(*at) != is_prose);
            wrong.extend(misread.map(|(at, _)| (file, code[line_start(code, at)..].lines().next())));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn no_damage_to_a_file_upsets_its_outline() {
    let mut random = fastrand::Rng::with_seed(19);
    for (file, code, _) in examples() {
        for _ in 0..40 {
            let mut damaged = Vec::from_iter(code.chars());
            for _ in 0..random.usize(1..6) {
                let at = random.usize(..damaged.len());
                let end = damaged.len().min(at + random.usize(..12));
                damaged
                    .splice(at..end, random.choice(['{', '}', '(', ')', '"', '\n', '#', 'é', '<', ':', '@', '/', '*']));
            }
            let damaged = String::from_iter(damaged);
            let outline = outline_of(file, &damaged);
            for found in &outline.definitions {
                assert!(outline.start_with_prelude(found, &damaged) <= found.name.start as usize, "{damaged}");
                assert!(outline.head(found, &damaged).len() <= damaged.len());
            }
            Check::new().broken_line(Path::new(file), code.as_bytes(), damaged.as_bytes());
        }
    }
}

#[test]
fn valid_code_that_a_grammar_does_not_know_is_no_error() {
    let mut wrong = Vec::new();
    for (file, lines) in sections(include_str!("patterns/unknown_syntax.txt")) {
        for code in lines.lines().map(|line| line.replace("\\n", "\n") + "\n") {
            wrong.extend(Check::new().broken_line(Path::new(file), b"", code.as_bytes()).map(|_| (file, code)));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_lost_bracket_is_an_error_in_every_language() {
    for (file, code, _) in examples() {
        let at = code.find("CODE)").unwrap() + "CODE".len();
        let broken = [&code[..at], &code[at + 1..]].concat();
        let line = Check::new().broken_line(Path::new(file), code.as_bytes(), broken.as_bytes());
        let expected = code[..at].lines().count();
        assert!(line.is_some_and(|line| line.abs_diff(expected) <= 1), "{file}: {line:?}, not {expected}");
        assert_eq!(Check::new().broken_line(Path::new(file), broken.as_bytes(), code.as_bytes()), None);
    }
}

#[test]
fn wrong_indentation_is_an_error_in_python() {
    let line = |after: &str| Check::new().broken_line(Path::new("a.py"), b"", after.as_bytes());
    assert_eq!(line("def f():\n    a = 1\n      b = 2\n"), Some(3));
    assert_eq!(line("a = 1\n  b = 2\n"), Some(2));
    assert_eq!(line("if a:\n    # Nothing\nb = 2\n").map(|line| line <= 3), Some(true));
    assert_eq!(line("class A:\n    def f():\n        a\n   def g(): b\n"), Some(4));
    assert_eq!(line("if a: b; c\nif d:\n# Note\n\te; \\\n f\n\tg = (\n1)\n"), None);
}
