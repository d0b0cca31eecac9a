//! Broken, huge and minified files, and names with very many uses.

use super::*;

#[test]
fn a_file_with_errors_gives_what_parses() {
    let sandbox = Sandbox::with_files(&[("a.py", "def before(): pass\n\nx = = 1\n\ndef after(): pass\n")]);
    let reply = sandbox.client().call("code_outline", json!({"path": "a.py"}));
    assert!(["before", "after"].iter().all(|name| reply.ok().contains(name)));
    assert_contains(&reply.notices, "syntax error near line 3");
}

#[test]
fn huge_and_minified_files_are_named_and_left_out() {
    let minified = String::from_iter((0..2000).map(|number| format!("function f{number}(){{return f1()}}")));
    let huge = format!("function f1() {{}}\n{}", "f1();\n".repeat(1 << 20));
    let nested = format!("function f1() {{ {}{} }}\n", "function g() {\n".repeat(3000), "}\n".repeat(3000));
    let sandbox = Sandbox::with_files(&[("a.min.js", &minified), ("huge.js", &huge), ("nested.js", &nested)]);
    let mut client = sandbox.client();
    let reply = client.call("code_find", json!({"name": "f1"}));
    assert_eq!(each(&reply.json()["symbols"], "file"), json!(["nested.js"]));
    assert_contains(&reply.notices, "a.min.js (minified), huge.js (too large)");
    client.err("code_outline", json!({"path": "huge.js"}), "too large to parse");
    assert_eq!(client.ok("code_outline", json!({"path": "nested.js", "depth": 5000}))["truncated"], true);

    let uses = client.ok("code_find", json!({"name": "f1", "references": true, "path": "a.min.js"}));
    assert!(uses["matches"][0]["content"].as_str().unwrap().len() < 500);
    assert_eq!(all_pages(&mut client, "code_outline", &json!({"path": "a.min.js"}), "symbols").len(), 2000);
}

#[test]
fn pages_of_many_uses_add_up() {
    let sandbox = Sandbox::new();
    (100..160).for_each(|number| sandbox.write(format!("m{number}.py"), "log(1)\n# log\n".repeat(50)));
    let asked = json!({"name": "log", "references": true, "limit": 333});
    let uses = all_pages(&mut sandbox.client(), "code_find", &asked, "matches");
    let expected = (100..160).flat_map(|number| (0..50).map(move |at| json!([format!("m{number}.py"), 2 * at + 1])));
    assert_eq!(columns(&uses.into(), &["file", "line"]), Value::from_iter(expected));
}

#[test]
fn a_call_that_stops_parsing_says_where_and_the_next_goes_on() {
    let sandbox = Sandbox::new();
    let comment = format!("/*\n{}*/\n", "Nothing but a long comment about log.\n".repeat(30_000));
    (10..22).for_each(|number| sandbox.write(format!("m{number}.go"), format!("package m{number}\n{comment}")));
    sandbox.write("z.go", "package z\nvar a = log()\n");
    let (mut client, asked) = (sandbox.client(), json!({"name": "log", "references": true}));
    let first = client.call("code_find", asked.clone());
    assert_eq!(first.json(), json!({"matches": [], "truncated": true, "nextOffset": 0}));
    assert_contains(&first.notices, "and those after it are left out");
    assert_eq!(each(&all_pages(&mut client, "code_find", &asked, "matches").into(), "file"), json!(["z.go"]));
}
