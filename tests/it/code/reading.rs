//! `fs_read` with `symbol`.

use super::*;

fn reading(path: &str, symbol: &str) -> Value {
    json!({"path": path, "symbol": symbol})
}

#[test]
fn a_definition_comes_with_its_comment_and_decorators() {
    let sandbox = project();
    let rust =
        "const A: u8 = 1; // About A\n/// One.\n#[inline]\n/// Two.\nfn f() {}\n// Apart\n\nstruct S;\nimpl S {}\n";
    let cpp = "int a;\n// One.\ntemplate <class T>\nT f(T a);\n";
    sandbox.write_all(&[("a.rs", rust), ("a.hpp", cpp), ("a.py", "x = 1\n@a\n@b(\n  1)\ndef f(): pass\ny = 2\n")]);
    let mut client = sandbox.client();
    let page = client.ok("fs_read", reading("src/parser.ts", "Parser.parse"));
    assert_eq!(page["content"], String::from_iter(PARSER.split_inclusive('\n').take(12).skip(6)));
    assert_eq!([&page["line"], &page["truncated"], &page["nextOffset"]], [&json!(7), &Value::Null, &Value::Null]);
    for (path, symbol, content) in [
        ("a.rs", "f", "/// One.\n#[inline]\n/// Two.\nfn f() {}\n"),
        ("a.rs", "S", "struct S;\n"),
        ("a.hpp", "f", "// One.\ntemplate <class T>\nT f(T a);\n"),
        ("a.py", "f", "@a\n@b(\n  1)\ndef f(): pass\n"),
    ] {
        assert_eq!(client.ok("fs_read", reading(path, symbol))["content"], content);
    }
}

#[test]
fn a_name_that_is_ambiguous_or_missing_says_how_to_go_on() {
    let sandbox = project();
    let java = "class A {\n  void f() {}\n  void f(int a) {}\n  void g() {}\n  void f(long a) {}\n}\n";
    sandbox.write("A.java", java);
    let mut client = sandbox.client();
    client.err("fs_read", reading("A.java", "f"), "`A.f` (lines 2-3), `A.f` (lines 5-5)");
    let mut from = |line: usize| client.call("fs_read", merged(reading("A.java", "f"), json!({"offset": line})));
    assert_eq!(from(2).json()["content"], "  void f() {}\n  void f(int a) {}\n");
    assert_eq!(from(5).json()["content"], "  void f(long a) {}\n");
    from(6).err("ends before `offset`");

    let top_level = client.call("fs_read", reading("src/parser.ts", "parse"));
    assert_eq!(top_level.json()["line"], 15);
    assert_contains(&top_level.notices, "also defines `Parser.parse` (lines 7-12)");
    client.err("fs_read", reading("tools/reader.py", "prase"), "Did you mean `Reader.parse`?");
    client.err("fs_read", reading("tools/reader.py", "unknown"), "code_find");
}

#[test]
fn a_long_definition_comes_in_pages() {
    let long = format!("def long():\n{}", "    pass\n".repeat(700));
    let sandbox = Sandbox::with_files(&[("a.py", &format!("a = 1\n{long}b = 2\n"))]);
    let mut client = sandbox.client();
    let first = client.ok("fs_read", reading("a.py", "long"));
    let second = client.ok("fs_read", merged(reading("a.py", "long"), json!({"offset": first["nextOffset"]})));
    assert_eq!(String::from_iter([&first, &second].map(|page| page["content"].as_str().unwrap())), long);
    assert_eq!([&first["truncated"], &second["truncated"]], [&json!(true), &Value::Null]);
}

#[test]
fn only_the_lines_shown_count_as_seen() {
    let sandbox = Sandbox::with_files(&[("a.py", "")]);
    sandbox.commit_all("Start");
    sandbox.agent("other").ok("fs_write", json!({"path": "a.py", "content": "def f(): pass\ndef g(): pass\n"}));
    let mut client = sandbox.agent("reader");
    let overwriting = json!({"path": "a.py", "content": ""});
    client.ok("code_outline", json!({"path": "a.py"}));
    client.ok("fs_read", reading("a.py", "f"));
    client.err("fs_write", overwriting.clone(), "a.py");
    let mut client = sandbox.agent("thorough");
    ["f", "g"].iter().for_each(|symbol| _ = client.ok("fs_read", reading("a.py", symbol)));
    client.ok("fs_write", overwriting);
}
