use serde_json::json;

use crate::support::{Sandbox, assert_contains};

#[test]
fn find_takes_a_glob_or_a_part_of_the_path() {
    let files = ["README.md", "app/[id].tsx", "src/Élan.rs", "src/deep/main.rs", "src/lib.ts", "target/out.rs"];
    let sandbox = Sandbox::with_files(&files.map(|path| (path, "")));
    sandbox.write(".gitignore", "target\n");
    let mut client = sandbox.client();
    let cases = [
        (json!({"pattern": "readme"}), json!(["README.md"])),
        (json!({"pattern": "éLAN"}), json!(["src/Élan.rs"])),
        (json!({"pattern": "C/DEEP/m"}), json!(["src/deep/main.rs"])),
        (json!({"pattern": "c/deep", "path": "src"}), json!(["src/deep/main.rs"])),
        (json!({"pattern": "[id]"}), json!(["app/[id].tsx"])),
        (json!({"pattern": "lib.{ts,js}"}), json!(["src/lib.ts"])),
        (json!({"pattern": "*.rs"}), json!(["src/deep/main.rs", "src/Élan.rs"])),
        (json!({"pattern": "./src/*.rs"}), json!(["src/Élan.rs"])),
        (json!({"pattern": "**/deep/*.[r]s"}), json!(["src/deep/main.rs"])),
        (json!({"pattern": "deep/*", "path": "src"}), json!(["src/deep/main.rs"])),
        (json!({"pattern": "*.rs", "offset": 2, "includeIgnored": true}), json!(["target/out.rs"])),
        (json!({"pattern": "nothing"}), json!([])),
    ];
    // A large folder is searched in another way than a small one.
    for _ in 0..2 {
        for (arguments, files) in &cases {
            assert_eq!(client.ok("fs_find", arguments.clone()), json!({"files": files}), "{arguments}");
        }
        (0..2001).for_each(|number| sandbox.write(format!("src/{number}"), ""));
    }
    let page = client.ok("fs_find", json!({"pattern": "*.rs", "limit": 1}));
    assert_eq!(page, json!({"files": ["src/deep/main.rs"], "truncated": true, "nextOffset": 1}));
}

#[test]
fn list_describes_entries_and_names_the_ignored() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "*.log\n"), ("b.txt", "four"), ("c/d", ""), ("x.log", "12")]);
    std::os::unix::fs::symlink("c", sandbox.path("a")).unwrap();
    let mut client = sandbox.client();
    let entry = |name, kind, size| json!({"name": name, "type": kind, "size": size});
    // First from the disk, then from the watched list.
    for _ in 0..2 {
        let reply = client.call("fs_list", json!({"offset": 1}));
        assert_eq!(reply.json(), json!([entry("a", "symlink", 1), entry("b.txt", "file", 4), entry("c", "dir", 0)]));
        assert_contains(&reply.notices, "x.log");
        client.ok("fs_tree", json!({}));
    }
    assert_eq!(client.ok("fs_list", json!({"offset": 4, "includeIgnored": true})), json!([entry("x.log", "file", 2)]));
    client.err("fs_list", json!({"path": "b.txt"}), "Not a directory");
}

#[test]
fn tree_counts_the_files_of_closed_folders() {
    let sandbox = Sandbox::with_files(&["a/b/c/d/e", "a/b/c/f", "a/g", "h"].map(|path| (path, "")));
    let mut client = sandbox.client();
    for (arguments, tree) in [
        (json!({}), "a/\n  b/\n    c/ (2 files)\n  g\nh"),
        (json!({"depth": 1}), "a/ (3 files)\nh"),
        (json!({"path": "a/b", "depth": u64::MAX}), "c/\n  d/\n    e\n  f"),
    ] {
        assert_eq!(client.ok("fs_tree", arguments), json!({"tree": tree}));
    }
}

#[test]
fn listings_over_budget_say_how_to_go_on() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}, "limits": {"replyChars": 2000}}));
    (0..300).for_each(|number| sandbox.write(format!("a/many/file{number:03}"), ""));
    sandbox.write("z/few/one", "");
    let mut client = sandbox.client();
    let reply = client.call("fs_tree", json!({}));
    let tree = "a/\n  many/ (300 files)\nbetter-mcp.json\nz/\n  few/\n    one";
    assert_eq!(reply.json(), json!({"tree": tree, "truncated": true}));
    assert_contains(&reply.notices, "`path`");
    assert_eq!(client.ok("fs_tree", json!({"path": "a/many"}))["truncated"], true);

    let reply = client.call("fs_list", json!({"path": "a/many"}));
    let shown = reply.json().as_array().unwrap().len();
    assert_contains(&reply.notices, &format!("offset {shown}"));
    assert_eq!(client.ok("fs_list", json!({"path": "a/many", "offset": shown}))[0]["name"], format!("file{shown:03}"));
}

#[test]
fn the_servers_own_folder_is_never_entered() {
    let sandbox = Sandbox::with_files(&[("state/token", "needle"), ("a.txt", "needle")]);
    let mut client =
        crate::support::Client::start(sandbox.command(&["run"]).env("BETTER_MCP_HOME", sandbox.path("state")));
    for include_ignored in [false, true] {
        let arguments = json!({"pattern": "needle", "output": "files", "includeIgnored": include_ignored});
        assert_eq!(client.ok("fs_search", arguments)["files"], json!(["a.txt"]));
        assert_eq!(
            client.ok("fs_find", json!({"pattern": "token", "includeIgnored": include_ignored}))["files"],
            json!([])
        );
    }
}

#[test]
fn root_that_is_not_allowed_stands_for_the_folders_below_it_that_are() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {"allowedPaths": ["./src", "./docs/public"]}}}));
    for path in ["top.txt", "src/a.txt", "docs/private.txt", "docs/public/b.txt"] {
        sandbox.write(path, "needle");
    }
    let mut client = sandbox.client();
    assert_eq!(super::all_files(&mut client), ["docs/public/b.txt", "src/a.txt"]);
    assert_eq!(super::files_with(&mut client, "needle"), ["docs/public/b.txt", "src/a.txt"]);
    assert_eq!(client.ok("fs_tree", json!({}))["tree"], "docs/\n  public/\n    b.txt\nsrc/\n  a.txt");
    assert_eq!(client.ok("fs_list", json!({})).as_array().unwrap().len(), 2);
    assert_eq!(client.ok("project_info", json!({}))["fileCount"], 2);
    client.err("fs_list", json!({"path": "docs"}), "Access denied");
}
