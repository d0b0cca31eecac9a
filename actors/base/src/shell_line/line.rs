//! A command line, and the questions that it answers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::GitCommand;
use super::scope::{Environment, Scope};
use super::walk::Walk;
use super::writes::Write;

/// What a command line visibly does. Cheap to clone; the default does nothing.
#[derive(Clone, Debug, Default)]
pub struct Line(Arc<Effects>);

#[derive(Debug, Default)]
struct Effects {
    text: String,
    folder: PathBuf,
    writes: Vec<Write>,
    scripted: Vec<Write>,
    package_files: Vec<&'static str>,
    git: Vec<GitCommand>,
}

impl Line {
    /// Reads `script` as it would run in `folder`, with `args` as its parameters. What cannot be parsed has no known
    /// effects. Parse it before it runs, since `cp` and `mv` go by which folders exist.
    pub fn parse(script: &str, args: &[String], folder: &Path, environment: Environment) -> Self {
        Self::read(script, Scope::new(folder, args, environment))
    }

    /// What a git command does whose subcommand is this alias. `top` is the top of its working tree.
    pub fn of_alias(alias: &str, git: &GitCommand, top: &Path) -> Self {
        let (script, folder) = match alias.strip_prefix('!') {
            Some(script) => (format!("{script} \"$@\""), top),
            None => (format!("git {alias} \"$@\""), git.folder.as_deref().unwrap_or(top)),
        };
        Self::read(&script, Scope { parameters: git.arguments.clone(), ..Scope::new(folder, &[], &|_| None) })
    }

    fn read(script: &str, mut scope: Scope) -> Self {
        let text = scope.parameters.iter().fold(script.to_owned(), |text, word| text + " " + &word.text);
        let folder = scope.folder.clone().unwrap_or_default();
        let mut walk = Walk::default();
        // A fault in the parser library must not keep a command from running.
        _ = catch_unwind(AssertUnwindSafe(|| walk.script(script, &mut scope)));
        Self(Arc::new(Effects {
            text,
            folder,
            writes: walk.writes,
            scripted: walk.scripted,
            package_files: walk.package_files,
            git: walk.git,
        }))
    }

    /// Whether it visibly writes, moves or removes the file at this absolute path.
    pub fn writes(&self, file: &Path) -> bool {
        self.0.writes.iter().any(|write| write.covers(file))
    }

    /// Whether it tells a program to change the file: a script in the line names it, or it is a manifest or lock file
    /// and the line is like `npm install left-pad`. That explains a change, but does not foretell one.
    pub fn may_rewrite(&self, file: &Path) -> bool {
        self.0.scripted.iter().any(|write| write.covers(file))
            || self.0.package_files.iter().any(|name| file.ends_with(name))
    }

    /// Whether it runs a git command that can change the working tree or HEAD.
    pub fn runs_git(&self) -> bool {
        self.0.git.iter().any(GitCommand::can_change_checkout)
    }

