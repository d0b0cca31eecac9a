//! The git tools, each beside the `git` command.

pub mod commit;
mod diff;
mod differential;
mod formats;
mod history;
mod index;
mod nested;
mod secrets;
mod status;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, let_timestamps_age, succeed};

/// A repository with one commit of these files.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_files(files);
    sandbox.commit_all("First");
    sandbox
}

/// Runs a script in the project's folder, stopping at the first failure.
#[track_caller]
fn sh(sandbox: &Sandbox, script: &str) {
    succeed(sandbox.program("sh").args(["-ec", script]));
}

/// A client whose watcher has started, so that later calls take the incremental path.
fn watching(sandbox: &Sandbox) -> Client {
    let mut client = sandbox.client();
    client.ok("project_info", json!({}));
    client
}

/// Brings the server to where it has the status cached.
pub fn settle(client: &mut Client) {
    let_timestamps_age();
    client.ok("git_status", json!({}));
    client.ok("git_status", json!({}));
}

/// What `git status` says, run so that it does not refresh the index, which could hide a stale answer of ours.
fn status_by_git(sandbox: &Sandbox) -> Value {
    let output = sandbox.git(&["--no-optional-locks", "status", "--porcelain", "--branch", "-z"]);
    let (heading, output) = output.split_once('\0').unwrap();
    let branch = heading[3..].trim_start_matches("No commits yet on ").split([' ', '.']).next();
    let [ahead, behind] = ["ahead ", "behind "].map(|word| {
        heading.split_once(word).map_or(0, |(_, rest)| rest.split([',', ']']).next().unwrap().parse().unwrap())
    });
    let mut records = output.split_terminator('\0');
    let [mut staged, mut unstaged, mut untracked, mut conflicted] = [const { Vec::new() }; 4];
    let mut renamed = Vec::new();
    while let Some(record) = records.next() {
        let (code, path) = (&record[..2], &record[3..]);
        if code.contains(['R', 'C']) {
            let from = records.next();
            renamed.extend(code.contains('R').then(|| json!({"from": from, "to": path})));
        }
        match code {
            "??" => untracked.push(path),
            _ if code.contains('U') || code == "AA" || code == "DD" => conflicted.push(path),
            _ => {
                staged.extend((!code.starts_with(' ')).then_some(path));
                unstaged.extend((!code.ends_with(' ')).then_some(path));
            }
        }
    }
    json!({
        "staged": staged, "unstaged": unstaged, "untracked": untracked, "conflicted": conflicted, "renamed": renamed,
        "isClean": output.is_empty(), "branch": branch, "ahead": ahead, "behind": behind,
    })
}

#[track_caller]
fn check_status(sandbox: &Sandbox, client: &mut Client, after: &str) -> Value {
    let (status, expected) = (client.ok("git_status", json!({})), status_by_git(sandbox));
    let part = |key: &String| (key.clone(), status.get(key).cloned().unwrap_or(json!([])));
    assert_eq!(Value::Object(expected.as_object().unwrap().keys().map(part).collect()), expected, "after {after}");
    status
}

/// Compares `git_diff` with `git diff` and these options. Git gets a copy of the index, since it would refresh it.
#[track_caller]
fn check_diff(sandbox: &Sandbox, client: &mut Client, arguments: Value, options: &[&str], after: &str) {
    let diff = client.ok("git_diff", arguments);
    let by_git = |extra: &[&str]| {
        let script = r#"index=$(git rev-parse --git-path index); cp -p "$index" "$index.copy"
            GIT_INDEX_FILE=$(realpath "$index.copy") git -c core.quotePath=false diff --no-ext-diff --no-textconv "$@""#;
        succeed(sandbox.program("sh").args(["-ec", script, "sh"]).args(extra).args(options))
    };
    assert_eq!(diff["patch"], by_git(&[]), "git diff {options:?} after {after}");
    // Under a filter, `--name-only` also lists files that turn out to have no patch.
    let counts = by_git(&["--numstat", "-z"]);
    let mut records = counts.split_terminator('\0');
    let mut files = Vec::new();
    while let Some(record) = records.next() {
        let path = record.splitn(3, '\t').nth(2).filter(|path| !path.is_empty());
        files.extend(path.or_else(|| records.nth(1)));
    }
    if !options.iter().any(|option| option.starts_with("-U") || *option == "--stat") {
        assert_eq!(diff["files"], json!(files), "files of git diff {options:?} after {after}");
    }
}

/// Status and both diffs against HEAD.
#[track_caller]
fn check_all(sandbox: &Sandbox, client: &mut Client, after: &str) {
    check_status(sandbox, client, after);
    check_diff(sandbox, client, json!({}), &["HEAD"], after);
    check_diff(sandbox, client, json!({"staged": true}), &["--cached"], after);
}
