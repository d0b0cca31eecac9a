//! The REST API: the result and the errors of each route, and its OpenAPI description.

use serde_json::{Value, json};

use super::{UNKNOWN, alone, id, rows_in};
use crate::support::{HttpServer, Sandbox, assert_contains, each};

/// A server with a project that has two linked entries and a task, and an empty project.
struct Api {
    server: HttpServer,
    /// What the words of a path such as `~/entries/ENTRY` stand for.
    names: Vec<(&'static str, String)>,
    sandbox: Sandbox,
}

impl Api {
    fn start() -> Self {
        let sandbox = super::sandbox();
        let server = HttpServer::start(&mut alone(&sandbox, &["run"]));
        let mut api =
            Self { server, names: vec![("~", "/api/projects/PROJECT".into()), ("NONE", UNKNOWN.into())], sandbox };
        let link = json!({"target_entry_id": "SECOND", "relationship_type": "implements"});
        for (name, path, body, message) in [
            ("OTHER", "/api/projects", json!({"name": "other"}), "Project \"other\" created"),
            ("PROJECT", "/api/projects", json!({"name": "shop", "description": "d"}), "Project \"shop\" created"),
            ("ENTRY", "~/entries", json!({"section": "plan", "title": "Keys", "id": 1}), "Entry created in plan"),
            (
                "SECOND",
                "~/entries",
                json!({"section": "design", "title": "B", "parent_id": "ENTRY"}),
                "Entry created in design",
            ),
            (
                "TASK",
                "~/tasks",
                json!({"title": "Do", "description": "d", "sdd_entry_id": "ENTRY"}),
                "Task \"Do\" created",
            ),
            (
                "CHOICE",
                "/api/entries/ENTRY/decisions",
                json!({"decision": "X", "rationale": "r"}),
                "Decision \"X\" recorded",
            ),
            ("LINK", "/api/entries/ENTRY/relationships", link, "Relationship \"implements\" created"),
        ] {
            let created = api.ok("POST", path, body);
            assert_eq!(created["message"], message);
            api.names.push((name, id(&created)));
        }
        api
    }

    fn fill(&self, text: &str) -> String {
        self.names.iter().fold(text.into(), |text, (name, value)| text.replace(name, value))
    }

    fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        self.server.json(method, &self.fill(path), self.fill(&body.to_string()).parse().unwrap())
    }

    #[track_caller]
    fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, result) = self.send(method, path, body);
        assert_eq!(status, if method == "POST" { 201 } else { 200 }, "{method} {path}: {result}");
        result
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null)
    }

    fn raw(&self, method: &str, path: &str, body: &str) -> ureq::http::Response<ureq::Body> {
        self.server.send(method, &self.fill(path), &[("Authorization", &format!("Bearer {}", HttpServer::TOKEN))], body)
    }

    fn classify(&self, kind: &str, target: &str, tag: &str, confidence: f64) -> Value {
        let body = json!({"classifiable_type": kind, "classifiable_id": target, "tag": tag, "confidence": confidence});
        self.ok("POST", "/api/classify", body)
    }
}

#[test]
fn each_read_route_gives_its_result() {
    let api = Api::start();
    assert_eq!(api.classify("entry", "ENTRY", "unsure", 0.2)["classification"]["confidence"], 0.2);
    api.classify("entry", "ENTRY", "sure", 1.0);
    api.classify("project", "PROJECT", "shops", 0.5);
    for (path, pointer, expected) in [
        ("/api/projects?limit=999", "/pagination/limit", json!(200)),
        ("/api/projects", "/projects/0/name", json!("shop")),
        ("~", "/classifications/0/tag", json!("shops")),
        ("~/compact?entry_limit=1", "/entries/0/summary_short", json!("Keys")),
        ("~/compact?format=toon-r", "/d/cs/0/c", json!(0.5)),
        ("~/entries?section=design", "/entries/0/title", json!("B")),
        ("~/entries/search?q=key&view=odd&format=odd", "/results/0/content", json!("")),
        ("~/entries/ENTRY", "/classifications/0/tag", json!("sure")),
        ("~/entries/ENTRY?view=summary", "/entry/keywords", json!(["keys"])),
        ("~/entries/ENTRY?view=compact&format=toon-d", "/t", json!("entry_summary")),
        ("~/tasks?entry_id=SECOND", "/count", json!(0)),
        ("~/tasks?entry_id=ENTRY&page=1", "/pagination/total", json!(1)),
        ("/api/entries/search?q=plan+keys&view=compact", "/count", json!(1)),
        ("/api/entries/batch?ids=SECOND,%20ENTRY,NONE", "/entries/1/title", json!("Keys")),
        ("/api/entries/ENTRY/context", "/context/decisions/0/decision", json!("X")),
        ("/api/entries/ENTRY/compact?max_items=1", "/truncated", json!(true)),
        ("/api/entries/SECOND/summary", "/entry/section", json!("design")),
        ("/api/facts?project_id=PROJECT&kind=relationship", "/count", json!(2)),
        ("/api/audit?entity_type=task", "/entries/0/agent", Value::Null),
    ] {
        assert_eq!(api.get(path).pointer(pointer), Some(&expected), "{path}");
    }
    let mut toon = api.raw("GET", "/api/facts?format=toon", "");
    assert_eq!(toon.headers()["content-type"], "text/toon; charset=utf-8");
    assert_contains(&toon.body_mut().read_to_string().unwrap(), "facts[7]{id,");
}

