use serde_json::json;

use super::*;
use crate::support::{assert_contains, merged};

#[test]
fn an_edit_changes_only_the_bytes_it_was_asked_to() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    type Case<'a> = (&'a [u8], &'a str, &'a str, Option<&'a str>, &'a [u8]);
    let cases: [Case; 14] = [
        (b"a b", "b", "$$ $& \\1", None, b"a $$ $& \\1"),
        (b"one\ntwo\ncaf\xE9\n", "one", "1", None, b"1\ntwo\ncaf\xE9\n"),
        (b"caf\xE9 \x81\n", "café", "thé", Some("windows-1252"), b"th\xE9 \x81\n"),
        (b"\xEF\xBB\xBFone two", "one", "1", None, b"\xEF\xBB\xBF1 two"),
        (b"a\r\nb\r\nc\n", "a\nb", "x\ny\nz", None, b"x\r\ny\r\nz\r\nc\n"),
        (b"a\r\nb\nc\r\nd", "a\nb\nc\n", "a\nnew\nb\nc\n", None, b"a\r\nnew\nb\nc\r\nd"),
        (b"a\nb\r\n", "b", "b\nc", None, b"a\nb\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", None, b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", None, b"a\r\n"),
        (b"a\r\nb\r\n", "a\r\nb\n", "c\r\nd\n", None, b"c\r\nd\r\n"),
        (b"a\na\r\n", "a\r\n", "", None, b"a\n"),
        (b"\xFF\xFE\0\xD8 \0a\0\r\0\n\0", "a\n", "é\n\n", None, b"\xFF\xFE\0\xD8 \0\xE9\0\r\0\n\0\r\0\n\0"),
        // In these two cases, a search of the raw bytes would first match in the middle of a character.
        (b"\xFF\xFE\0a\0\x01a\0", "a", "b", None, b"\xFF\xFE\0a\0\x01b\0"),
        (b"\x83\x41 A", "A", "B", Some("shift_jis"), b"\x83\x41 B"),
    ];
    for (before, old, new, encoding, after) in cases {
        sandbox.write("f", before);
        client.ok("fs_edit", merged(editing("f", old, new), json!({"encoding": encoding})));
        assert_eq!(
            std::fs::read(sandbox.path("f")).unwrap().escape_ascii().to_string(),
            after.escape_ascii().to_string()
        );
    }
}

#[test]
fn a_failed_edit_changes_nothing_and_says_where_to_look() {
    let text = "fn one() {\n    first(1);\n}\naaa\nfn two() {\n    second(2);\n}\n";
    let sandbox = Sandbox::with_files(&[("f", text)]);
    let mut client = sandbox.client();
    for (edit, cause) in [
        (json!({"oldText": "", "newText": "x", "all": true}), "`oldText` is empty"),
        (json!({"oldText": "fn ", "newText": "x"}), "2 times, at lines 1, 5"),
        (json!({"oldText": "aa", "newText": "x"}), "2 times"),
        (json!({"oldText": "fn two() {\n  second(2);", "newText": "x"}), "line 5:\nfn two() {\n    second(2);"),
        (json!({"oldText": "n", "newText": "x".repeat(10 << 20), "all": true}), "tools.fs.maxFileSize"),
    ] {
        let edits = json!([{"oldText": "first", "newText": "nnn"}, edit]);
        let error = client.err("fs_edit", json!({"path": "f", "edits": edits}), cause);
        assert_contains(&error, "edit 2 of 2");
    }
    client.err("fs_edit", json!({"path": "f", "edits": []}), "1 to 1000");
    assert_eq!(sandbox.read("f"), text);
}

