//! Outlines, definitions and uses.

use super::*;

#[test]
fn an_outline_lists_definitions_to_a_depth() {
    let sandbox = project();
    let mut client = sandbox.client();
    let symbols = &client.ok("code_outline", json!({"path": "src/parser.ts"}))["symbols"];
    assert_eq!(
        columns(symbols, &["line", "endLine", "kind", "name", "signature"]),
        json!([
            [4, 13, "class", "Parser", "export class Parser"],
            [9, 12, "method", "Parser.parse", "parse(text: string): Tree"],
            [15, 17, "function", "parse", "export function parse(text: string)"],
        ])
    );
    let mut names = |arguments| each(&client.ok("code_outline", arguments)["symbols"], "name");
    assert_eq!(names(json!({"path": "."})), json!(["Parser", "parse", "Reader"]));
    assert_eq!(
        names(json!({"path": "src", "depth": 3})),
        json!(["Parser", "Parser.parse", "Parser.parse.inner", "parse"])
    );
}

#[test]
fn a_name_is_found_alone_or_with_what_it_belongs_to() {
    let sandbox = project();
    let mut client = sandbox.client();
    let method = json!(["src/parser.ts", 9, "Parser.parse"]);
    let in_python = json!(["tools/reader.py", 2, "Reader.parse"]);
    assert_eq!(definitions(&mut client, "parse"), json!([method, ["src/parser.ts", 15, "parse"], in_python]));
    assert_eq!(definitions(&mut client, "Parser::parse"), json!([method]));
    assert_eq!(definitions(&mut client, "reader.Reader.parse"), json!([in_python]));
    assert_eq!(each(&client.ok("code_find", json!({"name": "parse", "path": "tools"}))["symbols"], "line"), json!([2]));
    assert_contains(&client.call("code_find", json!({"name": "Lexer.parse"})).notices, "but `parse` is");
    assert_contains(&client.call("code_find", json!({"name": "scan"})).notices, "No definition of `scan`");
    client.err("code_find", json!({"name": " . "}), "not a symbol's name");
}

#[test]
fn uses_are_in_code_and_say_where() {
    let sandbox = project();
    let mut client = sandbox.client();
    let reply = client.call("code_find", json!({"name": "Parser.parse", "references": true}));
    assert_eq!(
        columns(&reply.json()["matches"], &["file", "line", "content", "within"]),
        json!([
            ["src/parser.ts", 16, "  return new Parser().parse(text); // parse it", "parse"],
            ["tools/reader.py", 3, "        return parse_all(f'{parse} parse')", "Reader.parse"],
        ])
    );
    assert_contains(&reply.notices, "any `parse`");
    let imported = client.ok("code_find", json!({"name": "scan", "references": true}));
    assert_eq!(columns(&imported["matches"], &["line", "within"]), json!([[1, null], [10, "Parser.parse.inner"]]));
}

#[test]
fn other_files_are_left_to_the_search() {
    let sandbox = project();
    sandbox.write_all(&[("docs/a.md", "# A\n"), ("binary.c", "int a;\0")]);
    let mut client = sandbox.client();
    client.err("code_outline", json!({"path": "notes.md"}), "fs_search");
    client.err("code_find", json!({"name": "parse", "path": "notes.md"}), "fs_search");
    client.err("fs_read", json!({"path": "notes.md", "symbol": "parse"}), "fs_search");
    client.err("code_outline", json!({"path": "binary.c"}), "binary");
    assert_contains(&client.call("code_outline", json!({"path": "docs"})).notices, "fs_search");
}

#[test]
fn answers_follow_every_change_with_an_index_too() {
    let sandbox = Sandbox::new();
    (0..900).for_each(|number| sandbox.write(format!("m{number}.py"), format!("def f{number}(): pass\n")));
    let mut client = sandbox.client();
    assert_eq!(definitions(&mut client, "f7"), json!([["m7.py", 1, "f7"]]));
    crate::support::eventually("an index", || client.ok("project_info", json!({}))["index"] == "ready");
    for round in 1..6 {
        sandbox.write("m7.py", format!("{}def f7(): pass{}\n", "\n".repeat(round), " ".repeat(6 - round)));
        sandbox.write("m8.py", format!("class C{round}:\n  def f7(): pass\n"));
        let expected = json!([["m7.py", round + 1, "f7"], ["m8.py", 2, format!("C{round}.f7")]]);
        assert_eq!(definitions(&mut client, "f7"), expected);
    }
    assert_eq!(definitions(&mut client, "f8"), json!([]));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = "def first(): pass\n# é\ndef second():\n    return first()\n";
    let utf16 = [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin = text.chars().map(|character| character as u8).collect();
    for bytes in [format!("\u{FEFF}{text}").into_bytes(), text.replace('\n', "\r\n").into(), utf16, latin] {
        let sandbox = Sandbox::new();
        sandbox.write("a.py", bytes);
        let mut client = sandbox.client();
        assert_eq!(definitions(&mut client, "first"), json!([["a.py", 1, "first"]]));
        let uses = client.ok("code_find", json!({"name": "first", "references": true}));
        assert_eq!(columns(&uses["matches"], &["line", "content"]), json!([[4, "    return first()"]]));
        let read = client.ok("fs_read", json!({"path": "a.py", "symbol": "second"}));
        assert_eq!(read["content"], client.ok("fs_read", json!({"path": "a.py", "offset": 2}))["content"]);
    }
}

#[test]
fn a_module_that_only_wraps_a_file_adds_no_depth() {
    let ruby = "module Rack\n  module Auth\n    class Basic\n      def call; end\n    end\n  end\nend\n";
    let sandbox = Sandbox::with_files(&[("a.rb", ruby), ("Rakefile", "module Tasks\n  def build; end\nend\n")]);
    let mut client = sandbox.client();
    let mut names = |path| each(&client.ok("code_outline", json!({"path": path}))["symbols"], "name");
    assert_eq!(names("a.rb"), json!(["Rack", "Rack.Auth", "Rack.Auth.Basic", "Rack.Auth.Basic.call"]));
    assert_eq!(names("."), json!(["Tasks", "Rack", "Rack.Auth", "Rack.Auth.Basic"]));
}

#[test]
fn uses_come_with_what_was_not_looked_at() {
    let sandbox = Sandbox::with_files(&[
        ("package.json", r#"{"name": "top", "workspaces": ["packages/*"]}"#),
        ("packages/a/package.json", r#"{"name": "a"}"#),
        ("packages/a/a.ts", "export function used() {}\nused();\n"),
        ("packages/a/view.vue", "<script>used()</script>\n"),
        ("packages/a/other.vue", "<script>unused()</script>\n"),
        ("packages/b/package.json", r#"{"name": "b"}"#),
    ]);
    let mut client = Client::start(&mut sandbox.command(&["run", "--workspace"]));
    let reply = client.call("code_find", json!({"name": "used", "references": true, "project": "a"}));
    assert_eq!(each(&reply.json()["matches"], "line"), json!([2]));
    assert_contains(&reply.notices, "only fs_search reads: view.vue");
    assert_eq!(reply.notices.matches("Only project `a` was searched").count(), 1);
    let missing = client.call("code_find", json!({"name": "unused", "project": "a"})).notices;
    assert_contains(&missing, "only fs_search reads: other.vue");
    assert_eq!(missing.matches("Only project `a` was searched").count(), 1);
    assert_eq!(client.call("code_find", json!({"name": "used", "project": "a"})).notices, "");
}
