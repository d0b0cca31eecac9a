//! A person sees one agent's uncommitted lines, and takes them back.

use super::*;
use crate::support::{as_person, columns, each, rounds};

fn work_of(sandbox: &Sandbox, name: Option<&str>) -> Value {
    as_person(sandbox, "work_diff", json!({"name": name, "page": 1}))
}

fn take_back(sandbox: &Sandbox, name: &str) -> Value {
    as_person(sandbox, "work_take_back", json!({"name": name, "version": work_of(sandbox, Some(name))["version"]}))
}

#[test]
fn all_of_an_agents_work_goes_and_comes_back_while_the_rest_stays() {
    let files =
        [("shared", "a\nb\nc\n"), ("gone", "x\n"), ("dir/moved", "m\nn\n"), ("by_mv", "v\n"), ("person", "p\n")];
    let sandbox = repository(&files);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("shared", "a\n", "by ann\n"));
    bob.ok("fs_edit", editing("shared", "b\n", "by bob\n"));
    ann.ok("fs_write", writing("new/deep/file", "fresh\n"));
    ann.ok("fs_delete", json!({"path": "gone"}));
    ann.ok("fs_move", json!({"from": "dir/moved", "to": "arrived"}));
    ann.ok("fs_edit", editing("arrived", "n\n", "o\n"));
    ann.printed("mv by_mv renamed");
    ann.ok("workspace_lease", json!({"paths": ["new/**"]}));
    sandbox.write("person", "p\nby hand\n");

    let listed = as_person(&sandbox, "work_list", json!({}));
    assert_eq!(columns(&listed["holders"], &["name", "files"]), json!([[null, 1], ["ann", 7], ["bob", 1]]));
    let shown = work_of(&sandbox, Some("ann"))["files"].take();
    let renames = json!([
        ["arrived", "dir/moved"],
        ["gone", null],
        ["new/deep/file", null],
        ["renamed", "by_mv"],
        ["shared", null]
    ]);
    assert_eq!(columns(&shown, &["path", "from"]), renames);
    assert_contains(shown[0]["own"].as_str().unwrap(), " m\n-n\n+o\n");
    assert_eq!(shown[3]["own"], "");
    assert_contains(shown[4]["own"].as_str().unwrap(), "-a\n+by ann\n by bob\n");
    assert_eq!(each(&work_of(&sandbox, None)["files"], "path"), json!(["person"]));

    let (before, owners_before) = (sandbox.git(&["diff"]), owners(&mut bob));
    let taken = take_back(&sandbox, "ann");
    assert_eq!(sandbox.git(&["status", "--short"]).trim(), "M person\n M shared");
    assert_eq!(sandbox.read("shared"), "a\nby bob\nc\n");
    assert!(!sandbox.path("new").exists());
    assert_eq!(owners(&mut bob), json!({"shared": ["bob"]}));
    assert_eq!(undo_in(&notices(&mut ann)), json!({"changeId": taken["changeId"]}));

    ann.ok("fs_undo", json!({"changeId": taken["changeId"]}));
    assert_eq!((sandbox.git(&["diff"]), owners(&mut bob)), (before, owners_before));
}

