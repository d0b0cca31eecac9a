//! Finding the plugin files of a folder, and the command that starts each.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::os::FileFacts;
use base::process;
use base::stamps::Stamp;

const HOST: &str = include_str!("host.js");
/// Moves the protocol to descriptors 3 and 4, where the host expects it.
const START_NODE: &str = r#"exec node "$@" 3<&0 4>&1 0</dev/null 1>&2"#;
/// Code only: a plugin that keeps data in its folder must not reload itself.
const IMPORTABLE: [&str; 5] = [".js", ".mjs", ".cjs", ".ts", ".py"];
/// Too large to look through at each call.
const INSTALLED_OR_BUILT: [&str; 4] = ["node_modules", "site-packages", "target", "vendor"];
const COMMAND_NOT_FOUND: i32 = 127;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// JavaScript or TypeScript, which Node runs.
    Module,
    Executable,
}

#[derive(Clone, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub kind: Kind,
}

/// What a plugin folder holds at one moment.
#[derive(Default, PartialEq)]
pub struct Contents {
    /// The modules and executables directly in it, in name order.
    pub sources: Vec<Source>,
    /// Of those, and of the code that they may import.
    stamps: BTreeMap<PathBuf, Stamp>,
}

impl Contents {
    pub fn of(top: &Path) -> Self {
        let (mut contents, mut folders) = (Self::default(), vec![top.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
                let (Ok(name), Ok(file)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
                // Editors' backups keep the original's mode, and declarations hold no code.
                if name.starts_with('.') || name.ends_with('~') || name.ends_with(".d.ts") {
                    continue;
                }
                if file.is_dir() && !INSTALLED_OR_BUILT.contains(&name.as_str()) {
                    folders.push(entry.path());
                }
                let kind = Kind::of(&name, &file).filter(|_| folder == top);
                contents.sources.extend(kind.map(|kind| Source { path: entry.path(), kind }));
                if kind.is_some() || IMPORTABLE.iter().any(|ending| name.ends_with(ending)) {
                    contents.stamps.insert(entry.path(), Stamp::of(&file));
                }
            }
        }
        contents.sources.sort_by(|a, b| a.path.cmp(&b.path));
        contents
    }
}

impl Kind {
    fn of(name: &str, file: &Metadata) -> Option<Self> {
        match name.rsplit_once('.') {
            _ if !file.is_file() => None,
            Some((_, "js" | "mjs" | "cjs" | "ts")) => Some(Self::Module),
            _ => file.is_executable().then_some(Self::Executable),
        }
    }
}

impl Source {
    /// The file's name less its extension.
    pub fn stem(&self) -> &str {
        self.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    pub fn command(&self) -> Command {
        if self.kind == Kind::Executable {
            return process::command(&self.path);
        }
        let mut command = process::shell(START_NODE);
        command.args(["sh", "--no-warnings", "-e", HOST]).arg(&self.path);
        command
    }

    /// What an exit before the handshake says about Node.
    pub fn missing_runtime(&self, exit_code: i32) -> Option<&'static str> {
        let is_missing = self.kind == Kind::Module && exit_code == COMMAND_NOT_FOUND;
        is_missing.then_some("it needs Node.js, and there is no `node` on the server's PATH")
    }
}
