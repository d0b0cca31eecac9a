//! A team at work, and all that was acknowledged to it, which no fault may take away.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::files::{editing, reconnect};
use crate::git::commit::{append, hook};
use crate::hooks::Hooks;
use crate::memory::{URL_VARIABLE, new_memory_url};
use crate::support::{Client, PATIENCE, Reply, Sandbox, assert_contains, assert_no_panic, eventually};

/// Each of the three has a place of its own in `shared.py`, above its mark.
const SHARED: &str = "# ann\n\n\ndef one(): pass\n\n\n# bob\n\n\ndef two(): pass\n\n\n# person\n";
const RENAMED_FILES: usize = 12;

/// What a fault may hit.
#[derive(Clone, Copy, Debug)]
pub enum Errand {
    Commit,
    RunMine,
    Command,
    Replace,
    Merge,
    NewWorktree,
    Message,
    Remember,
    FindSymbol,
}

impl Errand {
    pub const ALL: [Self; 9] = [
        Self::Commit,
        Self::RunMine,
        Self::Command,
        Self::Replace,
        Self::Merge,
        Self::NewWorktree,
        Self::Message,
        Self::Remember,
        Self::FindSymbol,
    ];
}

fn is_done(reply: &Reply) -> bool {
    match reply.has_succeeded() {
        true => reply.json().get("exitCode").is_none_or(|code| *code == 0),
        false => reply.text.contains("nothing to commit"),
    }
}

/// Ann uses our tools, Bob a client's own under hooks, and a person an editor. Cy works in a worktree.
pub struct Team {
    ann: Client,
    cy: Client,
    pub sandbox: Sandbox,
    side: PathBuf,
    round: usize,
    /// How often the name in the files of `names/` has been replaced.
    replacements: usize,
    commits: Vec<String>,
    entries: Vec<Value>,
    message: Option<String>,
}

