//! Seeded, random changes to a repository, for comparing the server's answers with those of `rg` and `git`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::Sandbox;
use crate::support::watcher::with_events_lost;

const FOLDERS: [&str; 7] = ["src", "lib", "build", "docs", "a b", "é", "src.old"];
const NAMES: [&str; 9] = ["a.rs", "b.rs", "c.txt", "d.log", "keep.log", ".hidden", "-e.md", "Ünï.txt", "src.rs"];
const RULES: [&str; 9] = ["*.log", "!keep.log", "build/", "/docs", "lib/*", "!lib/a.rs", "**/src/*.txt", "é", "*.md"];
const WORDS: [&str; 14] = [
    "needle",
    "Needle",
    "NEEDLE_box",
    "haystack",
    "kelvin",
    "\u{212A}elvin",
    "straße",
    "ſtraße",
    "ΣΊΣΥΦΟΣ",
    "σίσυφος",
    "fn",
    "12345",
    "x",
    "-v",
];

pub struct Mutator {
    random: fastrand::Rng,
    varies_case: bool,
}

impl Mutator {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), varies_case: false }
    }

    /// From now on, some new names are in upper case.
    pub fn vary_case(&mut self) {
        self.varies_case = true;
    }

    /// Writes some files and commits them.
    pub fn populate(&mut self, sandbox: &Sandbox) {
        for _ in 0..40 {
            sandbox.write(self.new_file(), self.content());
        }
        sandbox.commit_all("first");
    }

    /// Makes one change, and says what it was. One that the tree does not allow, like a stash of nothing, does nothing.
    pub fn mutate(&mut self, sandbox: &Sandbox) -> String {
        let (files, folders) = contents(&sandbox.root);
        let file = self.random.choice(files).unwrap_or_else(|| sandbox.path(NAMES[0]));
        let folder = self.random.choice(folders).unwrap_or_else(|| sandbox.path(FOLDERS[0]));
        let (new_file, new_folder) = (sandbox.path(self.new_file()), sandbox.path(self.new_folder()));
        let git = |arguments: &[&str]| {
            sandbox.program("git").args(arguments).output().unwrap();
            format!("git {arguments:?}")
        };
        let moved = |from: &Path, to: &Path| {
            _ = fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::rename(from, to));
            format!("move {from:?} to {to:?}")
        };
        match self.random.u8(..25) {
            0..=3 => write(&new_file, &self.content()),
            4 => write(&file, &self.content()),
            5 | 6 => self.rewrite_unnoticeably(&file),
            7 => format!("delete {file:?}: {:?}", fs::remove_file(&file)),
            8 => moved(&file, &new_file),
            9 | 10 => moved(&folder, &new_folder.join(self.name(&FOLDERS))),
            11 => {
                _ = fs::remove_dir_all(&folder);
                let again = self.random.bool().then(|| write(&folder.join(NAMES[0]), &self.content()));
                format!("delete {folder:?}, then {again:?}")
            }
            12 | 13 => write(&new_folder.join(".gitignore"), self.rules().as_bytes()),
            14 => write(
                &sandbox.path(self.pick(&[".git/info/exclude", "../home/.config/git/ignore"])),
                self.rules().as_bytes(),
            ),
            15 => {
                let mode = fs::Permissions::from_mode([0o644, 0o755][self.random.usize(..2)]);
                format!("chmod {file:?}: {:?}", fs::set_permissions(&file, mode))
            }
            16 => format!("link {new_file:?} to {file:?}: {:?}", fs::hard_link(&file, &new_file)),
            // Forced, this tracks files in ignored folders too.
            17 => git(&["add", "-f", "--", &file.to_string_lossy()]),
            18 => git(&["add", "-A"]) + &git(&["commit", "-qm", "more"]),
            19 => git(&[["stash", "-u"], ["stash", "push"], ["stash", "pop"]][self.random.usize(..3)]),
            20 => git(&["checkout", "-qf", "-B", self.pick(&["main", "side"]), self.pick(&["HEAD~1", "main", "side"])]),
            21 => git(&["rm", "-qrf", "--cached", "--", &folder.to_string_lossy()]),
            22 => {
                _ = fs::remove_file(&file);
                write(&file.join(NAMES[0]), &self.content())
            }
            23 => {
                _ = fs::remove_dir_all(&folder);
                // Upwards, since git's own status fails at a link to itself.
                let target = Path::new("..").join(self.pick(&FOLDERS));
                let linked = self.random.bool().then(|| std::os::unix::fs::symlink(target, &folder));
                format!("replace {folder:?}: {:?}", linked.unwrap_or_else(|| fs::write(&folder, "needle")))
            }
            _ => {
                let parked = sandbox.base.join("parked");
                if parked.exists() { moved(&parked, &new_folder.join("back")) } else { moved(&folder, &parked) }
            }
        }
    }

    /// Makes a change of which the server gets no event.
    pub fn overflow(&mut self, sandbox: &Sandbox, server: u32) -> String {
        let change = || write(&sandbox.path(self.new_file()), b"needle after the burst\n") + &self.mutate(sandbox);
        format!("overflow, then {}", with_events_lost(sandbox, server, change))
    }

    /// Changes the content, but neither the size nor the modification time.
    pub fn rewrite_unnoticeably(&mut self, file: &Path) -> String {
        if let Ok((mut bytes, modified)) = fs::read(file).and_then(|bytes| Ok((bytes, fs::metadata(file)?.modified()?)))
        {
            let word = self.pick(&["needle", "kelvin", "zzzzzz"]).as_bytes();
            if bytes.len() > word.len() && std::str::from_utf8(&bytes).is_ok() {
                let at = self.random.usize(..bytes.len() - word.len());
                bytes[at..at + word.len()].copy_from_slice(word);
                fs::write(file, bytes).unwrap();
                fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
            }
        }
        format!("rewrite {file:?} with its size and time")
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    fn name(&mut self, options: &[&'static str]) -> String {
        let name = self.pick(options);
        if self.varies_case && self.random.u8(..3) == 0 { name.to_uppercase() } else { name.into() }
    }

    fn new_folder(&mut self) -> PathBuf {
        (0..self.random.usize(..3)).map(|_| self.name(&FOLDERS)).collect()
    }

    fn new_file(&mut self) -> PathBuf {
        self.new_folder().join(self.name(&NAMES))
    }

    fn rules(&mut self) -> String {
        (0..self.random.usize(..4)).map(|_| format!("{}\n", self.pick(&RULES))).collect()
    }

    fn content(&mut self) -> Vec<u8> {
        // Now and then, enough varied text for several blocks of the index.
        let lines = if self.random.u8(..10) == 0 { 2500 } else { self.random.usize(..6) };
        let mut text = String::from("start\n");
        for _ in 0..lines {
            for _ in 0..3 {
                match self.random.usize(..lines) {
                    0..8 => text.push_str(self.pick(&WORDS)),
                    _ => text.extend((0..8).map(|_| self.random.lowercase())),
                }
                text.push(' ');
            }
            text.push_str(self.pick(&["\n", "\n", "\r\n"]));
        }
        let marked = || format!("\u{FEFF}{text}");
        match self.random.u8(..12) {
            0 => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            1 => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            2 => marked().into(),
            3 => format!("binary\0{text}").into(),
            4 => [b"caf\xE9 needle\n", text.as_bytes()].concat(),
            _ => text.trim_end().into(),
        }
    }
}

fn write(path: &Path, content: &[u8]) -> String {
    format!("write {path:?}: {:?}", fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)))
}

/// The files and the folders that changes may pick, in a fixed order.
fn contents(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let names = NAMES.iter().chain(&FOLDERS).chain(&["back"]);
    for name in names.flat_map(|name| [name.to_string(), name.to_uppercase()]) {
        let path = folder.join(name);
        if path.is_symlink() {
            continue;
        } else if path.is_dir() {
            let (more_files, more_folders) = contents(&path);
            files.extend(more_files);
            folders.extend(more_folders.into_iter().chain([path]));
        } else if path.exists() {
            files.push(path);
        }
    }
    (files, folders)
}
