//! Tasks that wait for others, and their notes.

use serde_json::{Value, json};

use super::{UNKNOWN, add, id, link, refusal, sandbox};
use crate::support::{Client, assert_contains, columns, each, merged, rounds};

fn task(client: &mut Client, title: &str, more: Value) -> String {
    id(&client.ok("task-create", merged(json!({"title": title}), more)))
}

fn claim(client: &mut Client) -> Value {
    client.ok("task-claim", json!({}))["task"]["title"].take()
}

fn set(client: &mut Client, task: &str, status: &str) {
    client.ok("task-update", json!({"id": task, "status": status}));
}

#[test]
fn a_task_is_passed_over_until_its_blockers_are_closed() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let [build, docs] = ["Build", "Docs"].map(|title| task(&mut ann, title, json!({"priority": "low"})));
    let release = task(&mut ann, "Release", json!({"priority": "critical", "blocked_by": [docs, &build[..8], docs]}));
    assert_eq!(ann.ok("task-list", json!({}))["tasks"][2]["blocked_by"], json!([docs, build]));
    assert_eq!(bob.ok("project_info", json!({}))["memory"]["tasks"][0]["waitsFor"], json!([build, docs]));
    assert_eq!([claim(&mut ann), claim(&mut bob)], ["Build", "Docs"]);
    set(&mut bob, &docs, "cancelled");

    let none = bob.ok("task-claim", json!({}));
    let wait = format!("\"Release\" ({release:.8}) waits for \"Build\" ({build:.8}, claimed by ann).");
    assert_eq!(none["task"], Value::Null);
    assert_contains(none["message"].as_str().unwrap(), &wait);
    set(&mut ann, &build, "completed");
    set(&mut ann, &docs, "pending");
    assert_eq!(claim(&mut bob), "Docs");
    ann.ok("task-update", json!({"id": release, "blocked_by": [build]}));
    assert_eq!(claim(&mut bob), "Release");
    set(&mut bob, &docs, "completed");
    let held = format!("No task is pending. In progress: \"Release\" ({release:.8}, claimed by bob).");
    assert_eq!(ann.ok("task-claim", json!({}))["message"], held);
    set(&mut bob, &release, "completed");
    assert_eq!(bob.ok("task-claim", json!({})), json!({"success": true, "task": null}));
}

#[test]
fn a_task_waits_through_its_entry_and_can_still_be_claimed_by_name() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let [top, between, base] = ["Top", "Between", "Base"].map(|title| add(&mut client, title, ""));
    let release = task(&mut client, "Release", json!({"sdd_entry_id": top}));
    task(&mut client, "Announce", json!({"sdd_entry_id": top}));
    task(&mut client, "Build", json!({"sdd_entry_id": base}));
    link(&mut client, &top, "depends_on", &between);
    link(&mut client, &between, "depends_on", &base);
    link(&mut client, &base, "related_to", &top);
    assert_eq!([claim(&mut client), claim(&mut client)], [json!("Build"), Value::Null]);
    let named = client.call("task-claim", json!({"task_id": release}));
    assert_eq!(named.json()["task"]["status"], "in_progress");
    assert_contains(&named.notices, "waits for \"Build\"");
    client.ok("entry-delete", json!({"id": between}));
    assert_eq!(claim(&mut client), "Announce");
}

#[test]
fn a_cycle_is_refused_whichever_change_closes_it() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let [upper, lower, apart] = ["Upper", "Lower", "Apart"].map(|title| add(&mut client, title, ""));
    link(&mut client, &upper, "depends_on", &lower);
    let a = task(&mut client, "a", json!({"sdd_entry_id": upper}));
    let b = task(&mut client, "b", json!({"blocked_by": [a]}));
    let c = task(&mut client, "c", json!({"blocked_by": [b], "sdd_entry_id": apart}));
    let before = client.ok("audit-get", json!({}));
    let depends = |source, target| json!({"source_entry_id": source, "target_entry_id": target, "relationship_type": "depends_on"});
    for (tool, arguments, chain) in [
        ("task-update", json!({"id": a, "blocked_by": [a]}), format!("task {a:.8} → itself")),
        (
            "task-update",
            json!({"id": a, "blocked_by": [c]}),
            format!("{a:.8} → task {c:.8} → task {b:.8} → task {a:.8}"),
        ),
        ("task-create", json!({"title": "d", "sdd_entry_id": lower, "blocked_by": [c]}), format!("entry {upper:.8}")),
        ("entry-add-relationship", depends(&lower, &upper), format!("{upper:.8} → entry {lower:.8}")),
        ("entry-add-relationship", depends(&lower, &lower), "itself".into()),
        ("entry-add-relationship", depends(&lower, &apart), format!("task {b:.8}")),
    ] {
        assert_contains(&refusal(&mut client, tool, arguments, "cycle"), &chain);
    }
    refusal(&mut client, "task-update", json!({"id": a, "blocked_by": [UNKNOWN]}), "`blocked_by`");
    let other = id(&client.ok("project-create", json!({"name": "other"})));
    refusal(&mut client, "task-create", json!({"project_id": other, "title": "t", "blocked_by": [a]}), "not found");
    assert_eq!(client.ok("audit-get", json!({})), before);
    link(&mut client, &apart, "depends_on", &lower);
}

