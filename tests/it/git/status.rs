use serde_json::json;

use super::{check_all, check_status, repository, settle, sh, watching};
use crate::support::watcher::{assert_unwatched, defeat_watcher, logged_client, with_events_lost};
use crate::support::{Client, Sandbox, assert_contains};

/// Runs each step on a server that has the state before it cached, and compares with git.
fn check(setup: &str, steps: &[&str]) {
    let sandbox = repository(&[("a.txt", "one\n"), ("src/b.txt", "two\n"), ("src/deep/c.txt", "three\n")]);
    sh(&sandbox, setup);
    let mut client = watching(&sandbox);
    check_all(&sandbox, &mut client, setup);
    for step in steps {
        settle(&mut client);
        sh(&sandbox, step);
        check_all(&sandbox, &mut client, step);
    }
}

#[test]
fn follows_files() {
    check(
        "touch -d '1 hour ago' a.txt src/b.txt; git update-index -q --refresh",
        &[
            "echo more >> a.txt",
            "echo one > a.txt",
            "touch -r src/b.txt ../time; echo TWO > src/b.txt; touch -r ../time src/b.txt",
            "chmod +x a.txt",
            "rm a.txt",
            "ln -s src/b.txt a.txt",
            "rm a.txt; mkdir a.txt; echo x > a.txt/inner",
            "rm -r a.txt; git checkout -q .",
            "echo x > 'sp ace'; echo x > 'é\"q'; echo x > '*'; mkfifo pipe",
            "git add -N 'sp ace'",
            "git add .; git mv src/b.txt src/moved.txt",
            "echo more >> src/moved.txt",
        ],
    );
}

#[test]
fn follows_folders() {
    check(
        "",
        &[
            "mkdir -p new/deeper",
            "echo x > new/deeper/x",
            "echo y > new/y",
            "rm new/y new/deeper/x",
            "echo y > new/y",
            "rm new/y; mkdir new/y",
            "git init -q new/deeper",
            "rm -rf new/deeper/.git",
            "mv src lib",
            "ln -s lib src",
            "rm src; mv lib src",
            "rm -r src/deep; echo file > src/deep",
            "mkdir -p top/in/most top/other top/empty; touch top/a top/in/b top/in/most/c top/other/d; git init -q top/repo",
            "git add top/in/b",
            "git rm -q --cached top/in/b",
            "git init -q top; git update-index --add --cacheinfo 100644,$(git rev-parse :a.txt),top/a",
            "git config status.showUntrackedFiles all; echo z > new/z",
            "git config status.showUntrackedFiles no",
            "echo q > q",
        ],
    );
}

#[test]
fn follows_ignore_rules_and_tracked_files_under_them() {
    check(
        "echo 'src/deep\n*.log' > .gitignore; echo x > kept.log; git add -f .; git commit -qm Ignore",
        &[
            "echo more >> src/deep/c.txt; echo new > src/deep/d.txt",
            "echo more >> kept.log; echo x > other.log",
            "rm -r src/deep kept.log",
            "mkdir src/deep; echo three > src/deep/c.txt; echo x > u1; echo x > u2; echo x > src/u3",
            "echo u1 >> .git/info/exclude",
            "mkdir -p ~/.config/git; echo u2 > ~/.config/git/ignore",
            "echo '*' > src/.gitignore",
            "echo u1 > ~/other; git config --global core.excludesFile '~/other'",
            "echo u2 > ~/other",
            ": > .gitignore",
        ],
    );
    check(
        "echo 'src/***/x\n*.log' > .gitignore",
        &["echo x > src/x", "git init -q src/deep", "echo x > src/deep/y.log"],
    );
}

#[test]
fn follows_names_in_another_case_where_git_ignores_it() {
    check(
        "git config core.ignoreCase true; echo '*.log' > .gitignore",
        &[
            "echo x > A.TXT; echo x > B.LOG",
            "rm A.TXT; mv a.txt A.txt",
            "mv A.txt a.txt; echo more >> a.txt",
            "mkdir SRC; echo x > SRC/b.txt",
            "echo x > SRC/new",
            "rm -r SRC; mv src/deep src/Deep",
            "echo x > src/Deep/new",
            "mkdir new NEW; echo x > new/x; echo x > NEW/x",
            "rm new/x",
            "echo x > src/.GIT",
        ],
    );
}

