//! The parts of a recipe whose words say nothing of what it does: comments, messages and the names of files.

use std::sync::LazyLock;

use regex::Regex;
use tools::shell::line::{commands, precedes_program, words};

/// Programs that print their operands, or build, check or remove the files of those names.
const PROGRAMS: &str = "echo printf find rm rimraf mkdir pytest jest vitest tsc ruff mypy black isort flake8 pylint \
                        eslint prettier gofmt shellcheck yamllint";
/// The same for the subcommands of `go` and `cargo`.
const SUBCOMMANDS: [&str; 7] = ["build", "test", "check", "vet", "clippy", "fmt", "install"];

/// `release` as the name of an optimised build, as its folder or as a file's ending, and options that only sound risky.
static PHRASES: LazyLock<Regex> = LazyLock::new(|| {
    let before_release = r"--|=|\w\.|-(?:c|config|configuration|profile) +|(?:target|build|out)/(?:\S+/)?";
    let phrases = format!(r"(?i)(?:{before_release})release(?:[^.\w]|$)|/release/|--reset-cache|--restart|--no-[a-z]+");
    Regex::new(&phrases).expect("the pattern is valid")
});

pub fn without_phrases(text: &str) -> String {
    PHRASES.replace_all(text, " ").into_owned()
}

/// The recipe less its comments and harmless commands, with continued lines joined.
pub fn acting_part(recipe: &str, starts_with_prerequisites: bool) -> String {
    let code = recipe.lines().map(without_comment).collect::<Vec<_>>().join("\n");
    let code = code.replace("\\\n", " ").replace("||", ";");
    let acting = |(number, line): (usize, &str)| match number {
        0 if starts_with_prerequisites => line.to_owned(),
        _ => commands(line).into_iter().filter(|command| !is_harmless(command)).collect(),
    };
    code.lines().enumerate().map(acting).collect::<Vec<_>>().join("\n")
}

fn without_comment(line: &str) -> String {
    let code = words(line).into_iter().take_while(|word| !word.trim_start_matches('@').starts_with('#'));
    code.collect::<Vec<_>>().join(" ")
}

fn is_harmless(command: &str) -> bool {
    // A recipe's line may start with make's `@`, `-` or `+`.
    let words = words(command.trim_start_matches([' ', '@', '-', '+', '(', '{']));
    let mut from_program = words.iter().skip_while(|word| precedes_program(word));
    // `$(GO)` stands for `go`.
    let program = from_program.next().map(|word| word.trim_matches(['$', '(', ')', '{', '}']).to_lowercase());
    let is_known = match program.as_deref() {
        Some("go" | "cargo") => from_program.next().is_some_and(|word| SUBCOMMANDS.contains(word)),
        program => PROGRAMS.split(' ').any(|known| Some(known) == program),
    };
    // What is printed may be another program's input, as in `echo "DROP …" | psql`.
    let feeds_another = command.ends_with('|') || words.iter().any(|word| word.starts_with('>') && *word != ">&2");
    is_known && !feeds_another && !starts_another(command)
}

/// Whether it has a command substitution or one of `find`'s `-exec`. `$(NAME)` is a variable of make's.
fn starts_another(command: &str) -> bool {
    let is_variable = |rest: &str| rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').starts_with(')');
    ["`", "$$(", "-exec"].iter().any(|sign| command.contains(sign)) || !command.split("$(").skip(1).all(is_variable)
}
