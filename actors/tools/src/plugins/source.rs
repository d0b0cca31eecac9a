//! Finding the plugin files of a folder, and the command that starts each.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use base::os::FileFacts;
use base::process;
use base::stamps::{Stamp, Stamps};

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
    /// Those, and the code that they may import.
    code: BTreeMap<PathBuf, Stamp>,
}

impl Contents {
    /// Reads the folder. The stamps hold for as long as another reading would find the same.
    #[expect(clippy::disallowed_methods, reason = "the folder comes from the config, not from a caller")]
    pub fn read(top: &Path) -> (Self, Stamps) {
        let (mut contents, mut stamps) = (Self::default(), Stamps::take([], SystemTime::now()));
        let mut folders = vec![top.to_owned()];
        while let Some(folder) = folders.pop() {
            stamps.add(folder.clone());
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
                let is_code = kind.is_some() || IMPORTABLE.iter().any(|ending| name.ends_with(ending));
                contents.code.extend(is_code.then(|| (entry.path(), Stamp::of(&file))));
                // `chmod` makes a plugin of any file at the top, and leaves the folder's own stamp as it is.
                if is_code || (folder == top && file.is_file()) {
                    stamps.add(entry.path());
                }
            }
        }
        contents.sources.sort_by(|a, b| a.path.cmp(&b.path));
        (contents, stamps)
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

#[cfg(test)]
mod tests {
    #![allow(clippy::disallowed_methods, reason = "a test makes its own files")]

    use std::fs;
    use std::time::Duration;

    use base::os::files::permissions;

    use super::*;

    /// Stamps never hold for files that have only just changed.
    fn read_at_rest(top: &Path) -> (Contents, Stamps) {
        let readings = std::iter::repeat_with(|| Contents::read(top));
        let mut paced = readings.inspect(|_| std::thread::sleep(Duration::from_millis(10))).take(3000);
        paced.find(|(_, stamps)| stamps.hold()).expect("the stamps of a folder at rest hold")
    }

    #[test]
    fn every_change_of_the_contents_breaks_the_stamps() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().join("plugins");
        let changes: [(&str, &dyn Fn() -> std::io::Result<()>); 8] = [
            ("the first plugin", &|| fs::create_dir_all(top.join("lib")).and(fs::write(top.join("a.js"), "1"))),
            ("another", &|| fs::write(top.join("script"), "#!/bin/sh").and(fs::write(top.join("b.js"), "1"))),
            ("an edit in place", &|| fs::write(top.join("a.js"), "2")),
            ("the right to run", &|| fs::set_permissions(top.join("script"), permissions(0o755))),
            ("a new import", &|| fs::write(top.join("lib/shared.js"), "1")),
            ("an edited import", &|| fs::write(top.join("lib/shared.js"), "2")),
            ("a removal", &|| fs::remove_file(top.join("b.js"))),
            ("the folder's removal", &|| fs::remove_dir_all(&top)),
        ];
        for (what, change) in changes {
            let (before, stamps) = read_at_rest(&top);
            change().unwrap();
            assert!(Contents::read(&top).0 != before, "{what} changes the contents");
            assert!(!stamps.hold(), "{what} breaks the stamps");
        }
    }
}
