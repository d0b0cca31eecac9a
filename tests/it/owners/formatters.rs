//! What formatters and package managers do to files is nobody's loss, and asks nobody.

use super::*;

/// Ann's command leaves this content in the file, as a formatter would.
#[track_caller]
fn format(sandbox: &Sandbox, ann: &mut Client, path: &str, content: &str) {
    sandbox.write("../formatted", content);
    assert_eq!(script(sandbox, ann, &format!("cp ../formatted {path}")).notices, "");
}

#[test]
fn an_import_that_is_merged_into_another_stays_its_authors() {
    let long = "from s import (\n    a,\n    z,\n)\n";
    let longer = "from s import (\n    a,\n    name,\n    z,\n)\n";
    for (committed, added, merged) in [
        ("from s import a, z\n", "from s import name\n", "from s import a, name, z\n"),
        ("from s import a, z\n", "from s import name\n", longer),
        (long, "from s import name\n", longer),
        ("import {z} from 's'\n", "import {name} from 's'\n", "import {name, z} from 's'\n"),
        ("use std::path::Z;\n", "use std::path::Name;\n", "use std::path::{Name, Z};\n"),
        ("import \"z\"\n", "import \"name\"\n", "import (\n\t\"name\"\n\t\"z\"\n)\n"),
    ] {
        let sandbox = repository(&[("f", &format!("{committed}top\nend\n"))]);
        let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
        ann.ok("fs_edit", editing("f", "end", "by ann"));
        bob.ok("fs_edit", editing("f", "top\n", &format!("top\n{added}")));
        format(&sandbox, &mut ann, "f", &format!("{merged}top\nby ann\n"));
        assert_eq!((notices(&mut bob), owners(&mut bob)), (String::new(), json!({"f": ["ann", "bob"]})), "{merged}");
        commit(&mut bob).ok();
        assert_eq!(sandbox.git(&["show", "HEAD:f"]), format!("{merged}top\nend\n"));
        assert_eq!(commit(&mut ann).json()["uncommitted"], json!([]));
    }
}

#[test]
fn imports_of_two_agents_that_are_merged_into_one_line_are_both_theirs() {
    let sandbox = repository(&[("f", "from s import a\ntop\nend\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("f", "top\n", "from s import c\ntop\n"));
    bob.ok("fs_edit", editing("f", "end\n", "from s import b\nend\n"));
    format(&sandbox, &mut ann, "f", "from s import a, b, c\ntop\nend\n");
    assert_eq!(notices(&mut bob), "");
    commit(&mut bob).err("f (by ann), at line 1");
}

#[test]
fn committed_lines_that_are_only_reformatted_ask_nobody() {
    let sandbox = repository(&[("f", "one\n"), ("untidy", "call( 'a' )\n"), ("notes", "")]);
    sandbox.write("notes", "a person is at work\n");
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "two"));
    format(&sandbox, &mut ann, "untidy", "call(\"a\")\n");
    assert_eq!(commit(&mut ann).json()["uncommitted"], json!(["notes", "untidy"]));
    ann.printed("git restore untidy");

    // Another word may be a person's.
    format(&sandbox, &mut ann, "untidy", "call(\"b\")\n");
    ann.err("shell_raw", json!({"command": "git restore untidy"}), "repeat the same call");
    ann.printed("git restore untidy");
    format(&sandbox, &mut ann, "untidy", "call(\"a\")\n");
    assert_eq!(ann.ok("git_commit", json!({"message": "Format", "paths": ["untidy"]}))["files"], json!(["untidy"]));
}

#[test]
fn a_dependency_that_an_agent_adds_is_its_own_beside_a_person() {
    let sandbox = repository(&[("package.json", "{}\n"), (".gitignore", "node_modules\n"), ("notes", "")]);
    sandbox.write_all(&[("../pad/package.json", r#"{"name": "pad", "version": "1.0.0"}"#), ("notes", "typed\n")]);
    let mut ann = sandbox.agent("ann");
    ann.printed("npm install --offline --no-audit --no-update-notifier ../pad");
    assert_eq!(commit(&mut ann).json()["files"], json!(["package-lock.json", "package.json"]));

    // A bare install follows whatever anyone has written in the manifest.
    sandbox.write("package.json", "{}\n");
    ann.printed("npm install --offline --no-audit --no-update-notifier");
    commit(&mut ann).err("package-lock.json (by someone outside (likely");
}
