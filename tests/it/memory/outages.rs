//! A PostgreSQL memory that is down, or gives no answer.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{add, database, new_memory_url, on_postgres, refusal, rows_in};
use crate::db::postgres::{OwnServer, PASSWORD};
use crate::support::{Client, assert_contains, eventually};

/// Stands between a server and the tests' database, as a network that can go quiet does.
struct Network {
    url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Up,
    /// Until it has passed on a message with this text.
    UpUntil(&'static str),
    Quiet,
}

impl Network {
    fn before(url: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let url = url.replace(&address, &listener.local_addr().unwrap().to_string()) + "&sslmode=disable";
        let network = Self { url, state: Mutex::new(State::Up).into() };
        let state = network.state.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect(&address).unwrap();
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (from, to, state) = (from.try_clone().unwrap(), to.try_clone().unwrap(), state.clone());
                    std::thread::spawn(move || carry(from, to, &state));
                }
            }
        });
        network
    }

    fn set(&self, state: State) {
        *self.state.lock().unwrap() = state;
    }
}

fn carry(mut from: TcpStream, mut to: TcpStream, state: &Mutex<State>) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let mut state = state.lock().unwrap();
        if *state != State::Quiet {
            _ = to.write_all(&buffer[..length]);
        }
        if matches!(*state, State::UpUntil(text) if String::from_utf8_lossy(&buffer[..length]).contains(text)) {
            *state = State::Quiet;
        }
    }
    if *state.lock().unwrap() != State::Quiet {
        _ = to.shutdown(Shutdown::Both);
    }
}

fn entry(title: &str) -> Value {
    json!({"section": "plan", "title": title})
}

/// On a busy machine, a short timeout can pass though the database is there.
fn wait_until_it_works(client: &mut Client) {
    let causes = ["timed out", "no answer", "busy"];
    eventually("memory works", || !client.call("entry-get", json!({})).is_refused(&causes));
}

#[test]
fn while_it_is_down_memory_says_so_and_nothing_is_written_elsewhere() {
    let server = OwnServer::new(&[]);
    let sandbox = on_postgres(&server.url);
    sandbox.write("file", "text");
    let mut client = sandbox.client();
    add(&mut client, "before", "");
    server.script("stop", &[]);
    for client in [&mut client, &mut sandbox.client()] {
        for (tool, arguments) in [("entry-create", entry("lost")), ("entry-get", json!({}))] {
            let message = refusal(client, tool, arguments, "Cannot connect to PostgreSQL at 127.0.0.1:");
            assert!(!message.contains(PASSWORD), "{message}");
        }
        assert_contains(client.call("fs_read", json!({"path": "file"})).ok(), "text");
        assert_contains(&client.call("project_info", json!({})).notices, "Memory cannot be read");
    }
    assert_contains(&String::from_utf8_lossy(&sandbox.run(&["check"]).stdout), "FAILED   Cannot connect");
    server.script("start", &[]);
    add(&mut client, "after", "");

    // Its connection is idle during this restart, and no call notices.
    server.script("stop", &[]);
    server.script("start", &[]);
    add(&mut client, "later", "");
    assert_eq!(client.ok("entry-get", json!({}))["count"], 3);
    assert!(!database(&sandbox).exists());
}

#[test]
fn while_it_gives_no_answer_every_waiting_call_fails_and_other_tools_go_on() {
    let url = new_memory_url();
    add(&mut on_postgres(&url).client(), "before", "");
    let network = Network::before(&url);
    let sandbox = on_postgres(&format!("{}&connect_timeout=2", network.url));
    sandbox.write("file", "text");
    let mut client = sandbox.client();
    wait_until_it_works(&mut client);
    network.set(State::Quiet);
    let calls = [(); 15].map(|()| [client.send("entry-create", entry("lost")), client.send("entry-get", json!({}))]);
    assert_contains(client.call("fs_read", json!({"path": "file"})).ok(), "text");
    for call in calls.concat() {
        assert!(client.receive(call).is_refused(&["gave no answer", "timed out"]));
    }
    network.set(State::Up);
    wait_until_it_works(&mut client);
    assert_eq!(rows_in(&on_postgres(&url), "sdd_entries"), 1);
}

#[test]
fn a_server_that_vanishes_inside_a_write_holds_up_nobody_for_good() {
    let url = new_memory_url();
    let (network, other) = (Network::before(&url), on_postgres(&url));
    let laptop = on_postgres(&network.url);
    let (mut vanishing, mut staying) = (laptop.client(), other.client());
    add(&mut vanishing, "before", "");
    network.set(State::UpUntil("INSERT INTO sdd_entries"));
    vanishing.send("entry-create", entry("half written"));
    eventually("the laptop is gone", || *network.state.lock().unwrap() == State::Quiet);
    eventually("another can write", || !staying.call("entry-create", entry("after")).is_refused(&["busy"]));
    assert_eq!([rows_in(&other, "sdd_entries"), rows_in(&other, "audit_log")], [2, 2]);
    vanishing.process.kill().unwrap();
}

#[test]
fn a_commit_with_no_answer_is_said_to_be_in_doubt() {
    let url = new_memory_url();
    let network = Network::before(&url);
    let sandbox = on_postgres(&format!("{}&connect_timeout=3", network.url));
    let mut client = sandbox.client();
    wait_until_it_works(&mut client);
    network.set(State::UpUntil("COMMIT\0"));
    refusal(&mut client, "entry-create", entry("in doubt"), "may or may not have been saved");
}