#[test]
fn a_dry_run_gives_the_diff_and_the_version_to_pass_on() {
    let sandbox = Sandbox::with_files(&[("f", &numbered(1000))]);
    let (mut client, edit) = (sandbox.client(), editing("f", "line 500.", "middle"));
    let rehearsed = client.ok("fs_edit", merged(edit.clone(), json!({"dryRun": true})));
    let diff = "--- a/f\n+++ b/f\n@@ -497,7 +497,7 @@\n line 497.\n line 498.\n line 499.\n-line 500.\n+middle\n \
                line 501.\n line 502.\n line 503.\n";
    assert_eq!((rehearsed["diff"].as_str(), sandbox.read("f")), (Some(diff), numbered(1000)));
    client.err("fs_edit", merged(edit.clone(), json!({"expectedVersion": "0"})), "is not at version `0`");
    assert_eq!(client.ok("fs_edit", merged(edit, json!({"expectedVersion": rehearsed["version"]})))["diff"], diff);
}

#[test]
fn twenty_edits_sent_at_once_all_land() {
    let sandbox = Sandbox::with_files(&[("f", &numbered(20))]);
    let mut client = sandbox.client();
    let send = |number| client.send("fs_edit", editing("f", &format!("line {number}."), &format!("done {number}.")));
    for id in (1..=20).map(send).collect::<Vec<_>>() {
        client.receive(id).json();
    }
    assert_eq!(sandbox.read("f"), numbered(20).replace("line", "done"));
}

/// The model is `str::replace` on the text with LF endings, and `git apply` checks the diff.
#[test]
fn random_edits_match_a_model_in_every_encoding_and_line_ending() {
    let sandbox = Sandbox::new();
    let (mut client, mut random) = (sandbox.client(), fastrand::Rng::with_seed(3));
    for round in 0..200 {
        let (ending, is_utf16, all) = (random.choice(["\n", "\r\n"]).unwrap(), round % 3 == 2, random.bool());
        let stored = |text: &str| match text.replace('\n', ending) {
            text if is_utf16 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text => text.into_bytes(),
        };
        let mut text = |length: usize| -> Vec<&str> {
            (0..random.usize(1..length))
                .map(|_| random.choice(["a", "bc", "é", "😀", " ", "$1", "\n", "\n"]).unwrap())
                .collect()
        };
        let (pieces, new) = (text(600), text(6).concat());
        let old: String = pieces.iter().skip(random.usize(..pieces.len())).take(random.usize(1..12)).copied().collect();
        let before = format!("\n{}", pieces.concat());
        sandbox.write("f", stored(&before));
        let reply =
            client.call("fs_edit", json!({"path": "f", "edits": [{"oldText": old, "newText": new, "all": all}]}));
        let applies = all || before.find(&old) == before.rfind(&old);
        let after = if applies { before.replace(&old, &new) } else { before.clone() };
        assert_eq!(
            (reply.is_refused(&["`oldText` matches"]), std::fs::read(sandbox.path("f")).unwrap()),
            (!applies, stored(&after)),
            "round {round}"
        );
        if after != before && !is_utf16 {
            sandbox.write("patch", reply.json()["diff"].as_str().unwrap());
            sandbox.git(&["apply", "--reverse", "--whitespace=nowarn", "patch"]);
            assert_eq!(sandbox.read("f").into_bytes(), stored(&before), "round {round}");
        }
    }
}

#[test]
fn no_change_mixes_two_encodings_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("latin", b"caf\xE9\nname\n");
    sandbox.write("jis", b"\x1B$B$\"$$$&\x1B(B");
    let mut client = sandbox.client();
    client.err("fs_edit", editing("latin", "name", "né"), "`encoding`");
    client.err("fs_write", merged(writing("latin", "é"), json!({"append": true})), "`encoding`");
    client.ok("fs_edit", merged(editing("latin", "name", "né"), json!({"encoding": "latin1"})));
    assert_eq!(std::fs::read(sandbox.path("latin")).unwrap(), b"caf\xE9\nn\xE9\n");
    let stateful = merged(editing("jis", "い", "え"), json!({"encoding": "iso-2022-jp"}));
    client.err("fs_edit", stateful, "fs_write");
}
