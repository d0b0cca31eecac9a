//! Making paths that lead into one folder lead into another: in text, in scripts and in links.

use std::path::{Path, PathBuf};

use base::os::bytes_of;
use base::paths::{normalized, relative};
use bstr::ByteSlice;

/// Older kernels cut a longer first line of a script.
const LONGEST_SHEBANG: usize = 127;

/// Both folders are absolute.
#[derive(Clone, Debug)]
pub struct Relocation {
    from: PathBuf,
    to: PathBuf,
}

impl Relocation {
    pub fn new(from: &Path, to: &Path) -> Self {
        Self { from: from.into(), to: to.into() }
    }

    /// The folder that paths are led away from.
    pub fn from(&self) -> &Path {
        &self.from
    }

    pub(super) fn to(&self) -> &Path {
        &self.to
    }

    /// `None` for a path outside the folder.
    pub(super) fn path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.to.components().chain(path.strip_prefix(&self.from).ok()?.components()).collect())
    }

    pub fn text(&self, text: &str) -> String {
        self.bytes(text.as_bytes()).map_or_else(|| text.into(), |moved| moved.to_str_lossy().into_owned())
    }

    /// Like [`Self::text`], and it still means the same to a shell if the new path has spaces.
    pub fn shell_line(&self, line: &str) -> String {
        self.shell_code(line.as_bytes()).map_or_else(|| line.into(), |moved| moved.to_str_lossy().into_owned())
    }

    fn shell_code(&self, code: &[u8]) -> Option<Vec<u8>> {
        let to = bytes_of(&self.to);
        self.replace(code, |before| {
            let line = before.rsplit_once_str("\n").map_or(before, |(_, line)| line);
            let is_in_quotes = shlex::bytes::split(line).is_none();
            if is_in_quotes { to.into() } else { quoted(to) }
        })
    }

    /// `None` if the folder is not named.
    pub(super) fn bytes(&self, text: &[u8]) -> Option<Vec<u8>> {
        self.replace(text, |_| bytes_of(&self.to).into())
    }

    /// Like [`Self::bytes`], for a file that may be a script. It still runs if the new path is long or has spaces.
    pub(super) fn script(&self, name: &Path, text: &[u8]) -> Option<Vec<u8>> {
        if name.file_stem().is_some_and(|stem| stem == "activate" || stem == "pre-commit") {
            return self.shell_code(text);
        }
        let moved = self.bytes(text)?;
        let Some((first_line, body)) = moved.split_once_str("\n") else { return Some(moved) };
        let has_spaces = bytes_of(&self.to).contains(&b' ');
        match first_line.strip_prefix(b"#!").filter(|program| program.starts_with(bytes_of(&self.to))) {
            // What pip and uv write: a line of shell, which is a string to Python.
            Some(program) if program.contains_str("/bin/py") && (has_spaces || first_line.len() > LONGEST_SHEBANG) => {
                Some([b"#!/bin/sh\n'''exec' ", &quoted(program)[..], b" \"$0\" \"$@\"\n' '''\n", body].concat())
            }
            _ => Some(moved),
        }
    }

    /// The target for a link at `place`, which stands for the one at `source` that has this `target`.
    pub(super) fn link(&self, source: &Path, target: &Path, place: &Path) -> PathBuf {
        let leads_to = normalized(&source.with_file_name("").join(target));
        match self.path(&leads_to) {
            Some(inside) if target.is_absolute() => inside,
            Some(_) if self.path(source).is_some_and(|moved| moved == place) && !self.is_left_by(source, target) => {
                target.into()
            }
            Some(inside) => relative(&inside, place.parent().unwrap_or(place)).into(),
            None => leads_to,
        }
    }

    /// Whether a relative link climbs above the folder on its way.
    fn is_left_by(&self, source: &Path, target: &Path) -> bool {
        let climbs = target.components().take_while(|part| part.as_os_str() == "..").count();
        source.ancestors().nth(climbs + 1).is_none_or(|highest| !highest.starts_with(&self.from))
    }

    /// A name like `/app` is also a common word of URLs and imports.
    pub(super) fn is_unmistakable(&self) -> bool {
        self.from.components().count() > 2
    }

    /// `new` is given the text before each mention.
    fn replace(&self, text: &[u8], new: impl Fn(&[u8]) -> Vec<u8>) -> Option<Vec<u8>> {
        let old = bytes_of(&self.from);
        let (mut moved, mut done) = (Vec::new(), 0);
        for at in text.find_iter(old) {
            let (before, after) = (&text[..at], &text[at + old.len()..]);
            if self.starts_path(before) && ends_name(after) {
                moved.extend_from_slice(&text[done..at]);
                moved.extend(new(before));
                done = at + old.len();
            }
        }
        (done > 0).then(|| [&moved, &text[done..]].concat())
    }

    /// A path may follow a flag such as `-I`, but not be the end of a longer path.
    fn starts_path(&self, before: &[u8]) -> bool {
        let word = before.iter().rev().take_while(|byte| is_in_name(**byte)).count();
        let is_in_path = before[..before.len() - word].ends_with(b"/") || before.ends_with(b".");
        word == 0 || self.is_unmistakable() && !is_in_path
    }
}

fn quoted(path: &[u8]) -> Vec<u8> {
    shlex::bytes::try_quote(path).map_or_else(|_| path.into(), Vec::from)
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-+~".contains(&byte)
}

/// A full stop that ends a sentence is no part of the name.
fn ends_name(after: &[u8]) -> bool {
    after.trim_prefix(b".").first().is_none_or(|next| !is_in_name(*next))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocation(from: &str, to: &str) -> Relocation {
        Relocation::new(from.as_ref(), to.as_ref())
    }

    #[test]
    fn only_whole_paths_move() {
        let moved = |text| relocation("/home/app", "/c").text(text);
        assert_eq!(moved("/home/app:-I/home/app/x file:///home/app in /home/app."), "/c:-I/c/x file:///c in /c.");
        for other in ["/home/app2", "/home/app.worktrees/a", "/mnt/home/app", "./home/app"] {
            assert_eq!(moved(other), other);
        }
        assert_eq!(relocation("/app", "/c").text("src/app '/app/x'"), "src/app '/c/x'");
    }

    #[test]
    fn scripts_survive_a_path_with_spaces() {
        let moved = |name: &str, text: &str| {
            String::from_utf8(relocation("/a/b", "/c d").script(name.as_ref(), text.as_bytes()).unwrap()).unwrap()
        };
        assert_eq!(
            moved("pytest", "#!/a/b/.venv/bin/python\nimport x\n"),
            "#!/bin/sh\n'''exec' '/c d/.venv/bin/python' \"$0\" \"$@\"\n' '''\nimport x\n"
        );
        assert_eq!(moved("activate", "A=/a/b/.venv B=\"/a/b\""), "A='/c d'/.venv B=\"/c d\"");
    }

    #[test]
    fn links_lead_into_the_copy_or_to_the_same_place_outside() {
        let link =
            |target: &str| relocation("/a/b", "/c").link("/a/b/m/l".as_ref(), target.as_ref(), "/c/m/l".as_ref());
        assert_eq!(
            ["../p", "/a/b/p", "../../b/p", "../../store", "/usr/bin/python"].map(link),
            ["../p", "/c/p", "../p", "/a/store", "/usr/bin/python"].map(PathBuf::from)
        );
    }
}