#[test]
fn lines_that_another_has_edited_or_leased_stay() {
    let sandbox = repository(&[("f", "a\nb\nc\nd\n"), ("leased", "l\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("f", "a\n", "a\nlet first = 1;\n"));
    ann.ok("fs_edit", editing("f", "d\n", "d\nlet last = 1;\n"));
    ann.ok("fs_edit", editing("leased", "l", "by ann"));
    ann.ok("fs_write", writing("new", "by ann\n"));
    bob.ok("fs_edit", editing("f", "first = 1", "first = 2"));
    bob.ok("fs_edit", editing("new", "by ann\n", "by ann\nby bob\n"));
    bob.ok("workspace_lease", json!({"paths": ["leased"]}));
    let shown = work_of(&sandbox, Some("ann"))["files"][0].take();
    assert_contains(shown["shared"].as_str().unwrap(), "+let first = 2;");
    assert_eq!(shown["others"], json!(["bob"]));

    assert_eq!(take_back(&sandbox, "ann")["conflicts"], json!(["f", "leased", "new"]));
    let expected = ["a\nlet first = 2;\nb\nc\nd\n", "by ann\n", "by ann\nby bob\n"];
    assert_eq!(["f", "leased", "new"].map(|path| sandbox.read(path)), expected);
}

#[test]
fn what_an_agent_has_only_moved_is_not_destroyed() {
    let function = "def by_hand():\n    return 1\n";
    let sandbox = repository(&[("a", "one\n"), ("b", "two\n"), ("m", "three\n"), (".gitignore", "local\n")]);
    sandbox.write_all(&[("a", &format!("one\n{function}")), ("local", "settings\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("b", "two\n", &format!("two\n{function}")));
    ann.ok("fs_edit", editing("a", function, ""));
    ann.ok("fs_move", json!({"from": "local", "to": "shown"}));
    ann.ok("fs_move", json!({"from": "m", "to": "n"}));
    bob.ok("workspace_lease", json!({"paths": ["m"]}));
    assert_eq!(take_back(&sandbox, "ann")["conflicts"], json!(["b", "n", "shown"]));
    assert_eq!(
        ["b", "n", "shown"].map(|path| sandbox.read(path)),
        [&format!("two\n{function}"), "three\n", "settings\n"]
    );
}

#[test]
fn an_edit_is_taken_back_in_a_file_that_another_has_moved_since() {
    let sandbox = repository(&[("m", "line one\nline two\nline three\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    bob.ok("fs_edit", editing("m", "line two", "by bob"));
    ann.ok("fs_move", json!({"from": "m", "to": "n"}));
    take_back(&sandbox, "bob");
    assert_eq!(sandbox.read("n"), "line one\nline two\nline three\n");
    assert!(!sandbox.path("m").exists());
}

#[test]
fn random_edits_of_three_agents_come_apart_in_any_order() {
    for seed in 0..rounds(6) as u64 {
        let (mut random, names) = (fastrand::Rng::with_seed(seed), ["ann", "bob", "cy"]);
        let ending = if random.bool() { "\n" } else { "\r\n" };
        let original = Vec::from_iter((0..12).map(|line| format!("line {line:02} stands{ending}")));
        let sandbox = repository(&[("f", &original.concat())]);
        let (mut agents, mut edits) = (names.map(|name| sandbox.agent(name)), Vec::new());
        for (line, old) in original.iter().enumerate() {
            let (agent, added) = (random.usize(..3), format!("{:x}_{:x}{ending}", random.u64(..), random.u64(..)));
            let new = [old.clone(), String::new(), old.replace("stands", "is changed"), old.clone() + &added];
            let new = random.choice(new).unwrap();
            // Owners do not record whether an added line came before or after removed ones at the same place.
            let follows_addition =
                edits.last().is_some_and(|(_, at, text): &(usize, usize, String)| at + 1 == line && text.contains('_'));
            if new != *old && !(new.is_empty() && follows_addition) {
                agents[agent].ok("fs_edit", editing("f", old, &new));
                edits.push((agent, line, new));
            }
        }
        let mut order = [0, 1, 2];
        random.shuffle(&mut order);
        for agent in order {
            if edits.extract_if(.., |edit| edit.0 == agent).count() > 0 {
                assert_eq!(take_back(&sandbox, names[agent])["restored"], json!(["f"]), "seed {seed}");
            }
            let mut expected = original.clone();
            edits.iter().for_each(|(_, line, new)| expected[*line].clone_from(new));
            assert_eq!(sandbox.read("f"), expected.concat(), "seed {seed}, without {}", names[agent]);
        }
    }
}
