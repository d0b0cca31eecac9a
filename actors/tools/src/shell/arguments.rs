//! What a call's `args` may be. They narrow a command, and never start another.

use std::path::Path;

use base::error::clip;
use base::settings::{Command, TaskRunner};
use base::{Error, Result};

/// The options that choose no other task or build file, with spaces between them.
struct Options {
    switches: &'static str,
    with_value: &'static str,
}

const MAKE: Options = Options {
    switches: "-B -d -i -j -k -n -O -s -w --always-make --debug --dry-run --ignore-errors --jobs --keep-going \
               --no-print-directory --output-sync --quiet --silent --trace",
    with_value: "-j -O --debug --jobs --output-sync",
};
const GRADLE: Options = Options {
    switches: "-d -i -m -q -s -S -w --build-cache --configuration-cache --continue --daemon --debug --dry-run \
               --fail-fast --full-stacktrace --info --no-build-cache --no-configuration-cache --no-daemon \
               --no-parallel --offline --parallel --quiet --refresh-dependencies --rerun --rerun-tasks --stacktrace \
               --warn",
    with_value: "-D -P -x --console --exclude-task --max-workers --tests --warning-mode",
};
const MAVEN: Options = Options {
    switches: "-am -amd -B -e -fae -ff -fn -N -ntp -o -q -U -X --also-make --also-make-dependents --batch-mode \
               --debug --errors --fail-at-end --fail-fast --fail-never --no-transfer-progress --non-recursive \
               --offline --quiet --update-snapshots",
    with_value: "-D -P -T -pl -rf --activate-profiles --define --projects --resume-from --threads",
};

/// Options of task runners such as turbo that choose packages or say how to run, and have a value in the next word.
const LIST_OPTIONS: &str = "-F --concurrency --exclude --filter --output-logs --projects";

/// Options of Go's tools, mypy and linters whose value may look like a path to work on.
const OPTIONS_BEFORE_A_VALUE: &str = "bench benchtime c cache-dir cache-location config config-file cov coverpkg \
    coverprofile cpuprofile deselect exclude ext fuzz gcflags ignore ignore-path k ldflags list m memprofile o p \
    python-version rule run skip tags timeout";

/// Whether the line has a `"$@"` of its own, so that arguments do not follow it.
pub fn are_placed_by(line: &str) -> bool {
    line.contains("$@") || line.contains("${@")
}

/// The line that `args` may follow in the folder `root`.
pub fn line_for<'a>(name: &str, command: &'a Command, args: &[String], root: &Path) -> Result<&'a str> {
    let mut passed: Vec<_> = args.iter().map(String::as_str).collect();
    for runner in &command.route.runners {
        passed = pass_through(runner, passed).map_err(|Refusal { argument, rule }| {
            Error::denied(format!("`{}` could make `{name}` start something else", clip(argument, 100))).hint(rule)
        })?;
    }
    Ok(command.route.line_for_paths.as_ref().filter(|_| names_a_path(args, root)).unwrap_or(&command.run))
}

/// Whether [`line_for`] may have to ask the disk if the word after an option is a path.
pub fn may_look_at_disk(args: &[String]) -> bool {
    args.array_windows().any(|[option, _]| option.starts_with('-'))
}

fn names_a_path(args: &[String], root: &Path) -> bool {
    let is_path = |(index, arg): (usize, &String)| {
        let option = args[..index].last().filter(|before| before.starts_with('-') && !before.contains('='));
        let is_value = option.is_some_and(|option| {
            let looks_like_path = arg.contains(['.', '/', '*']) || root.join(arg).exists();
            !looks_like_path || is_listed(OPTIONS_BEFORE_A_VALUE, option.trim_start_matches('-'))
        });
        !arg.starts_with('-') && !is_value
    };
    args.iter().enumerate().any(is_path)
}

struct Refusal<'a> {
    argument: &'a str,
    /// What may be passed instead.
    rule: String,
}

/// Gives the arguments that the runner hands on.
fn pass_through<'a>(runner: &TaskRunner, mut args: Vec<&'a str>) -> Result<Vec<&'a str>, Refusal<'a>> {
    let separator = args.iter().position(|arg| *arg == "--");
    let before_separator = &args[..separator.unwrap_or(args.len())];
    let refused = match runner {
        TaskRunner::Make { risky_targets } => refused_by_make(&args, risky_targets),
        TaskRunner::Just { most_arguments } => {
            args.get(*most_arguments).or_else(|| args.iter().find(|arg| has_shell_syntax(arg))).copied()
        }
        TaskRunner::Gradle => GRADLE.first_other(&args),
        TaskRunner::Maven => MAVEN.first_other(&args),
        TaskRunner::Npm => before_separator.iter().copied().find(|arg| arg.starts_with('-')),
        TaskRunner::List { passes_on } => first_task(if *passes_on { before_separator } else { &args }),
    };
    if let Some(argument) = refused {
        return Err(Refusal { argument, rule: rule_of(runner) });
    }
    if let Some(separator) = separator {
        args.remove(separator);
    }
    Ok(args)
}