impl Team {
    pub fn new() -> Self {
        let commands =
            json!({"check": "cat shared.py node_modules/library", "generate": "grep -c ann_ shared.py > generated"});
        let mut sandbox =
            Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"wait": 85, "commands": commands}}}));
        sandbox.environment.push((URL_VARIABLE, new_memory_url()));
        sandbox.write_all(&[("shared.py", SHARED), (".gitignore", "node_modules\n"), ("node_modules/library", "")]);
        (0..RENAMED_FILES).for_each(|file| sandbox.write(format!("names/{file}"), "name0\n"));
        sandbox.commit_all("Start");
        hook(&sandbox, "pre-commit", "test -e node_modules/library");
        let [ann, mut cy] = ["ann", "cy"].map(|name| sandbox.agent(name));
        let side = cy.ok("git_worktree", json!({"branch": "side"}))["path"].as_str().unwrap().into();
        let (commits, entries) = Default::default();
        Self { ann, cy, sandbox, side, round: 0, replacements: 0, commits, entries, message: None }
    }

    /// Everyone does some work, which is acknowledged.
    pub fn work(&mut self) {
        self.round += 1;
        let Self { ann, cy, sandbox, round, .. } = self;
        let line = |name: &str| (format!("# {name}\n"), format!("{name}_{round} = 1\n# {name}\n"));
        let with_line = |name| sandbox.read("shared.py").replace(&line(name).0, &line(name).1);
        sandbox.write("shared.py", with_line("person"));
        ann.ok("fs_edit", editing("shared.py", &line("ann").0, &line("ann").1));
        Hooks::claude(sandbox).change("Edit", "shared.py", &with_line("bob"));
        append(cy, "side.txt", &format!("cy_{round}"));
        self.commits.push(cy.ok("git_commit", json!({"message": "Cy's"}))["hash"].as_str().unwrap().into());
        self.entries.push(ann.ok("entry-create", json!({"section": "plan", "title": "Kept"}))["id"].take());
        let message = self.message.insert(format!("Round {round}."));
        ann.ok("workspace_message", json!({"to": "claude-code", "text": message}));
    }

    fn client(&mut self, errand: Errand) -> &mut Client {
        if matches!(errand, Errand::Merge | Errand::NewWorktree) { &mut self.cy } else { &mut self.ann }
    }

    pub fn begin(&mut self, errand: Errand) -> u64 {
        let names = [self.replacements, self.replacements + 1].map(|number| format!("name{number}"));
        let (tool, arguments) = match errand {
            Errand::Commit => ("git_commit", json!({"message": "Ann's", "verify": "check"})),
            Errand::RunMine => ("shell_run", json!({"command": "check", "mine": true})),
            Errand::Command => ("shell_run", json!({"command": "generate"})),
            Errand::Replace => ("fs_replace", json!({"pattern": names[0], "replacement": names[1], "path": "names"})),
            Errand::Merge => ("git_merge", json!({"verify": "check"})),
            Errand::NewWorktree => ("git_worktree", json!({"branch": format!("b{}", self.round)})),
            Errand::Message => ("workspace_message", json!({"to": "cy", "text": "Hello"})),
            Errand::Remember => ("entry-create", json!({"section": "plan", "title": "Perhaps kept"})),
            Errand::FindSymbol => ("code_find", json!({"name": "two"})),
        };
        self.client(errand).send(tool, arguments)
    }

    pub fn reply(&mut self, errand: Errand, call: u64) -> Reply {
        self.client(errand).receive(call)
    }

    pub fn reconnect(&mut self) {
        [&mut self.ann, &mut self.cy].into_iter().for_each(reconnect);
    }

    /// After the fault: the errand is done whole or not at all, and can be finished by the same call.
    pub fn finish(&mut self, errand: Errand, first: Reply) {
        let mut names = Vec::from_iter((0..RENAMED_FILES).map(|file| self.sandbox.read(format!("names/{file}"))));
        names.dedup();
        assert_eq!(names.len(), 1, "{names:?}");

        let (started, mut reply) = (std::time::Instant::now(), first);
        // A git that a killed server has started may still hold a lock.
        while !is_done(&reply) {
            assert!(started.elapsed() < PATIENCE, "{errand:?} keeps failing: {}", reply.text);
            std::thread::sleep(std::time::Duration::from_millis(20));
            let call = self.begin(errand);
            reply = self.reply(errand, call);
        }
        self.check_result(errand, &reply);
        self.check_work();
    }

    fn check_result(&mut self, errand: Errand, reply: &Reply) {
        let Self { cy, sandbox, round, .. } = self;
        match errand {
            Errand::Commit => assert_contains(&sandbox.git(&["show", "HEAD:shared.py"]), &format!("ann_{round} ")),
            Errand::RunMine => {
                assert_contains(reply.ok(), &format!("ann_{round} "));
                assert!(!reply.text.contains("bob_"), "{}", reply.text);
            }
            Errand::Command => assert_eq!(sandbox.read("generated"), format!("{round}\n")),
            Errand::Replace => {
                self.replacements += 1;
                assert_eq!(sandbox.read("names/0"), format!("name{}\n", self.replacements));
            }
            Errand::Merge => assert_contains(&sandbox.read("side.txt"), &format!("cy_{round}\n")),
            Errand::NewWorktree => {
                let made = reply.json()["path"].as_str().unwrap().to_owned();
                assert_eq!(sandbox.git(&["-C", &made, "status", "--short"]), "");
                cy.ok("git_worktree", json!({"branch": "side"}));
                cy.ok("git_worktree", json!({"branch": format!("b{round}"), "remove": true}));
            }
            Errand::Message => _ = cy.ok("git_status", json!({})),
            Errand::Remember => self.entries.push(reply.json()["id"].take()),
            Errand::FindSymbol => assert_contains(reply.ok(), "def two()"),
        }
    }

    fn check_work(&mut self) {
        let Self { ann, sandbox, round, .. } = self;
        let lines_of = |name: &str, text: &str| text.lines().filter(|line| line.starts_with(name)).count();
        let (working, committed) = (sandbox.read("shared.py"), sandbox.git(&["show", "HEAD:shared.py"]));
        assert_eq!(["ann_", "bob_", "person_"].map(|name| lines_of(name, &working)), [*round; 3], "{working}");
        assert_eq!(["bob_", "person_"].map(|name| lines_of(name, &committed)), [0; 2], "{committed}");

        // Ann's lines are still hers, and nobody else's have become hers.
        let hers = ann.call("git_diff", json!({"mine": true})).ok().replace("\\n", "\n");
        let uncommitted = *round - lines_of("ann_", &committed);
        assert_eq!(["+ann_", "+bob_", "+person_"].map(|name| lines_of(name, &hers)), [uncommitted, 0, 0], "{hers}");
        let owners = ann.ok("git_status", json!({}))["owners"].take();
        assert_contains(&owners["shared.py"].to_string(), "claude-code");

        assert_eq!(lines_of("cy_", &sandbox.read(self.side.join("side.txt"))), *round);
        sandbox.git(&["merge-base", "--is-ancestor", self.commits.last().unwrap(), "side"]);
        assert_eq!(sandbox.git(&["-C", self.side.to_str().unwrap(), "status", "--short"]), "");
        eventually("the index has the commit", || sandbox.git(&["diff", "--cached", "--name-only"]).is_empty());
        assert_eq!(sandbox.git(&["ls-files", "--others", "--exclude-standard", ":!generated"]), "");

        let latest = self.entries.rchunks(50).next().unwrap();
        assert_eq!(ann.ok("entry-batch-get", json!({"entry_ids": latest}))["count"], latest.len());
        let told = Hooks::claude(sandbox).send("UserPromptSubmit", json!({}));
        assert_contains(&told, &self.message.take().unwrap());
        assert!(!told.contains("taken away"), "{told}");
    }

    pub fn check_end(&self) {
        self.sandbox.git(&["fsck", "--strict"]);
        assert_no_panic(&self.sandbox);
    }
}