#[test]
fn follows_a_tracked_and_ignored_file_through_lost_events() {
    let sandbox = repository(&[("kept.tmp", "one\n"), ("burst1", ""), ("burst2", "")]);
    sandbox.write(".gitignore", "*.tmp\n");
    let mut client = watching(&sandbox);
    settle(&mut client);
    with_events_lost(&sandbox, client.process.id(), || sandbox.write("kept.tmp", "two\n"));
    check_all(&sandbox, &mut client, "lost events");
}

#[test]
fn git_asks_its_own_monitor_where_that_is_on() {
    let sandbox = repository(&[("a", "one\n")]);
    defeat_watcher(&sandbox);
    sandbox.write("a", "two\n");
    let trace = sandbox.user_home.join("trace");
    let mut client = logged_client(&sandbox, &[("GIT_TRACE_FSMONITOR", trace.to_str().unwrap())]);
    // This makes the server try to watch the checkout.
    client.ok("fs_tree", json!({}));
    assert_unwatched(&sandbox);
    for (setting, is_asked) in [("false", false), ("true", true)] {
        sandbox.git(&["config", "core.fsmonitor", setting]);
        assert_eq!(client.ok("git_status", json!({}))["unstaged"], json!(["a"]));
        assert_eq!(std::fs::read_to_string(&trace).unwrap_or_default().contains("refresh fsmonitor"), is_asked);
    }
}

#[test]
fn follows_submodules() {
    check(
        "git init -q ../lib; (cd ../lib; echo x > x; git add .; git commit -qm Lib)
         git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm Submodule",
        &[
            "echo more >> lib/x",
            "git -C lib commit -qam More",
            "git -C lib reset -q --hard HEAD~",
            "git -C lib commit -q --allow-empty -m Empty",
            "git commit -qam Moved",
            "echo y > lib/y",
            "rm lib/y",
        ],
    );
}

#[test]
fn follows_filters_and_line_endings() {
    check(
        "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'
         echo '*.up filter=up' > .gitattributes; echo abc > f.up; printf 'a\\r\\n' > dos; git add .; git commit -qm Up",
        &[
            "touch f.up",
            "echo aBc > f.up",
            "echo xyz > f.up",
            "printf 'b\\r\\n' > dos",
            "git config core.autocrlf true; printf 'one\\r\\n' > a.txt",
            "git commit -qam Endings",
            "printf 'one\\r\\n' > a.txt",
            "echo 'src/* -diff' >> .gitattributes; echo more >> src/b.txt",
            "git config core.fileMode false; chmod +x dos",
        ],
    );
}

#[test]
fn serves_repositories_that_libgit2_cannot() {
    for setup in [
        "git update-index --split-index",
        "git sparse-checkout set --sparse-index other",
        "git sparse-checkout set other",
        "git update-index --index-version 4; git update-index --assume-unchanged a.txt",
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm Long",
        "mv ../app ../origin; git -C ../origin config uploadpack.allowFilter true
         git clone -q --filter=blob:none file://$(realpath ../origin) ../app",
    ] {
        check(setup, &["echo more >> a.txt; echo x > new"]);
    }
}

#[test]
fn serves_a_linked_worktree() {
    check(
        "mv ../app ../main; git -C ../main worktree add -q -b side ../app",
        &["echo more >> a.txt; echo x > new", "git add a.txt", "echo new >> ../main/.git/info/exclude"],
    );
}

#[test]
fn a_worktree_inside_the_checkout_is_not_untracked() {
    let sandbox = repository(&[("a", "")]);
    let mut client = watching(&sandbox);
    for (step, untracked) in [
        ("git worktree add -q inner; git worktree add -q .agent/worktrees/deep", json!([])),
        ("echo x > inner/new; git init -q other", json!(["other/"])),
        ("echo x > .agent/notes", json!([".agent/", "other/"])),
        ("rm -rf .agent/notes other", json!([])),
    ] {
        settle(&mut client);
        sh(&sandbox, step);
        assert_eq!(client.ok("git_status", json!({}))["untracked"], untracked, "{step}");
    }
}

#[test]
fn one_untracked_file_is_in_untracked_only() {
    let sandbox = repository(&[("a", "")]);
    sandbox.write("b", "");
    let [hash, date] = ["%H", "%ai"].map(|field| sandbox.git(&["log", &format!("--format={field}")]));
    assert_eq!(
        sandbox.client().ok("git_status", json!({})),
        json!({
            "branch": "main", "isClean": false, "staged": [], "unstaged": [], "untracked": ["b"], "ahead": 0, "behind": 0,
            "lastCommit": {"hash": hash.trim(), "message": "First", "author": "Test", "date": date.trim()},
        })
    );
}

