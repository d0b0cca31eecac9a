//! The settings that bear on ignore rules, found without a process unless a conditional include sets one.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use git2::{Config, ConfigLevel};

use crate::os::as_path;
use crate::process::{self, git_command};
use crate::repository::GitDirs;

const EXCLUDES_FILE: &str = "core.excludesfile";
const IGNORE_CASE: &str = "core.ignorecase";
/// As in git.
const MAX_INCLUDE_DEPTH: usize = 10;

#[derive(Default)]
pub struct IgnoreSettings {
    /// The user's own rules. A relative path starts at the top of the working tree.
    pub excludes_file: Option<PathBuf>,
    pub fold_case: bool,
}

impl IgnoreSettings {
    /// Reads those of the repository at `top`, or those that hold outside any.
    /// `note` is told of each file that they depend on, before it is read, and says whether it exists.
    pub fn read(top: &Path, git_dirs: Option<&GitDirs>, note: &dyn Fn(&Path) -> bool) -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = dirs::home_dir();
        let xdg = variable("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
        let in_xdg = |name| xdg.as_ref().map(|folder| folder.join(name));
        let files = [
            (ConfigLevel::System, variable("GIT_CONFIG_SYSTEM").or_else(|| Some("/etc/gitconfig".into()))),
            (ConfigLevel::XDG, in_xdg("git/config")),
            (ConfigLevel::Global, variable("GIT_CONFIG_GLOBAL").or_else(|| Some(home?.join(".gitconfig")))),
            (ConfigLevel::Local, git_dirs.map(|dirs| dirs.common.join("config"))),
        ];
        let files: Vec<_> =
            files.into_iter().filter_map(|(level, file)| Some((level, file.filter(|file| note(file))?))).collect();
        let config = merged(&files);
        let mut includes = Includes { note, has_conditional_setting: false, reads_branch: false };
        if config.as_ref().is_some_and(|config| !Include::all_in(config).is_empty()) {
            files.iter().for_each(|(_, file)| includes.follow(file, false, 0));
        }
        // libgit2 passes over `includeIf` when it has no repository.
        let asked = git_dirs.filter(|_| includes.has_conditional_setting).and_then(|dirs| {
            if includes.reads_branch {
                note(&dirs.own.join("HEAD"));
            }
            Self::ask_git(top)
        });
        let found = asked.or_else(|| config.as_ref().map(Self::of)).unwrap_or_default();
        Self { excludes_file: found.excludes_file.or_else(|| in_xdg("git/ignore")), ..found }
    }

    fn of(config: &Config) -> Self {
        let fold_case = config.get_bool(IGNORE_CASE).unwrap_or(false);
        Self { excludes_file: config.get_path(EXCLUDES_FILE).ok(), fold_case }
    }

    fn ask_git(top: &Path) -> Option<Self> {
        let mut git = git_command(top, &std::env::vars_os().collect::<Vec<_>>());
        git.args(["config", "-z", "--type=path", "--get-regexp", &format!("^({EXCLUDES_FILE}|{IGNORE_CASE})$")]);
        let output = process::output(git).ok().filter(|git| git.status.success())?;
        let last = |key: &str| {
            let mut settings = output.stdout.rsplit_str("\0");
            settings.find_map(|setting| setting.strip_prefix(key.as_bytes())?.strip_prefix(b"\n"))
        };
        Some(Self {
            excludes_file: last(EXCLUDES_FILE).map(|path| as_path(path).into()),
            fold_case: last(IGNORE_CASE).is_some_and(|value| Config::parse_bool(value).unwrap_or(false)),
        })
    }
}

fn merged(files: &[(ConfigLevel, PathBuf)]) -> Option<Config> {
    let mut config = Config::new().ok()?;
    for (level, file) in files {
        // A broken file is for git to report; the others still count.
        _ = config.add_file(file, *level, false);
    }
    config.snapshot().ok()
}

struct Include {
    /// Empty for a plain `include.path`.
    condition: Vec<u8>,
    path: PathBuf,
}

impl Include {
    /// Those that the config's own files name.
    fn all_in(config: &Config) -> Vec<Self> {
        let mut found = Vec::new();
        let Ok(entries) = config.entries(None) else { return found };
        _ = entries.for_each(|entry| {
            let condition = entry.name_bytes().strip_circumfix(b"include", b".path");
            if let Some(condition) = condition.filter(|_| entry.include_depth() == 0 && entry.has_value()) {
                found.push(Self { condition: condition.into(), path: as_path(entry.value_bytes()).into() });
            }
        });
        found
    }
}

/// A walk through every included file, whether its condition holds or not.
struct Includes<'a> {
    note: &'a dyn Fn(&Path) -> bool,
    /// Whether a file under a condition sets one of the settings.
    has_conditional_setting: bool,
    reads_branch: bool,
}

impl Includes<'_> {
    fn follow(&mut self, file: &Path, is_conditional: bool, depth: usize) {
        let Ok(config) = Config::open(file) else { return };
        self.has_conditional_setting |=
            is_conditional && [EXCLUDES_FILE, IGNORE_CASE].iter().any(|key| config.get_entry(key).is_ok());
        for Include { condition, path } in Include::all_in(&config) {
            let from_home = path.strip_prefix("~").ok().and_then(|path| Some(dirs::home_dir()?.join(path)));
            let included = from_home.unwrap_or_else(|| file.with_file_name(&path));
            self.reads_branch |= condition.starts_with(b"if.onbranch:");
            if (self.note)(&included) && depth < MAX_INCLUDE_DEPTH {
                self.follow(&included, is_conditional || !condition.is_empty(), depth + 1);
            }
        }
    }
}
