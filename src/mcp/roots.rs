//! Asks a client for its roots when it started us in `/` or the home folder, as desktop clients do.

use std::path::PathBuf;

use base::{Error, Result};
use rmcp::model::{ErrorCode, InitializeRequestParams, ProtocolVersion, RequestId};
use serde_json::{Value, json};

use super::lines::{Inlet, Line, Outlet, encode};
use super::message::{Envelope, error_response};

const REQUEST_ID: &str = "roots";

/// A handshake that was answered before there was a project to serve.
pub struct Greeting {
    /// The first root that is a folder on this machine.
    pub root: PathBuf,
    pub handshake: InitializeRequestParams,
    pub handshake_line: Vec<u8>,
}

/// Fails with `refusal` if the client has no root. Other messages are left in `inlet`.
pub async fn ask(inlet: &mut Inlet, outlet: &Outlet, refusal: Error) -> Result<Greeting> {
    let mut early = Vec::new();
    if let Some(greeting) = converse(inlet, outlet, &mut early).await {
        inlet.put_back.extend(early.into_iter().map(Line::Whole));
        return Ok(greeting);
    }
    for id in early.iter().filter_map(|line| Envelope::of(line).id) {
        outlet.send(&error_response(Some(&id), ErrorCode::INVALID_REQUEST, &refusal.message)).await?;
    }
    Err(refusal)
}

/// Answers the handshake and asks for the roots. Messages that must wait for a server go to `early`.
async fn converse(inlet: &mut Inlet, outlet: &Outlet, early: &mut Vec<Vec<u8>>) -> Option<Greeting> {
    let mut greeted = None;
    loop {
        let Line::Whole(line) = inlet.next().await? else { continue };
        let envelope = Envelope::of(&line);
        let mut message: Value = serde_json::from_slice(&line).unwrap_or_default();
        if envelope.method.is_none() && envelope.id == Some(RequestId::String(REQUEST_ID.into())) {
            let (handshake, handshake_line) = greeted?;
            let uris = message["result"]["roots"].as_array()?.iter().filter_map(|root| root["uri"].as_str());
            let root =
                uris.filter_map(|uri| url::Url::parse(uri).ok()?.to_file_path().ok()).find(|path| path.is_dir())?;
            return Some(Greeting { root, handshake, handshake_line });
        } else if envelope.is("ping") {
            outlet.send(&json!({"jsonrpc": "2.0", "id": envelope.id, "result": {}})).await.ok()?;
        } else if envelope.is("server/discover") {
            // The stateless revision has no roots; this sends a client that knows both to the handshake.
            let unknown = error_response(envelope.id.as_ref(), ErrorCode::METHOD_NOT_FOUND, "Use initialize.");
            outlet.send(&unknown).await.ok()?;
        } else if envelope.is("initialize") && message["params"]["capabilities"]["roots"].is_object() {
            let mut handshake: InitializeRequestParams = serde_json::from_value(message["params"].take()).ok()?;
            let asked = &handshake.protocol_version;
            if !ProtocolVersion::KNOWN_VERSIONS.contains(asked) || !asked.has_initialize() {
                handshake.protocol_version = ProtocolVersion::V_2025_11_25;
            }
            let mut answer = super::server_config();
            answer.protocol_version = handshake.protocol_version.clone();
            outlet.send(&json!({"jsonrpc": "2.0", "id": envelope.id, "result": answer})).await.ok()?;
            message["params"] = json!(handshake);
            greeted = Some((handshake, encode(&message, 0).ok()?));
        } else {
            early.push(line);
            greeted.as_ref()?;
            if envelope.is("notifications/initialized") {
                outlet.send(&json!({"jsonrpc": "2.0", "id": REQUEST_ID, "method": "roots/list"})).await.ok()?;
            }
        }
    }
}