#[test]
fn tasks_wait_take_notes_and_are_claimed_by_short_ids() {
    let mut api = Api::start();
    let whole_task = api.fill("TASK");
    api.names.iter_mut().filter(|(name, _)| *name != "~").for_each(|(_, id)| id.truncate(8));
    let later = id(&api.ok("POST", "~/tasks", json!({"title": "Later", "priority": "high", "blocked_by": ["TASK"]})));
    assert_eq!(api.send("PUT", "~/tasks/TASK", json!({"blocked_by": [later]})).0, 400);
    api.ok("PUT", "~/tasks/TASK?agent=ann", json!({"note": "Half done"}));
    let task = api.ok("POST", "~/claims?agent=bob", json!({}))["task"].take();
    assert_eq!([&task["id"], &task["claimed_by"], &task["notes"][0]["agent"]], [&whole_task, "bob", "ann"]);
    assert_eq!(api.send("POST", "~/claims?agent=cy", json!({"task_id": "TASK"})).0, 409);
    assert_eq!(api.send("POST", "~/claims", json!({})).0, 403);
    assert_eq!(api.classify("task", "TASK", "t", 1.0)["classification"]["classifiable_id"], whole_task);

    api.ok("DELETE", "~/tasks/TASK", Value::Null);
    assert_eq!(api.ok("POST", "~/claims?agent=cy", json!({}))["task"]["blocked_by"], json!([]));
    api.classify("entry", "ENTRY", "sure", 1.0);
    assert_eq!(api.get("~/entries/ENTRY?agent=ann")["classifications"][0]["tag"], "sure");
    api.ok("PUT", "~/entries/ENTRY", json!({"content": "New"}));
    let (status, refusal) = api.send("PUT", "~/entries/ENTRY?agent=ann", json!({"content": "Stale"}));
    assert_eq!(status, 409);
    assert_contains(refusal["message"].as_str().unwrap(), "reads:\nNew");
    assert_eq!(api.get("~/entries/search?q=which+keys")["related"][0]["title"], "Keys");

    api.ok("POST", "~/tasks", json!({"title": "Last", "blocked_by": [later]}));
    api.ok("DELETE", "~/entries/ENTRY", Value::Null);
    api.ok("DELETE", "~", Value::Null);
    assert_eq!(rows_in(&api.sandbox, "task_blockers"), 0);
    assert_eq!(api.get("/api/audit?project_id=PROJECT")["entries"][0]["action"], "deleted");
}

#[test]
fn put_changes_what_is_sent_and_null_clears() {
    let api = Api::start();
    let put = |path, body| api.ok("PUT", path, body)["message"].take();
    assert_eq!(put("~", json!({"status": "archived", "description": null, "id": "NONE"})), "Project updated");
    let metadata = json!({"ticket": "PAY-1", "gone": null});
    assert_eq!(put("~/entries/SECOND", json!({"metadata": metadata, "project_id": "OTHER"})), "Entry updated");
    assert_eq!(
        put("~/tasks/TASK", json!({"priority": "high", "description": null, "sdd_entry_id": null})),
        "Task updated"
    );
    let whole = api.get("~");
    let (project, entry, task) = (&whole["project"], &whole["entries"][1], &whole["tasks"][0]);
    assert_eq!(json!([project["name"], project["status"], project["description"]]), json!(["shop", "archived", null]));
    assert_eq!(
        json!([entry["title"], entry["metadata"], entry["parent_id"]]),
        json!(["B", metadata, api.fill("ENTRY")])
    );
    assert_eq!(
        json!([task["title"], task["priority"], task["description"], task["sdd_entry_id"]]),
        json!(["Do", "high", null, null])
    );

    assert_eq!(
        api.raw("PUT", "~/entries/SECOND", "\u{FEFF}{\"metadata\": null, \"parent_id\": null}\r\n").status(),
        200
    );
    let entry = &api.get("~/entries/SECOND")["entry"];
    assert_eq!((entry.get("metadata"), entry.get("parent_id")), (None, Some(&Value::Null)));
}

