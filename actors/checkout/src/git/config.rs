//! A repository's configuration as the `git` command sees it, and the files it comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::Result;
use bstr::ByteSlice;

use super::command::{Git, Monitor};
use super::requester::{Environment, Requester};

/// Settings under `diff.` that leave our patches as they are.
const HARMLESS_TO_PATCHES: [&str; 12] = [
    "autorefreshindex",
    "colormoved",
    "colormovedws",
    "external",
    "guitool",
    "mnemonicprefix",
    "noprefix",
    "renamelimit",
    "statgraphwidth",
    "submodule",
    "tool",
    "wserrorhighlight",
];

/// Settings that libgit2 or the watcher reads from the files by itself.
const READ_IN_PROCESS: [&str; 3] = ["core.excludesfile", "core.attributesfile", "core.ignorecase"];

pub struct Config {
    values: BTreeMap<String, String>,
    /// Files that hold settings, global ignore rules or attributes, or would if they existed.
    pub sources: BTreeSet<PathBuf>,
    /// Where `core.hooksPath` leads.
    pub hooks: Option<PathBuf>,
    /// Whether the caller's variables give it settings that libgit2 and the watcher would need, and cannot see.
    pub is_callers_own: bool,
}

impl Config {
    pub fn read(top: &Path, requester: &Requester) -> Result<Self> {
        let environment = Environment::of(&requester.origin);
        let variable = |name| environment.path(name);
        let home = variable("HOME").unwrap_or_default();
        let mut is_callers_own = !environment.has_the_servers_settings();
        let xdg = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let mut sources = BTreeSet::from(["config", "ignore", "attributes"].map(|name| xdg.join(name)));
        sources.insert(variable("GIT_CONFIG_GLOBAL").unwrap_or_else(|| home.join(".gitconfig")));

        let list = ["config", "--list", "--show-origin", "-z"];
        let listing = Git::new(top, requester, Monitor::AsConfigured, &list).output()?;
        let mut fields = listing.split_str("\0").map(ByteSlice::to_str_lossy);
        let (mut values, mut hooks) = (BTreeMap::new(), None);
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            let file = origin.strip_prefix("file:").map(|file| top.join(file));
            let from = |folder: &Path| value.strip_prefix("~/").map_or_else(|| folder.join(value), |p| home.join(p));
            if matches!(key, "core.excludesfile" | "core.attributesfile" | "mailmap.file" | "blame.ignorerevsfile") {
                sources.insert(from(top));
            } else if key == "core.hookspath" {
                hooks = Some(from(top));
            } else if key.starts_with("include") {
                sources.extend(file.as_deref().and_then(Path::parent).map(from));
            }
            is_callers_own |= file.is_none() && READ_IN_PROCESS.contains(&key);
            sources.extend(file);
            values.insert(key.to_owned(), value.to_owned());
        }
        Ok(Self { values, sources, hooks, is_callers_own })
    }

    /// `key` is in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// Any value but a false one counts as on, such as `input` for `core.autocrlf`.
    pub fn is_on(&self, key: &str, default: bool) -> bool {
        self.get(key).map_or(default, |value| git2::Config::parse_bool(value).unwrap_or(true))
    }

    /// Git's built-in monitor, if that is on. A value that is no boolean names a program, which is never run.
    pub fn monitor(&self) -> Monitor {
        let is_on = self.get("core.fsmonitor").is_some_and(|value| git2::Config::parse_bool(value).unwrap_or(false));
        if is_on { Monitor::BuiltIn } else { Monitor::Off }
    }

    pub fn has_section(&self, prefix: &str) -> bool {
        self.values.keys().any(|key| key.starts_with(prefix))
    }

    pub fn is_partial_clone(&self) -> bool {
        self.values.keys().any(|key| key == "extensions.partialclone" || key.ends_with(".promisor"))
    }

    /// Whether a setting makes the patch of an ordinary file differ from the default. A named driver applies only
    /// through an attribute.
    pub fn alters_patches(&self) -> bool {
        self.values.keys().filter_map(|key| key.strip_prefix("diff.")).any(|name| match name.split_once('.') {
            Some((driver, _)) => driver == "default",
            None => !HARMLESS_TO_PATCHES.contains(&name),
        })
    }
}