    /// The script, and then its parameters.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Where it starts.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub fn all_writes(&self) -> &[Write] {
        &self.0.writes
    }

    /// In the order in which they run.
    pub fn git_commands(&self) -> &[GitCommand] {
        &self.0.git
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&str; 6] = ["a.rs", "b c.txt", ".hidden", "src/a.rs", "src/lib.rs", "src/deep/x.py"];

    fn project() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("src/deep")).unwrap();
        FILES.iter().for_each(|file| std::fs::write(root.join(file), "").unwrap());
        (folder, root)
    }

    fn parse(script: &str, root: &Path) -> Line {
        Line::parse(script, &["src/lib.rs".into()], root, &|name| (name == "SOURCES").then(|| "src".into()))
    }

    #[test]
    fn it_finds_exactly_the_files_that_a_line_writes() {
        let (_folder, root) = project();
        let all_of_src = "src/a.rs,src/lib.rs,src/deep/x.py";
        for (script, expected) in [
            ("echo x > a.rs 2>&1", "a.rs"),
            ("echo x | tee -a 'b c.txt' >/dev/null", "b c.txt"),
            (r"echo x >> b\ c.txt", "b c.txt"),
            ("cat > src/a.rs <<'E'\nrm a.rs\n$(rm a.rs)\nE", "src/a.rs"),
            ("cat <<E\n$(rm a.rs)\nE", "a.rs"),
            ("bash <<E\nrm a.rs\nE", "a.rs"),
            ("sed -i s/a.rs/b/ src/*.rs", "src/a.rs,src/lib.rs"),
            ("sed -i '' -e 1d a.rs; sed -n 1p src/a.rs", "a.rs"),
            ("sed -Ei.bak 1d a.rs; perl -pi -e s/a/b/ .hidden", "a.rs,.hidden"),
            ("rm *", "a.rs,b c.txt"),
            ("rm '*' src", ""),
            ("rm -rf */", all_of_src),
            ("rm -r $SOURCES \"$UNSET/\" $(mktemp)", all_of_src),
            ("git rm -r src; git rm --cached a.rs", all_of_src),
            ("git -C src mv a.rs lib.rs -f", "src/a.rs,src/lib.rs"),
            ("cp a.rs src", "src/a.rs"),
            ("cp -r src/. .", "a.rs"),
            ("mv *.rs src/", "a.rs,src/a.rs"),
            ("mv src old", all_of_src),
            ("cd src && touch a.rs; cd -; touch .hidden", ".hidden,src/a.rs"),
            ("(cd src; touch lib.rs); touch a.rs", "a.rs,src/lib.rs"),
            ("cd \"$(mktemp -d)\" && rm -rf *", ""),
            ("cd src/deep && rm ../../a.rs", "a.rs"),
            ("sudo -u me env -C src A=1 /bin/rm a.rs", "src/a.rs"),
            ("timeout 5 bash -euc 'cd src; rm \"$1\"' sh a.rs", "src/a.rs"),
            ("sh -c \"rm a.rs; rm -r $UNSET/src .hidden$UNSET\"", "a.rs"),
            ("rm \"$@\"", "src/lib.rs"),
            ("f=src/a; rm $f.rs src/{lib.rs,deep/x.py}", all_of_src),
            ("for f in src/*.rs; do sed -i 1d \"$f\"; done", "src/a.rs,src/lib.rs"),
            ("drop() { rm \"$1\"; }; unused() { rm .hidden; }; if true; then drop a.rs; fi", "a.rs"),
            ("echo 'rm a.rs' \"> a.rs\" # rm a.rs", ""),
            ("git checkout -- a.rs; git restore .; git stash; git reset --hard", ""),
            ("rm a.rs; 'unclosed", ""),
        ] {
            let line = parse(script, &root);
            let written: Vec<_> = FILES.into_iter().filter(|file| line.writes(&root.join(file))).collect();
            assert_eq!(written.join(","), expected, "{script}");
            let listed: Vec<_> = line.all_writes().iter().flat_map(|write| write.files_within(&root)).collect();
            assert!(FILES.iter().all(|file| listed.contains(&root.join(file)) == written.contains(file)), "{script}");
        }
    }

    #[test]
    fn it_tells_git_commands_that_change_the_checkout_from_mentions() {
        let runs_git = |script| parse(script, Path::new("/nowhere")).runs_git();
        for script in ["git stash", "make && git -c a=b -C x pull", "echo $(git co main)", "ls | xargs git restore"] {
            assert!(runs_git(script), "{script}");
        }
        for script in ["git status", "git stash list", "git add .", "grep 'git stash' x", "git reset --help", "git"] {
            assert!(!runs_git(script), "{script}");
        }
    }

    #[test]
    fn any_text_is_read_to_an_end() {
        let root = Path::new("/nowhere");
        for opening in ["(", "$(", "\"${a:-", "{ ", "if a; then ", "case a in a) ", "sudo ", "eval ", "{a,b}"] {
            assert!(!parse(&opening.repeat(2000), root).runs_git());
        }
        assert!(parse("f() { f; f; f; f; f; f; f; f; a=$a$a; git stash; }; a=a; git stash; f", root).runs_git());
        let parts =
            Vec::from_iter("rm cd sh -c -i git é * [ ] { } , ( ) $ ` ' \" \\ < > << | & ; = / .. \n".split(' '));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let pick = |_| format!("{}{}", random.choice(&parts).unwrap(), if random.bool() { " " } else { "" });
            let script: String = (0..8).map(pick).collect();
            let mut scope = Scope::new(root, &[], &|_| None);
            Walk::default().script(&script, &mut scope);
        }
    }
}