#[test]
fn deleting_takes_along_all_that_belongs() {
    let api = Api::start();
    let far = id(&api.ok("POST", "/api/projects/OTHER/entries", json!({"section": "plan", "title": "Far"})));
    api.ok(
        "POST",
        "/api/entries/ENTRY/relationships",
        json!({"target_entry_id": far, "relationship_type": "related_to"}),
    );
    let kept_task = id(&api.ok("POST", "~/tasks", json!({"title": "goes with the project"})));
    let targets =
        [("project", "PROJECT"), ("entry", "ENTRY"), ("entry", "SECOND"), ("task", "TASK"), ("task", &kept_task)];
    targets.iter().for_each(|(kind, target)| drop(api.classify(kind, target, "tag", 1.0)));
    let count = |table| rows_in(&api.sandbox, table);
    for (path, message, tags) in
        [("~/tasks/TASK", "Task deleted", 4), ("~/entries/SECOND", "Entry deleted", 3), ("~", "Project deleted", 0)]
    {
        assert_eq!(api.ok("DELETE", path, Value::Null), json!({"success": true, "message": message}));
        assert_eq!(count("classifications"), tags);
    }
    let tables = ["sdd_entries", "fts_entries", "entry_summaries", "memory_facts", "tasks", "design_decisions"];
    assert_eq!(tables.map(count), [1, 1, 1, 2, 0, 0]);
    let audit = api.get("/api/audit?project_id=PROJECT&limit=5");
    assert_eq!(each(&audit["entries"], "action"), json!(["deleted", "deleted", "deleted", "deleted", "created"]));
}

#[test]
fn an_id_that_is_no_id_never_reaches_what_holds_it() {
    let api = Api::start();
    let before = api.get("~/");
    // The first two are what a client makes of `~/entries/..` and `~/entries/.`.
    for path in
        ["~/", "~/entries/", "~//", "~/entries/..", "~/tasks/%2e%2e", "~/tasks/..%2F", "/api/projects//tasks/TASK"]
    {
        for method in ["DELETE", "PUT"] {
            let (status, refusal) = api.send(method, path, json!({"description": "gone"}));
            assert!([400, 404, 405].contains(&status), "{method} {path}: {refusal}");
        }
    }
    assert_contains(api.send("DELETE", "~/", Value::Null).1["message"].as_str().unwrap(), "`..`");
    assert_eq!(api.get("~"), before);
}

