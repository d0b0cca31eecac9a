//! A secret that a person adds to a file that is committed.

use super::*;
use crate::support::{assert_contains, eventually};

const NPMRC: &str = "save-exact=true\n//old.example.com/:_authToken=fixture\n";

/// `.npmrc` and `.env` are committed, and have each gained a secret, one of them too plain to mask elsewhere.
fn with_added_secrets() -> Sandbox {
    let sandbox = project(&[(".npmrc", NPMRC), (".env", "PORT=1\r\n"), ("a.txt", "one\n")]);
    sandbox.commit_all("Start");
    sandbox.write(".npmrc", format!("{NPMRC}//new.example.com/:_authToken={TOKEN}\n"));
    sandbox.write(".env", "PORT=1\r\nDB_PASS=sesame\r\n");
    sandbox
}

#[test]
fn it_is_masked_by_every_tool() {
    let sandbox = with_added_secrets();
    let mut client = sandbox.client();
    assert_eq!(content(&mut client, ".npmrc"), format!("{NPMRC}//new.example.com/:_authToken=***\n"));
    assert_eq!(client.printed("cat .env"), "PORT=1\nDB_PASS=***");
    let mut check = |tool: &str, arguments: Value| {
        let reply = all_of(&mut client, tool, arguments);
        assert!(
            reply.contains("DB_PASS=***") && !reply.contains("sesame") && !reply.contains(TOKEN),
            "{tool}: {reply}"
        );
    };
    check("fs_read", json!({"path": ".env"}));
    check("fs_search", json!({"pattern": "PORT|Token", "context": 1}));
    check("git_diff", json!({}));
    check("fs_edit", editing(".env", "DB_PASS=s", ""));
    check("fs_edit", editing(".env", "PORT=1", "PORT=2"));
    sandbox.write(".env", "PORT=3\r\nDB_PASS=sesame\r\n");
    check("fs_write", json!({"path": ".env", "content": ""}));
    sandbox.git(&["add", "-u"]);
    sandbox.write(".env", "PORT=1\r\n");
    check("git_diff", json!({"staged": true}));
    let stash = sandbox.git(&["stash", "create"]);
    let staged = format!("{}^2", stash.trim());
    check("git_show", json!({"ref": staged}));
    check("git_show", json!({"ref": staged, "path": ".env"}));
}

#[test]
fn the_rest_of_the_file_can_be_changed_and_the_secret_is_never_lost() {
    let sandbox = with_added_secrets();
    let mut client = sandbox.client();
    client.ok("fs_edit", editing(".env", "PORT=1\nDB_PASS=***\n", "PORT=2\nDB_PASS=***\nMODE=fast\n"));
    assert_eq!(sandbox.read(".env"), "PORT=2\r\nDB_PASS=sesame\r\nMODE=fast\r\n");
    content(&mut client, ".env");
    let written = client.ok("fs_write", json!({"path": ".env", "content": "DB_PASS=***\nPORT=3\n"}));
    assert_eq!(sandbox.read(".env"), "DB_PASS=sesame\nPORT=3\n");
    for (tool, arguments) in [
        ("fs_write", json!({"path": ".env", "content": "PORT=3\n"})),
        ("fs_edit", editing(".env", "DB_PASS", "NAME")),
        ("fs_delete", json!({"path": ".env", "permanent": true})),
        ("fs_move", json!({"from": ".env", "to": "plain"})),
        ("fs_move", json!({"from": "a.txt", "to": ".env", "overwrite": true})),
    ] {
        client.err(tool, arguments, "holds a secret");
    }
    client.ok("fs_undo", json!({"changeId": written["changeId"]}));
    assert_eq!(sandbox.read(".env"), "PORT=2\r\nDB_PASS=sesame\r\nMODE=fast\r\n");
}

#[test]
fn it_is_not_committed_and_everything_else_is() {
    let sandbox = with_added_secrets();
    sandbox.write("a.txt", "two\n");
    sandbox.write("prod.env", "A=1\n");
    let mut client = sandbox.client();
    client.err("git_commit", json!({"message": "m", "paths": [".npmrc"]}), "holds a secret");
    let reply = client.call("git_commit", json!({"message": "m", "paths": ["."]}));
    assert_eq!(reply.json()["files"], json!(["a.txt"]));
    assert_contains(&reply.notices, ".env, .npmrc, prod.env");

    sandbox.git(&["checkout", "-q", "."]);
    client.ok("fs_write", json!({"path": ".npmrc", "content": "_auth=${NPM_AUTH}\n", "append": true}));
    client.ok("fs_write", json!({"path": ".env", "content": "API_KEY=change-me\r\n", "append": true}));
    assert_eq!(client.ok("git_commit", json!({"message": "m"}))["files"], json!([".env", ".npmrc"]));
}

#[test]
fn it_is_no_secret_once_a_person_has_committed_it() {
    let sandbox = with_added_secrets();
    let mut client = sandbox.client();
    assert_contains(&client.printed("cat .npmrc"), "_authToken=***");
    sandbox.commit_all("On purpose");
    // A command also masks what was secret when it began.
    eventually("the value shows", || client.printed("cat .npmrc").contains(TOKEN));
    assert_contains(&content(&mut client, ".npmrc"), TOKEN);
}

#[test]
fn ids_and_default_passwords_can_be_changed_and_committed() {
    let sandbox = project(&[("prod.tfvars", "region = \"eu-west-1\"\n"), (".env.test", "PORT=1\n")]);
    sandbox.commit_all("Start");
    let mut client = sandbox.client();
    let settings = "ami = \"ami-0c55b159cbfafe1f0\"\nimage_tag = \"2a72251f00d1\"\nsubnets = [\n\"subnet-0a1b2c3d4e5f67890\",\n]\n";
    for (path, added) in [("prod.tfvars", settings), (".env.test", "DB_PASSWORD=postgres\n")] {
        client.ok("fs_write", json!({"path": path, "content": added, "append": true}));
        assert_contains(&content(&mut client, path), added);
        assert_eq!(client.ok("git_commit", json!({"message": "m"}))["files"], json!([path]));
    }
}

#[test]
fn a_file_that_was_left_out_is_not_offered_for_the_next_commit() {
    let refusal = with_added_secrets().client().err("git_commit", json!({"message": "m", "paths": ["."]}), "Left out");
    assert!(!refusal.contains("can be named"), "{refusal}");
}

#[test]
fn no_mask_is_written_over_a_secret_in_utf16() {
    let utf16 = |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let sandbox = with_added_secrets();
    sandbox.write(".env", utf16("\u{feff}PORT=1\nDB_PASS=sesame\n"));
    let mut client = sandbox.client();
    assert_eq!(content(&mut client, ".env"), "PORT=1\nDB_PASS=***\n");
    let rewrite = json!({"path": ".env", "content": "PORT=2\nDB_PASS=***\n"});
    client.err("fs_write", rewrite, "would take the place of a secret");
    client.ok("fs_edit", editing(".env", "PORT=1", "PORT=2"));
    assert_eq!(std::fs::read(sandbox.path(".env")).unwrap(), utf16("\u{feff}PORT=2\nDB_PASS=sesame\n"));
}