#[test]
fn of_two_servers_that_close_a_cycle_at_once_one_is_refused() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.client(), sandbox.client());
    for _ in 0..rounds(20) {
        let [a, b] = ["a", "b"].map(|title| task(&mut ann, title, json!({})));
        let first = ann.send("task-update", json!({"id": a, "blocked_by": [b]}));
        let second = bob.send("task-update", json!({"id": b, "blocked_by": [a]}));
        assert_ne!(ann.receive(first).is_refused(&["cycle"]), bob.receive(second).is_refused(&["cycle"]));
    }
}

/// Tasks and entries by their numbers. It works everything out anew for each question.
#[derive(Clone, Default)]
struct Model {
    /// The entry, the blockers and the status of each.
    tasks: Vec<(Option<usize>, Vec<usize>, &'static str)>,
    links: Vec<(usize, usize)>,
}

/// Whether some steps lead from `from` to `to`.
fn leads(from: usize, to: usize, count: usize, is_step: &dyn Fn(usize, usize) -> bool) -> bool {
    let mut reached = Vec::from_iter((0..count).filter(|next| is_step(from, *next)));
    while let Some(next) =
        (0..count).find(|next| !reached.contains(next) && reached.iter().any(|at| is_step(*at, *next)))
    {
        reached.push(next);
    }
    reached.contains(&to)
}

impl Model {
    const ENTRIES: usize = 6;

    fn depends(&self, source: usize, target: usize) -> bool {
        leads(source, target, Self::ENTRIES, &|from, to| self.links.contains(&(from, to)))
    }

    fn comes_after(&self, task: usize, other: usize) -> bool {
        let entries = self.tasks[task].0.zip(self.tasks[other].0);
        self.tasks[task].1.contains(&other) || entries.is_some_and(|(own, its)| self.depends(own, its))
    }

    fn has_cycle(&self) -> bool {
        let count = self.tasks.len();
        (0..Self::ENTRIES).any(|entry| self.depends(entry, entry))
            || (0..count).any(|task| leads(task, task, count, &|from, to| self.comes_after(from, to)))
    }

    fn next(&self) -> Option<usize> {
        let open = || (0..self.tasks.len()).filter(|task| self.tasks[*task].2 != "completed");
        open().find(|task| self.tasks[*task].2 == "pending" && !open().any(|other| self.comes_after(*task, other)))
    }
}

#[test]
fn random_changes_are_refused_and_claimed_as_a_plain_model_says() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    for seed in 0..rounds(4) {
        let (mut random, mut model) = (fastrand::Rng::with_seed(seed as u64), Model::default());
        let scope = json!({"project_id": id(&client.ok("project-create", json!({"name": "p"})))});
        let entry = merged(scope.clone(), json!({"section": "plan", "title": "e"}));
        let entries = [(); Model::ENTRIES].map(|()| id(&client.ok("entry-create", entry.clone())));
        let mut ids = Vec::<String>::new();
        for step in 0..70 {
            let (mut changed, count) = (model.clone(), ids.len());
            let blockers = Vec::from_iter((0..count).filter(|_| random.u8(..8) == 0));
            let blocked_by = json!(Vec::from_iter(blockers.iter().map(|task| &ids[*task])));
            let (task, [one, other]) = (random.usize(..count.max(1)), [(); 2].map(|()| random.usize(..Model::ENTRIES)));
            let (tool, arguments) = match random.u8(..5) {
                _ if count < 10 && (count == 0 || random.bool()) => {
                    let entry = random.bool().then_some(one);
                    changed.tasks.push((entry, blockers, "pending"));
                    let entry = entry.map(|entry| &entries[entry]);
                    (
                        "task-create",
                        merged(scope.clone(), json!({"title": "t", "sdd_entry_id": entry, "blocked_by": blocked_by})),
                    )
                }
                0 => {
                    changed.links.push((one, other));
                    let ends = json!({"source_entry_id": entries[one], "target_entry_id": entries[other]});
                    ("entry-add-relationship", merged(ends, json!({"relationship_type": "depends_on"})))
                }
                1 => {
                    changed.tasks[task].1 = blockers;
                    ("task-update", json!({"id": ids[task], "blocked_by": blocked_by}))
                }
                2 | 3 => {
                    changed.tasks[task].2 = if random.bool() { "completed" } else { "pending" };
                    ("task-update", json!({"id": ids[task], "status": changed.tasks[task].2}))
                }
                _ => {
                    let (claimed, expected) = (client.ok("task-claim", scope.clone()), model.next());
                    assert_eq!(
                        claimed["task"]["id"],
                        json!(expected.map(|task| &ids[task])),
                        "seed {seed}, step {step}"
                    );
                    expected.inspect(|task| model.tasks[*task].2 = "in_progress");
                    continue;
                }
            };
            let reply = client.call(tool, arguments);
            assert_eq!(reply.is_refused(&["cycle"]), changed.has_cycle(), "seed {seed}, step {step}: {tool}");
            if !changed.has_cycle() {
                ids.extend((tool == "task-create").then(|| id(&reply.json())));
                model = changed;
            }
        }
    }
}

