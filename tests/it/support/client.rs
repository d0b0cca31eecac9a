use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{PATIENCE, assert_contains};

/// An MCP client on stdio that shows every message as it is.
pub struct Client {
    pub process: Child,
    /// The result of `initialize`.
    pub handshake: Value,
    stdin: Option<ChildStdin>,
    incoming: Receiver<String>,
    unread: Vec<Value>,
    last_id: u64,
}

#[derive(Debug)]
pub struct Reply {
    /// Private, so that no test can accept a failure without naming its cause.
    is_error: bool,
    pub text: String,
    /// The later text blocks, joined.
    pub notices: String,
    pub blocks: Vec<Value>,
}

impl Reply {
    #[track_caller]
    pub fn from_message(message: &Value) -> Self {
        let blocks = message["result"]["content"].as_array().unwrap_or_else(|| panic!("no tool result: {message}"));
        let mut texts = blocks.iter().filter_map(|block| block["text"].as_str());
        Self {
            is_error: message["result"]["isError"] == true,
            text: texts.next().unwrap_or_default().into(),
            notices: texts.collect::<Vec<_>>().join("\n"),
            blocks: blocks.clone(),
        }
    }

    /// The text of a call that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(!self.is_error, "the call failed: {}", self.text);
        &self.text
    }

    /// The result of a call that must have succeeded.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap_or_else(|error| panic!("{error}: {}", self.text))
    }

    /// The message of a call that must have failed and named `cause`.
    #[track_caller]
    pub fn err(self, cause: &str) -> String {
        assert!(self.is_error, "the call should have failed with {cause:?}, but gave {}", self.text);
        assert_contains(&self.text, cause);
        self.text
    }

    /// For a test in which a fault may fail the call in any way.
    pub fn has_succeeded(&self) -> bool {
        !self.is_error
    }

    /// Whether the call failed, which it may do only for one of these causes.
    #[track_caller]
    pub fn is_refused(&self, causes: &[&str]) -> bool {
        let is_expected = causes.iter().any(|cause| self.text.contains(cause));
        assert!(!self.is_error || is_expected, "expected one of {causes:?} in:\n{}", self.text);
        self.is_error
    }
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        Self::start_with(command, json!({}))
    }

    pub fn start_with(command: &mut Command, capabilities: Value) -> Self {
        Self::start_as("test", command, capabilities)
    }

    /// `name` is the client's, such as `claude-code`.
    pub fn start_as(name: &str, command: &mut Command, capabilities: Value) -> Self {
        let mut client = Self::spawn(command);
        let client_info = json!({"name": name, "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client_info});
        client.handshake = client.request("initialize", hello)["result"].take();
        client.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    /// Starts the server with no handshake.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (sender, incoming) = channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { stdin: process.stdin.take(), process, handshake: Value::Null, incoming, unread: Vec::new(), last_id: 0 }
    }

    pub fn write(&mut self, line: &impl std::fmt::Display) {
        self.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// The first message, old or new, that `wanted` accepts.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(position) = self.unread.iter().position(&wanted) {
            return self.unread.remove(position);
        }
        loop {
            let line = self.incoming.recv_timeout(PATIENCE).expect("the server should send another message");
            let message = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not protocol: {line}"));
            if wanted(&message) {
                return message;
            }
            self.unread.push(message);
        }
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message.get("method").is_none())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        self.response(id)
    }

    /// Sends a call without waiting; `receive` or `cancel` takes its id.
    pub fn send(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send_request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn receive(&mut self, id: u64) -> Reply {
        Reply::from_message(&self.response(id))
    }

    pub fn cancel(&mut self, id: u64) {
        self.write(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.send(tool, arguments);
        self.receive(id)
    }

    /// A call with the `_meta` by which a client names its thread or its call.
    #[track_caller]
    pub fn call_with_meta(&mut self, meta: &Value, tool: &str, arguments: Value) -> Reply {
        Reply::from_message(&self.request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta})))
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).json()
    }

    /// The message of a call that must fail and name `cause`.
    #[track_caller]
    pub fn err(&mut self, tool: &str, arguments: Value, cause: &str) -> String {
        self.call(tool, arguments).err(cause)
    }

    /// The standard output of a command line.
    #[track_caller]
    pub fn printed(&mut self, line: &str) -> String {
        self.ok("shell_raw", json!({"command": line}))["stdout"].as_str().unwrap().into()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }
}

/// Closes stdin and waits, as a client does.
impl Drop for Client {
    fn drop(&mut self) {
        self.stdin = None;
        while self.incoming.recv_timeout(PATIENCE).is_ok() {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
