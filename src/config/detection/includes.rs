//! A Makefile or a justfile together with the files that it includes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::home::resolve_existing;
use base::manifests::{JUSTFILES, MAKEFILES, folders_above};
use base::settings_file;
use globset::Glob;

use super::folder::Folder;

const MAX_FILES: usize = 300;
/// Missing files and folders are noted only up to this number, which leaves room for the files that can be read.
const MAX_UNREAD: usize = 100;
/// Filling stops here, since variables may refer to themselves or multiply.
const MAX_REFERENCES: usize = 500;
const MAX_FILLED_BYTES: usize = 64 << 10;

/// The text of each of the folder's Makefiles, and their variables. Each path that is looked at joins `consulted`.
pub fn makefiles(folder: &Folder, consulted: &mut Vec<PathBuf>) -> (Vec<String>, MakeVariables) {
    let mut reader =
        MakeReader { root: &folder.path, texts: Vec::new(), variables: MakeVariables::default(), consulted };
    reader.add(&folder.path, folder.first_text(&MAKEFILES));
    (reader.texts, reader.variables)
}

/// The text of each justfile, after the prefix of its module's recipes.
pub fn justfiles(folder: &Folder, consulted: &mut Vec<PathBuf>) -> Vec<(String, String)> {
    let mut unread = vec![(String::new(), folder.path.clone(), folder.first_text(&JUSTFILES))];
    let mut files = Vec::new();
    while let Some((module, base, text)) = unread.pop() {
        for (prefix, places) in text.lines().filter_map(just_include) {
            let read = |place: &String| Some((base.join(place), read_once(&base.join(place), consulted)?));
            if let Some((path, text)) = places.iter().find_map(read) {
                unread.push((format!("{module}{prefix}"), path.parent().unwrap_or(&base).into(), text));
            }
        }
        files.push((module, text));
    }
    files
}

/// For an `import` or a `mod`: the prefix of its recipes, and where its file may be.
fn just_include(line: &str) -> Option<(String, Vec<String>)> {
    let (keyword, rest) = line.split_once(' ')?;
    let words =
        || shlex::split(rest).filter(|words| !words.is_empty() && !words.iter().any(|word| word.ends_with(':')));
    match keyword.trim_end_matches('?') {
        "import" => Some((String::new(), words()?)),
        "mod" => {
            let words = words()?;
            let (name, place) = (&words[0], words.last()?);
            let inside = ["mod.just"].into_iter().chain(JUSTFILES).map(|file| format!("{place}/{file}"));
            let file = words.get(1).cloned().unwrap_or_else(|| format!("{name}.just"));
            Some((format!("{name}::"), [file].into_iter().chain(inside).collect()))
        }
        _ => None,
    }
}

fn read_once(path: &Path, consulted: &mut Vec<PathBuf>) -> Option<String> {
    let path = resolve_existing(path);
    note(&path, MAX_FILES, consulted).then(|| settings_file::read(&path).ok())?
}

/// Whether the path is new, and there was room for it.
fn note(path: &Path, room: usize, consulted: &mut Vec<PathBuf>) -> bool {
    let is_new = consulted.len() < room && !consulted.iter().any(|known| known == path);
    consulted.extend(is_new.then(|| path.into()));
    is_new
}

struct MakeReader<'a> {
    /// Where make runs, and so where the names of included files start.
    root: &'a Path,
    texts: Vec<String>,
    variables: MakeVariables,
    consulted: &'a mut Vec<PathBuf>,
}