#[test]
fn each_route_refuses_in_json() {
    let api = Api::start();
    let none = || Value::Null;
    let tag = |id, confidence| json!({"classifiable_type": "task", "classifiable_id": id, "tag": "t", "confidence": confidence});
    let link = |target| json!({"target_entry_id": target, "relationship_type": "implements"});
    for (method, path, body, missing) in [
        ("GET", "/api/projects/NONE", none(), "Project"),
        ("GET", "/api/projects/NONE/compact?format=toon", none(), "Project"),
        ("PUT", "/api/projects/NONE", json!({}), "Project"),
        ("DELETE", "/api/projects/NONE", none(), "Project"),
        ("GET", "/api/projects/NONE/entries", none(), "Project"),
        ("POST", "/api/projects/NONE/entries", json!({"section": "plan", "title": "t"}), "Project"),
        ("GET", "/api/projects/NONE/entries/search?q=x", none(), "Project"),
        ("GET", "/api/projects/NONE/entries/ENTRY", none(), "Project"),
        ("GET", "/api/projects/OTHER/entries/ENTRY", none(), "Entry"),
        ("PUT", "/api/projects/OTHER/entries/ENTRY", json!({"title": "t"}), "Entry"),
        ("DELETE", "/api/projects/OTHER/entries/ENTRY", none(), "Entry"),
        ("GET", "/api/projects/NONE/tasks", none(), "Project"),
        ("POST", "/api/projects/OTHER/tasks", json!({"title": "t", "sdd_entry_id": "ENTRY"}), "Entry"),
        ("PUT", "/api/projects/OTHER/tasks/TASK", json!({}), "Task"),
        ("PUT", "~/tasks/TASK", json!({"sdd_entry_id": "NONE"}), "Entry"),
        ("DELETE", "/api/projects/OTHER/tasks/TASK", none(), "Task"),
        ("GET", "/api/entries/NONE/context", none(), "Entry"),
        ("GET", "/api/entries/NONE/compact", none(), "Entry"),
        ("GET", "/api/entries/NONE/summary", none(), "Entry"),
        ("POST", "/api/entries/NONE/decisions", json!({"decision": "d", "rationale": "r"}), "Entry"),
        ("POST", "/api/entries/NONE/relationships", link("ENTRY"), "Source entry"),
        ("POST", "/api/entries/ENTRY/relationships", link("NONE"), "Target entry"),
        ("POST", "/api/classify", tag("ENTRY", json!(1)), "Task"),
    ] {
        let expected = (404, json!({"success": false, "message": format!("{missing} not found")}));
        assert_eq!(api.send(method, path, body), expected, "{method} {path}");
    }
    for (method, path, body, cause) in [
        ("GET", "/api/projects?page=x", none(), "`page`"),
        ("GET", "/api/projects?limit=0", none(), "`limit`"),
        ("POST", "/api/projects", json!({}), "`name`"),
        ("POST", "/api/projects", json!([]), "object"),
        ("POST", "/api/projects", none(), "JSON"),
        ("PUT", "~", json!({"name": null}), "`name`"),
        ("GET", "~/entries?section=odd", none(), "`section`"),
        ("PUT", "~/entries/ENTRY", json!({"metadata": "{}"}), "`metadata`"),
        ("PUT", "~/entries/ENTRY", json!({"parent_id": "SECOND"}), "cycle"),
        ("PUT", "~/tasks/TASK", json!({"status": "odd"}), "`status`"),
        ("GET", "/api/entries/search", none(), "`q`"),
        ("GET", "/api/entries/batch?ids=,", none(), "`ids`"),
        ("GET", "/api/entries/%FF/summary", none(), "UTF-8"),
        ("GET", "/api/facts?max_items=0", none(), "`max_items`"),
        ("GET", "/api/audit?entity_type=odd", none(), "`entity_type`"),
        ("POST", "/api/classify", tag("TASK", json!(1.5)), "`confidence`"),
    ] {
        let (status, refusal) = api.send(method, path, body);
        assert_eq!((status, &refusal["success"]), (400, &json!(false)), "{method} {path}");
        assert_contains(refusal["message"].as_str().unwrap(), cause);
    }
    assert_eq!(api.raw("POST", "/api/projects", &"[".repeat(100_000)).status(), 400);
    for path in ["/api/projects", "/api/db/download"] {
        assert_eq!(api.server.send("GET", path, &[], "").status(), 401);
    }
}

#[test]
fn a_download_holds_what_is_still_in_the_wal() {
    let api = Api::start();
    let mut download = api.raw("GET", "/api/db/download", "");
    assert_eq!(download.headers()["content-type"], "application/x-sqlite3");
    assert_eq!(download.headers()["content-disposition"], "attachment; filename=\"memory.db\"");
    let elsewhere = Sandbox::new();
    elsewhere.write(super::database(&elsewhere), download.body_mut().read_to_vec().unwrap());
    assert_eq!(elsewhere.client().ok("entry-search-global", json!({"query": "keys"}))["count"], 1);
}

#[test]
fn the_documentation_needs_no_network() {
    let api = Api::start();
    let mut page = api.server.send("GET", "/api-docs", &[], "");
    assert_contains(page.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
    let html = page.body_mut().read_to_string().unwrap();
    assert!(!html.contains("//"));
    for path in ["/api-docs/page.js", "/api-docs/page.css", "/openapi.json"] {
        assert_contains(&html, path);
        assert_eq!(api.server.send("GET", path, &[], "").status(), 200);
    }
}

#[test]
fn schemathesis_finds_no_departure_from_the_description() {
    let api = Api::start();
    // Real ids get its requests past the 404s. A DELETE with them would remove what the other routes need.
    let config = "[parameters]\n\"path.pid\" = \"PROJECT\"\n\"path.eid\" = \"ENTRY\"\n\"path.tid\" = \"TASK\"\n";
    api.sandbox.write("known.toml", api.fill(config));
    let runs: [(&[&str], &[&str]); 2] = [
        (&["--config-file", "known.toml"], &["--exclude-method", "DELETE", "--phases", "coverage,fuzzing"]),
        (&[], &["--include-method", "DELETE", "--phases", "coverage"]),
    ];
    for (settings, choice) in runs {
        let mut command = api.sandbox.program("schemathesis");
        command.args(settings).args(["run", &format!("{}/openapi.json", api.server.url)]).args(choice);
        command.args(["--header", &format!("Authorization: Bearer {}", HttpServer::TOKEN)]);
        command.args(["--checks", "all", "--seed", "1", "--max-examples", "10", "--suppress-health-check", "all"]);
        let output = command.output().expect("schemathesis should be on PATH; tests/run installs it");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    }
}