#[test]
fn no_repository_then_no_commit_then_detached() {
    let sandbox = Sandbox::with_config(json!({"tools": {"git": {"enabled": true}}}));
    let mut client = sandbox.client();
    for tool in ["git_status", "git_log", "git_diff"] {
        client.err(tool, json!({}), "not a git repository");
    }
    sh(&sandbox, "git init -q; git add .");
    let status = check_status(&sandbox, &mut client, "init");
    assert_eq!([&status["branch"], &status["lastCommit"]], [&json!("main"), &json!(null)]);
    assert_eq!(client.ok("git_log", json!({})), json!([]));
    assert_eq!(client.ok("git_diff", json!({}))["patch"], sandbox.git(&["diff", "--cached"]));
    client.err("git_show", json!({"ref": "HEAD"}), "no commits yet");
    sh(&sandbox, "git commit -qm First; git checkout -q --detach");
    let status = client.ok("git_status", json!({}));
    assert_eq!([&status["branch"], &status["detached"]], [&json!("HEAD"), &json!(true)]);
}

#[test]
fn tells_of_upstream_renames_and_conflicts() {
    let sandbox = repository(&[("a", "one\n"), ("b", "two\n")]);
    sh(&sandbox, "git branch up; git branch -q -u up; echo mine > a; git commit -qam Mine");
    let mut client = watching(&sandbox);
    settle(&mut client);
    sh(&sandbox, "git worktree add -q ../up up; cd ../up; echo theirs > a; git commit -qam Theirs");
    let status = client.ok("git_status", json!({}));
    assert_eq!([&status["ahead"], &status["behind"]], [1, 1]);
    sh(&sandbox, "! git merge -q up; git mv b c");
    let status = check_status(&sandbox, &mut client, "merge");
    assert_eq!(status["operation"], "merge");
    assert_eq!(status["renamed"], json!([{"from": "b", "to": "c"}]));
    check_all(&sandbox, &mut client, "merge");
}

#[test]
fn projects_share_a_repository_or_have_their_own() {
    let projects = ["api", "web", "own"].map(|name| json!({"name": name, "root": name}));
    let sandbox = Sandbox::with_config(json!({"projects": projects, "tools": {"fs": {"allowedPaths": ["."]}}}));
    sh(&sandbox, "mkdir api web own; echo own > .gitignore; touch api/a web/a.ts own/o");
    sandbox.commit_all("Outer");
    sh(&sandbox, "echo x | tee api/a web/a.ts; git init -q own");
    let mut agent = sandbox.agent("a");
    assert_eq!(agent.ok("git_status", json!({"project": "api"}))["unstaged"], json!(["a", "../web/a.ts"]));
    assert_eq!(agent.ok("git_diff", json!({"project": "api", "path": "../web/a.ts"}))["files"], json!(["../web/a.ts"]));
    assert_eq!(agent.ok("git_status", json!({"project": "own"}))["untracked"], json!(["o"]));
    sandbox.write("own/p", "");
    assert_eq!(agent.ok("git_status", json!({"project": "own"}))["untracked"], json!(["o", "p"]));
}