#[test]
fn the_next_agent_gets_the_notes_and_the_log_has_each_change() {
    let sandbox = sandbox();
    let mut ann = sandbox.agent("ann");
    let export = task(&mut ann, "Export", json!({"description": "CSV"}));
    claim(&mut ann);
    let noted = ann.ok("task-update", json!({"id": export, "note": "The writer is done"}));
    assert_eq!(noted["message"], format!("Task {export} updated"));
    assert_eq!(ann.ok("task-list", json!({}))["tasks"][0]["claimed_by"], "ann");
    let changes = json!({"title": "Export CSV", "description": "", "priority": "high", "status": "pending"});
    ann.ok("task-update", merged(json!({"id": export, "note": "Left: the BOM"}), changes));
    refusal(&mut ann, "task-update", json!({"id": export, "note": " "}), "nothing to change");
    refusal(&mut ann, "task-update", json!({"id": export, "note": "é".repeat(10_001)}), "over 10000");

    let taken = sandbox.agent("bob").ok("task-claim", json!({}))["task"].take();
    assert_eq!(columns(&json!([taken]), &["title", "description", "priority"]), json!([["Export CSV", null, "high"]]));
    assert_eq!(
        columns(&taken["notes"], &["agent", "text"]),
        json!([["ann", "The writer is done"], ["ann", "Left: the BOM"]])
    );
    let logged: Value = ann.ok("audit-get", json!({}))["entries"][1]["changes"].as_str().unwrap().parse().unwrap();
    assert_eq!([&logged["old"]["description"], &logged["new"]["note"]], ["CSV", "Left: the BOM"]);
}

#[test]
fn a_claim_keeps_the_newest_notes_that_fit() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let long = task(&mut client, "Long", json!({}));
    let notes = ["a", "b", "c", "d", "e"].map(|letter| letter.repeat(9000));
    for note in &notes {
        client.ok("task-update", json!({"id": long, "note": note}));
    }
    let reply = client.call("task-claim", json!({}));
    assert_eq!(each(&reply.json()["task"]["notes"], "text"), json!(notes[2..]));
    assert_contains(&reply.notices, "2 older notes");
}

#[test]
fn the_holder_hears_of_what_another_agent_does_to_its_task() {
    let sandbox = sandbox();
    let (mut ann, mut bob) = (sandbox.client(), sandbox.agent("bob"));
    let held = task(&mut ann, "Held", json!({}));
    claim(&mut ann);
    let mut update = |change| {
        let own = bob.call("task-update", merged(json!({"id": held}), change)).notices;
        (own, ann.call("task-list", json!({})).notices)
    };
    let (own, told) = update(json!({"note": "Mind the BOM"}));
    assert_eq!(own, "");
    assert_contains(&told, "It is still yours");
    let (own, told) = update(json!({"status": "pending"}));
    assert_contains(&own, "This ends that claim");
    assert_eq!(told, format!("You claimed task {held:.8}. `bob` has set it to pending, which ends your claim."));
    assert_eq!(update(json!({"status": "completed"})), (String::new(), String::new()));
}

#[test]
fn a_list_can_leave_out_closed_tasks_and_does_for_a_model() {
    let sandbox = sandbox();
    let (mut program, mut model) = (sandbox.client(), Client::start(&mut sandbox.command(&["run", "--compact"])));
    for status in ["completed", "in_progress", "cancelled", "pending"] {
        let id = task(&mut program, status, json!({}));
        set(&mut program, &id, status);
    }
    let open = json!(["in_progress", "pending"]);
    let page = program.ok("task-list", json!({"open": true, "limit": 2}));
    assert_eq!((each(&page["tasks"], "title"), &page["pagination"]["total"]), (open.clone(), &json!(2)));
    assert_eq!(each(&model.ok("task-list", json!({}))["tasks"], "title"), open);
    assert_eq!(model.ok("task-list", json!({"open": false}))["count"], 4);
    assert_eq!(program.ok("task-list", json!({}))["count"], 4);
}
