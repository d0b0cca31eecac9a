//! The notice for a change that breaks a file.

use super::*;

fn edit(client: &mut Client, path: &str, old: &str, new: &str) -> String {
    let reply = client.call("fs_edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}));
    reply.ok();
    reply.notices
}

#[test]
fn only_the_edit_that_breaks_a_file_is_told() {
    let sandbox = project();
    let mut client = sandbox.client();
    assert_eq!(edit(&mut client, "src/parser.ts", "depth = 0", "depth = 1"), "");
    assert_contains(&edit(&mut client, "src/parser.ts", "inner();", "inner(;"), "syntax error near: src/parser.ts:11");
    assert_eq!(edit(&mut client, "src/parser.ts", "depth = 1", "depth = 2"), "");
    assert_eq!(edit(&mut client, "src/parser.ts", "inner(;", "inner();"), "");
    assert_eq!(edit(&mut client, "notes.md", "{}", "{"), "");
    let appended = client.call("fs_write", json!({"path": "tools/reader.py", "content": "x = (\n", "append": true}));
    assert_contains(&appended.notices, "tools/reader.py:4");
}

#[test]
fn a_lost_brace_is_told_where_it_was_lost_in_a_long_file() {
    let function =
        |number| format!("static int __init f{number}(void)\n{{\n\tlist_each(a, b) {{\n\t\tg{number}();\n\t}}\n}}\n\n");
    let sandbox = Sandbox::with_files(&[("a.c", &String::from_iter((0..3000).map(function)))]);
    let mut client = sandbox.client();
    assert_eq!(edit(&mut client, "a.c", "g10();", "g(container_of(a, struct b, c));"), "");
    assert_contains(&edit(&mut client, "a.c", "g1000();\n\t}", "g1000();"), "a.c:700");
}

#[test]
fn a_change_of_many_files_names_those_that_it_broke() {
    let sandbox =
        Sandbox::with_files(&[("a.py", "old = 1\n"), ("b.go", "package b\nvar old = 1\n"), ("c.js", "// old\n")]);
    let reply = sandbox.client().call("fs_replace", json!({"pattern": "old", "replacement": "new one ("}));
    assert_contains(&reply.notices, "a.py:1, b.go:2");
    assert!(!reply.notices.contains("c.js"));
}