#[test]
fn a_flood_of_files_is_cut_and_hides_nothing_else() {
    let sandbox = repository(&[("a", ""), ("better-mcp.json", r#"{"limits": {"replyChars": 2000}}"#)]);
    sh(&sandbox, "echo x > a; for n in $(seq 500); do : > untracked-$n; done");
    let reply = sandbox.client().call("git_status", json!({}));
    assert!(reply.text.len() <= 2000);
    assert_eq!([&reply.json()["unstaged"], &reply.json()["truncated"]], [&json!(["a"]), &json!(true)]);
    assert_contains(&reply.notices, "500 untracked");
}

#[test]
fn reading_leaves_the_repository_alone_and_runs_no_program() {
    let sandbox = repository(&[("a", "one\n"), ("b", "two\n"), (".gitattributes", "a diff=own\n")]);
    sh(
        &sandbox,
        "printf '#!/bin/sh\\ntouch ~/ran\\n' > ~/run; chmod +x ~/run; echo more >> a; touch -d '1 hour ago' b
         for key in diff.external diff.own.textconv diff.own.command core.fsmonitor; do git config $key ~/run; done
         cp .git/index ~/index",
    );
    let mut client = sandbox.client();
    client.ok("git_status", json!({}));
    for arguments in [json!({}), json!({"target": "main"}), json!({"target": "main", "stat": true})] {
        assert_eq!(client.ok("git_diff", arguments)["files"], json!(["a"]));
    }
    client.ok("git_show", json!({"ref": "HEAD"}));
    client.ok("git_blame", json!({"path": "a"}));
    sh(&sandbox, "cmp .git/index ~/index; test ! -e ~/ran");
}

#[test]
fn a_panic_fails_one_call() {
    let sandbox = repository(&[("a", "")]);
    let mut client = watching(&sandbox);
    settle(&mut client);
    client.err("git_status", json!({"agent": "panic-in-actor"}), "was restarted");
    sandbox.write("a", "changed");
    check_all(&sandbox, &mut client, "a panic");
}

#[test]
fn an_ordinary_edit_or_commit_starts_no_process() {
    check_that_edits_start_no_process("false");
}

#[test]
fn an_ordinary_edit_or_commit_starts_no_process_where_git_ignores_case() {
    check_that_edits_start_no_process("true");
}

fn check_that_edits_start_no_process(ignore_case: &str) {
    let sandbox = repository(&[("a", "one\n"), ("src/b", "two\n")]);
    sh(&sandbox, &format!("git config core.ignoreCase {ignore_case}; git branch up; git branch -q -u up"));
    sh(
        &sandbox,
        r#"mkdir ~/bin; printf '#!/bin/sh\necho "$@" >> ~/calls; exec %s "$@"' $(command -v git) > ~/bin/git"#,
    );
    sh(&sandbox, "chmod +x ~/bin/git; echo more >> a");
    let path = format!("{}/bin:{}", sandbox.user_home.display(), std::env::var("PATH").unwrap());
    let mut client = Client::start(sandbox.command(&["run"]).env("PATH", path));
    client.ok("project_info", json!({}));
    settle(&mut client);
    client.ok("git_diff", json!({}));
    let calls = sandbox.read("../home/calls");
    for step in ["echo more >> src/b", "echo x > src/new", "echo two > src/b", "rm a src/new"] {
        sh(&sandbox, step);
        check_all(&sandbox, &mut client, step);
    }
    for step in [
        "git add -A",
        "git commit -qm Gone",
        "echo x > src/new; echo more >> src/b; git add src/new",
        "git commit -qam More",
        "git checkout -qb side; git reset -q HEAD~",
        "git add -u",
        "git update-index --index-version 4; git reset -q",
    ] {
        sh(&sandbox, step);
        check_status(&sandbox, &mut client, step);
    }
    client.ok("git_log", json!({}));
    client.ok("git_show", json!({"ref": "main", "path": "src/b"}));
    assert_eq!(sandbox.read("../home/calls"), calls);
}

#[test]
fn the_git_variables_of_an_agent_are_its_own() {
    let sandbox = repository(&[("a.txt", "")]);
    sandbox.write("../hide", "*.log\n");
    sandbox.write("../other/.gitconfig", format!("[core]\nexcludesFile = {}\n", sandbox.base.join("hide").display()));
    let path = |name| sandbox.base.join(name).display().to_string();
    let inline = [("COUNT", "1".into()), ("KEY_0", "core.excludesFile".into()), ("VALUE_0", path("hide"))];
    for variables in [
        inline.map(|(name, value)| (format!("GIT_CONFIG_{name}"), value)).to_vec(),
        vec![("GIT_CONFIG_GLOBAL".into(), path("other/.gitconfig"))],
        vec![("HOME".into(), path("other"))],
    ] {
        for hiding_starts_server in [true, false] {
            let _starter = (!hiding_starts_server).then(|| sandbox.agent("starter"));
            let mut hiding = Client::start(sandbox.command(&["run", "--workspace"]).envs(variables.clone()));
            let mut plain = sandbox.agent("plain");
            plain.ok("project_info", json!({}));
            settle(&mut hiding);
            settle(&mut plain);
            sandbox.write("new.log", "");
            assert_eq!(plain.ok("git_status", json!({}))["untracked"], json!(["new.log"]), "{variables:?}");
            assert_eq!(hiding.ok("git_status", json!({}))["untracked"], json!([]), "{variables:?}");
            if variables[0].0 != "HOME" {
                assert_eq!(plain.ok("fs_find", json!({"pattern": "*.log"}))["files"], json!(["new.log"]));
            }
            std::fs::remove_file(sandbox.path("new.log")).unwrap();
            sandbox.succeed(&["stop"]);
        }
    }
}