fn rule_of(runner: &TaskRunner) -> String {
    const PLAIN: &str = "with none of ; & | $ ` < > ( )";
    match runner {
        TaskRunner::Make { .. } => format!("make takes options such as -j4 and -k, and NAME=value {PLAIN}."),
        TaskRunner::Just { most_arguments: usize::MAX } => format!("The recipe takes words {PLAIN}."),
        TaskRunner::Just { most_arguments: 0 } => "The recipe has no parameters.".into(),
        TaskRunner::Just { most_arguments } => format!("The recipe takes at most {most_arguments}, {PLAIN}."),
        TaskRunner::Gradle => "Gradle takes options such as --tests NAME, -Pname=value and --info.".into(),
        TaskRunner::Maven => "Maven takes options such as -Dtest=NAME, -pl MODULE and -q.".into(),
        TaskRunner::Npm => "npm would take it as its own option: put \"--\" first in `args`.".into(),
        TaskRunner::List { passes_on: true } => {
            "Write options as --name=value, and the task's own after \"--\".".into()
        }
        TaskRunner::List { passes_on: false } => "Its runner takes only options, written as --name=value.".into(),
    }
}

impl Options {
    /// The first argument that is neither one of these options nor its value.
    fn first_other<'a>(&self, args: &[&'a str]) -> Option<&'a str> {
        first_refused(args, self.with_value, |arg| self.has_whole(arg))
    }

    /// Whether the word is a switch, or an option with its value attached.
    fn has_whole(&self, word: &str) -> bool {
        let starts_word = |option: &str| {
            let value = word.strip_prefix(option).filter(|value| !value.is_empty());
            value.is_some_and(|value| !option.starts_with("--") || value.starts_with('='))
        };
        is_listed(self.switches, word) || self.with_value.split_whitespace().any(starts_word)
    }
}

fn first_task<'a>(args: &[&'a str]) -> Option<&'a str> {
    first_refused(args, LIST_OPTIONS, |arg| arg.starts_with("--") && !arg.starts_with("--target"))
}

/// The first argument that is not allowed by itself, nor one of the options `with_value` or the value after that.
fn first_refused<'a>(args: &[&'a str], with_value: &str, is_allowed: impl Fn(&str) -> bool) -> Option<&'a str> {
    let mut args = args.iter().copied().peekable();
    while let Some(arg) = args.next() {
        let took_value = is_listed(with_value, arg) && args.next_if(|value| !value.starts_with('-')).is_some();
        if !took_value && !is_allowed(arg) {
            return Some(arg);
        }
    }
    None
}

fn refused_by_make<'a>(args: &[&'a str], risky_targets: &[String]) -> Option<&'a str> {
    let is_job_count = |index: usize| {
        args[index].parse::<u32>().is_ok()
            && args[..index].last().is_some_and(|before| ["-j", "--jobs"].contains(before))
    };
    let is_allowed =
        |index| is_job_count(index) || MAKE.has_whole(args[index]) || is_setting(args[index], risky_targets);
    (0..args.len()).find(|index| !is_allowed(*index)).map(|index| args[index])
}

/// Whether this is `NAME=value` for a variable of the Makefile's own. make pastes the value into prerequisites and
/// recipes.
fn is_setting(arg: &str, risky_targets: &[String]) -> bool {
    let Some((name, value)) = arg.split_once('=') else { return false };
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let steers_make = name.starts_with("MAKE") || ["SHELL", "MFLAGS", "GNUMAKEFLAGS", "VPATH"].contains(&name);
    let mut words = value.split(|c: char| c.is_whitespace() || "'\"".contains(c));
    let names_risky_target = words.any(|word| risky_targets.iter().any(|target| target == word));
    is_name && !steers_make && !has_shell_syntax(value) && !names_risky_target
}

fn has_shell_syntax(text: &str) -> bool {
    text.contains([';', '&', '|', '$', '`', '<', '>', '(', ')', '\n'])
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
