//! What a query finds, and in which order.

use serde_json::{Value, json};

use super::{add, decide, id, run_sql};
use crate::support::{Client, each};

fn found(client: &mut Client, query: &str, view: &str) -> Value {
    each(&client.ok("entry-search", json!({"query": query, "view": view}))["results"], "title")
}

#[test]
fn a_query_is_plain_words() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    add(&mut client, "ticket", "Fixes APP-42; don't touch src/pay/keys.rs or user_id. NEAR \"quoted\"");
    add(&mut client, "apart", "The app has 42 screens");
    add(&mut client, "accents", "Diseño de la Straße, cafe\u{301}, Łódź, ΟΔΟΣ, Привет, ＦＵＬＬ");
    add(&mut client, "cjk", "在庫は注文時に確保する。APIキー 東京、都市 재고관리");
    let cases: &[(&str, &[&str])] = &[
        ("APP-42", &["ticket"]),
        ("don't", &["ticket"]),
        ("don’t", &["ticket"]),
        ("src/pay/keys.rs", &["ticket"]),
        ("pay/ke", &["ticket"]),
        ("user_id", &["ticket"]),
        ("  scree   APP ", &["apart"]),
        ("creens", &[]),
        ("screens touch", &[]),
        ("plan apart", &["apart"]),
        ("screens - app", &["apart"]),
        ("\"quoted", &["ticket"]),
        ("NEAR(", &["ticket"]),
        ("screens OR fixes", &[]),
        ("title:apart", &[]),
        ("'", &[]),
        ("\" * ( ^ \u{0}", &[]),
        ("DISENO strasse café lodz οδος прив full", &["accents"]),
        ("disen\u{303}o", &["accents"]),
        ("注文", &["cjk"]),
        ("庫", &["cjk"]),
        ("キー api 관리", &["cjk"]),
        ("東京、都", &["cjk"]),
        ("京都", &[]),
        ("文注", &[]),
        ("ギー", &[]),
        ("sec", &[]),
        ("kw", &[]),
        ("body", &[]),
    ];
    for (query, titles) in cases {
        for view in ["full", "compact"] {
            assert_eq!(found(&mut client, query, view), json!(titles), "{query:?} in the {view} view");
        }
    }
}

#[test]
fn the_index_follows_every_change() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let entry = add(&mut client, "one", &format!("{} quokka", "filler ".repeat(500)));
    decide(&mut client, &entry, "Prefer wombats");
    assert_eq!(found(&mut client, "quokka wombat", "compact"), json!(["one"]));
    assert_eq!(found(&mut client, "wombat", "full"), json!([]));
    client.ok("entry-update", json!({"id": entry, "content": "numbat"}));
    assert_eq!(found(&mut client, "quokka", "full"), json!([]));
    assert_eq!(found(&mut client, "numbat", "full"), json!(["one"]));
    client.ok("entry-delete", json!({"id": entry}));
    add(&mut client, "two", "takes the same rowid");
    assert_eq!(found(&mut client, "numbat", "compact"), json!([]));
}

#[test]
fn all_of_a_decision_is_searched_also_in_a_memory_that_was_indexed_before() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    let entry = add(&mut client, "one", "");
    let decision =
        json!({"entry_id": entry, "decision": "d", "rationale": "wombats", "alternatives_considered": "emus"});
    client.ok("entry-add-decision", decision);
    assert_eq!(found(&mut client, "wombat emu", "compact"), json!(["one"]));
    drop(client);

    run_sql(&sandbox, "DELETE FROM fts_entries");
    run_sql(&sandbox, "DELETE FROM _migrations WHERE name = '012_index_rationales'");
    assert_eq!(found(&mut sandbox.client(), "wombat emu", "compact"), json!(["one"]));
}

#[test]
fn the_best_match_is_first_and_projects_stay_apart() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    add(&mut client, "passing", &format!("cache {}", "other words ".repeat(40)));
    add(&mut client, "often", "cache the cache of the cache");
    add(&mut client, "cache", "how the cache of the cache works");
    let other = id(&client.ok("project-create", json!({"name": "other"})));
    client.ok("entry-create", json!({"project_id": other, "section": "plan", "title": "far", "content": "cache"}));
    assert_eq!(found(&mut client, "cache", "full"), json!(["cache", "often", "passing"]));
    let page = client.ok("entry-search-global", json!({"query": "cache", "limit": 3, "page": 2}));
    assert_eq!(each(&page["results"], "title"), json!(["passing"]));
    assert_eq!(page["pagination"], json!({"page": 2, "limit": 3, "total": 4, "totalPages": 2}));
}

#[test]
fn common_and_rare_words_combine_in_any_order() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    for n in 0..70 {
        add(&mut client, &format!("n{n}x"), if n % 2 == 0 { "everywhere even" } else { "everywhere odd" });
    }
    for (query, hits) in
        [("everyw n69x", 1), ("n69x od", 1), ("n69x even", 0), ("odd everywhere", 35), ("odd-everywhere", 0)]
    {
        assert_eq!(client.ok("entry-search", json!({"query": query}))["count"], hits, "{query}");
    }
}

#[test]
fn names_that_end_in_a_symbol_are_words_of_their_own() {
    let sandbox = super::sandbox();
    let mut client = sandbox.client();
    for title in ["C++20 modules", "Calls from C#", "cats + dogs"] {
        add(&mut client, title, "");
    }
    for (query, titles) in [
        ("c++", json!(["C++20 modules"])),
        ("C++20", json!(["C++20 modules"])),
        ("C#", json!(["Calls from C#"])),
        ("cats+", json!([])),
        ("+cats #dogs", json!(["cats + dogs"])),
    ] {
        assert_eq!(each(&client.ok("entry-search", json!({"query": query}))["results"], "title"), titles, "{query}");
    }
}
