//! Search by other forms of a word, and by a question. `questions/README.md` tells of the data.

use serde_json::{Value, json};

use super::{add, sandbox};
use crate::support::{Client, each};

const TUNING: &str = include_str!("questions/tuning.jsonl");
const HELD_OUT: &str = include_str!("questions/held-out.jsonl");

/// The titles of the results and of the related entries.
fn found(client: &mut Client, query: &str) -> [Value; 2] {
    let reply = client.ok("entry-search", json!({"query": query}));
    ["results", "related"].map(|list| reply.get(list).map_or(json!([]), |entries| each(entries, "title")))
}

/// Stores the notes, and returns their questions with the titles that answer them.
fn store(client: &mut Client, lines: &str) -> Vec<(String, Value)> {
    let add_note = |line: &str| {
        let note: Value = line.parse().unwrap();
        let [title, content, question] = ["title", "content", "question"].map(|key| note[key].as_str().unwrap());
        add(client, title, content);
        (question.into(), title.into())
    };
    lines.lines().map(add_note).collect()
}

/// The questions whose first entry is another, each with what came back.
fn misses(client: &mut Client, questions: &[(String, Value)]) -> Vec<String> {
    let miss = |(question, title): &(String, Value)| {
        let [results, related] = found(client, question);
        (results.get(0).or(related.get(0)) != Some(title)).then(|| format!("{question}: {results} {related}"))
    };
    let misses = Vec::from_iter(questions.iter().filter_map(miss));
    println!("{} of {} missed: {misses:#?}", misses.len(), questions.len());
    misses
}

#[test]
fn nine_in_ten_tuning_questions_find_their_note_first() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let questions = store(&mut client, TUNING);
    assert!(questions.len() == 50 && misses(&mut client, &questions).len() <= 5);
}

#[test]
fn the_questions_that_were_held_out_do_no_worse_than_the_manual_says() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    store(&mut client, TUNING);
    let questions = store(&mut client, HELD_OUT);
    assert!(questions.len() == 25 && misses(&mut client, &questions).len() <= 3);
}

#[test]
fn related_entries_come_where_no_result_is_as_good() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    let (renaming, browser) = ("Renaming the hoping retry", "browser tests need chromium");
    add(&mut client, renaming, "See PAY-142");
    add(&mut client, browser, "");
    add(&mut client, "Unit tests", "");
    for (query, results, related) in [
        ("rename", json!([renaming]), json!([])),
        ("retries hoped", json!([renaming]), json!([])),
        ("browser test", json!([browser]), json!([])),
        ("how do I run the browser tests", json!([]), json!([browser, "Unit tests"])),
        ("chromium firefox", json!([]), json!([browser])),
        ("what is the PAY-143", json!([]), json!([])),
    ] {
        assert_eq!(found(&mut client, query), [results, related], "{query}");
    }
    let question = "how do I get the browser tests";
    add(&mut client, "Minutes", &format!("{question} {}", "and so on ".repeat(5000)));
    assert_eq!(found(&mut client, question), [json!(["Minutes"]), json!([browser, "Unit tests"])]);

    let packed = client.ok("entry-search", json!({"query": "chromium firefox", "view": "compact", "format": "toon-r"}));
    assert_eq!((&packed["d"]["es"], each(&packed["d"]["rel"], "ttl")), (&json!([]), json!([browser])));
    let cut = client.call("entry-search", json!({"query": "minutes firefox"}));
    assert_eq!((&cut.json()["related"][0]["title"], &cut.json()["truncated"]), (&json!("Minutes"), &json!(true)));
    assert_eq!(cut.notices, "");
}

#[test]
fn an_old_entry_is_related_by_words_that_are_each_common() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    add(&mut client, "both", "alpha beta");
    let note = |content| json!({"section": "plan", "title": "one", "content": content});
    for _ in 0..21 {
        let contents = ["alpha", "beta", "gamma"].repeat(10).into_iter();
        let calls = Vec::from_iter(contents.map(|content| client.send("entry-create", note(content))));
        calls.into_iter().for_each(|call| _ = client.receive(call).ok());
    }
    for query in ["alpha beta delta", "alpha beta gamma"] {
        assert_eq!(found(&mut client, query), [json!([]), json!(["both", "one", "one", "one", "one"])], "{query}");
    }
}

#[test]
fn an_entry_of_very_many_distinct_words_is_found_by_them_alone() {
    let sandbox = sandbox();
    let mut client = sandbox.client();
    add(&mut client, "Dump", &String::from_iter((0..50_000).map(|number| format!("w{number:024} "))));
    assert_eq!(found(&mut client, &format!("w{:024}", 49_999)), [json!(["Dump"]), json!([])]);
    assert_eq!(found(&mut client, "absent"), [json!([]), json!([])]);
}
