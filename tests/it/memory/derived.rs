//! Summaries, keywords and facts.

use serde_json::{Value, json};

use super::{add, decide, link};
use crate::support::{Client, each};

fn summary(client: &mut Client, entry: &str) -> Value {
    client.ok("entry-get-summary", json!({"entry_id": entry}))["entry"].take()
}

#[test]
fn summaries_and_keywords() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let (fits, long) = ("é".repeat(140), "é".repeat(141));
    let cases = [
        ("Only  title", " \n ", "Only title".into(), json!(["only", "title"])),
        ("T", " a\n\tb  c ", "T :: a b c".into(), json!([])),
        ("T", &*fits, format!("T :: {fits}"), json!([fits])),
        ("T", &*long, format!("T :: {}…", "é".repeat(139)), json!([long])),
        ("Diseño", "zeta árbol para the", "Diseño :: zeta árbol para the".into(), json!(["árbol", "diseño", "zeta"])),
        (
            "T",
            "PAY-142 a::b x_y ab 在庫 在 x_y",
            "T :: PAY-142 a::b x_y ab 在庫 在 x_y".into(),
            json!(["x_y", "a::b", "pay-142", "在庫"]),
        ),
    ];
    for (title, content, short, keywords) in cases {
        let entry = add(&mut client, title, content);
        let summary = summary(&mut client, &entry);
        assert_eq!((&summary["summary_short"], &summary["keywords"]), (&json!(short), &keywords));
    }
    let entry = add(&mut client, &"t".repeat(300), "iii hhh ggg fff eee ddd ccc bbb aaa iii");
    let summary = summary(&mut client, &entry);
    assert_eq!(summary["summary_short"], format!("{}…", "t".repeat(219)));
    assert_eq!(summary["keywords"], json!(["iii", "aaa", "bbb", "ccc", "ddd", "eee", "fff", "ggg"]));
}

#[test]
fn both_ends_are_refreshed_also_when_one_goes() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let (source, target) = (add(&mut client, "Source", "Body"), add(&mut client, "Target", ""));
    let relationship = link(&mut client, &source, "depends_on", &target);
    let decision = decide(&mut client, &target, "Keep keys");
    client.ok("entry-update", json!({"id": target, "status": "done"}));
    assert_eq!(
        summary(&mut client, &target)["summary_dense"],
        format!(
            "sec:plan\nst:done\ntitle:Target\ndecisions:[Keep keys]\nrelations:[<-depends_on:{source}]\nkw:[keep|keys|target]"
        )
    );

    let facts = client.ok("memory-facts-get", json!({"entry_id": target}))["facts"].take();
    let (own, other) = (format!("entry:{target}"), format!("entry:{source}"));
    assert_eq!(each(&facts, "kind"), json!(["section", "status", "decision", "relationship"]));
    assert_eq!(each(&facts, "subject"), json!([own, own, own, other]));
    assert_eq!(each(&facts, "predicate"), json!(["has_section", "has_status", "decides", "depends_on"]));
    assert_eq!(each(&facts, "object"), json!(["plan", "done", "Keep keys", own]));
    assert_eq!(each(&facts, "weight"), json!([1, 1, 0.9, 0.8]));
    let sources = json!(["entry", "entry", format!("decision:{decision}"), format!("relationship:{relationship}")]);
    assert_eq!(each(&facts, "source"), sources);
    assert_eq!(client.ok("memory-facts-get", json!({"kind": "relationship"}))["count"], 2);
    assert_eq!(client.ok("memory-facts-get", json!({"kind": "status"}))["count"], 2);

    client.ok("entry-delete", json!({"id": target}));
    assert_eq!(
        summary(&mut client, &source)["summary_dense"],
        "sec:plan\nst:draft\ntitle:Source\nbody:Body\nkw:[body|source]"
    );
    assert_eq!(each(&client.ok("memory-facts-get", json!({}))["facts"], "kind"), json!(["section", "status"]));
}