impl MakeReader<'_> {
    /// `base` is the folder of the file that has this text.
    fn add(&mut self, base: &Path, text: String) {
        let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
        let mut lines = joined.lines().filter_map(|line| line.split('#').next());
        while let Some(line) = lines.next() {
            let statement = line.trim_start_matches(' ').trim_start_matches("override ").trim_start_matches("export ");
            match statement.split_once([' ', '\t']) {
                Some(("include" | "-include" | "sinclude", names)) => self.include(base, names),
                Some(("define", name)) => {
                    let body: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    self.variables.assign(&format!("{}={}", name.trim_end().trim_end_matches('='), body.join("\n")));
                }
                _ if line.starts_with('\t') => {}
                _ => self.variables.assign(statement),
            }
        }
        self.texts.push(text);
    }

    fn include(&mut self, base: &Path, names: &str) {
        for name in self.variables.fill(names).split_whitespace() {
            // A folder that only running make would tell, as in `$(shell …)/rules.mk`, is this one or one above it.
            let tail = name.trim_end_matches(')').rsplit_once([')', '}']).map(|(_, tail)| tail.trim_start_matches('/'));
            let patterns: Vec<_> = match tail {
                Some(tail) => [base].into_iter().chain(folders_above(base)).map(|at| at.join(tail)).collect(),
                None if name.contains('$') => continue,
                None => vec![self.root.join(name.trim_end_matches(')'))],
            };
            let found = patterns.iter().map(|pattern| self.files(pattern)).find(|files| !files.is_empty());
            // Compilers write a `.d` file for each source, with no recipes.
            for path in found.into_iter().flatten().filter(|path| path.extension() != Some("d".as_ref())) {
                if let Some(text) = read_once(&path, self.consulted) {
                    self.add(path.parent().unwrap_or(base), text);
                }
            }
        }
    }

    /// The files that a path with wildcards names.
    fn files(&mut self, pattern: &Path) -> Vec<PathBuf> {
        let mut reached = vec![PathBuf::new()];
        for part in pattern {
            let wildcard = part.to_str().filter(|part| part.contains(['*', '?']));
            let glob = wildcard.and_then(|part| Some(Glob::new(part).ok()?.compile_matcher()));
            let step = |path: PathBuf| {
                let Some(glob) = &glob else { return vec![path.join(part)] };
                note(&path, MAX_UNREAD, self.consulted);
                let folder = Folder::read(path);
                folder.names().filter(|name| glob.is_match(name)).map(|name| folder.path.join(name)).collect()
            };
            reached = reached.into_iter().flat_map(step).collect();
        }
        let (files, others): (Vec<_>, Vec<_>) = reached.into_iter().partition(|path| path.is_file());
        others.iter().filter(|path| !path.exists()).for_each(|missing| _ = note(missing, MAX_UNREAD, self.consulted));
        files
    }
}

/// Every value that each variable is given, whichever conditions hold.
#[derive(Default)]
pub struct MakeVariables(HashMap<String, String>);

impl MakeVariables {
    fn assign(&mut self, line: &str) {
        let Some((name, value)) = line.split_once('=') else { return };
        let name = name.trim_end_matches([':', '?', '+']).trim();
        if !name.contains([' ', ':']) {
            // `A := $(A) more` adds to a variable, as `+=` does.
            let value = value.replace(&format!("$({name})"), "");
            let values = self.0.entry(name.into()).or_default();
            values.extend([if values.is_empty() { "" } else { " " }, value.trim()]);
        }
    }

    /// Fills `$(NAME)`, `${NAME}` and `$(call NAME,…)`. Other references stay as they are written.
    pub fn fill(&self, text: &str) -> String {
        let (mut filled, mut from) = (text.to_owned(), 0);
        for _ in 0..MAX_REFERENCES {
            let Some(start) = filled[from..].find('$').map(|at| from + at) else { break };
            match self.reference_at(&filled[start..]).filter(|_| filled.len() < MAX_FILLED_BYTES) {
                Some((length, value)) => {
                    filled.replace_range(start..start + length, value);
                    from = start;
                }
                None => from = start + 1,
            }
        }
        filled
    }

    /// The length of the reference that the text starts with, and its value.
    fn reference_at(&self, text: &str) -> Option<(usize, &str)> {
        let inside = text.strip_prefix("$(").or_else(|| text.strip_prefix("${"))?;
        let from_name = inside.trim_prefix("call ");
        let (name, after) = from_name.split_once([')', '}', ','])?;
        // `$(MAKE)` stays as written, since that is how a call of another target is recognised.
        let value = self.0.get(name).filter(|_| name != "MAKE")?;
        Some((text.len() - after.len(), value))
    }
}
