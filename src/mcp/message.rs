//! From a line to one of rmcp's messages, or to the error that answers it: rmcp would leave the client hanging.

use std::fmt;

use base::error::clip;
use rmcp::model::{CallToolRequest, ClientJsonRpcMessage, ClientRequest, ErrorCode, RequestId};
use runtime::schema::Object;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::lines::{Line, MAX_MESSAGE_BYTES};

/// The byte order mark, which some Windows programs put before their JSON.
pub const BOM: &[u8] = "\u{feff}".as_bytes();

/// What can be read off a message without decoding its body, even if it is cut or broken further on.
#[derive(Default)]
pub struct Envelope {
    pub id: Option<RequestId>,
    pub method: Option<String>,
}

impl Envelope {
    pub fn of(line: &[u8]) -> Self {
        let mut envelope = Self::default();
        // The visitor stops early, which counts as an error.
        _ = serde_json::Deserializer::from_slice(line.trim_prefix(BOM)).deserialize_map(&mut envelope);
        envelope
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<&str>()? {
            match key {
                "id" => self.id = fields.next_value()?,
                "method" => self.method = fields.next_value()?,
                "result" | "error" if self.id.is_some() => break,
                "params" if self.id.is_some() && self.method.is_some() => break,
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// An error response. With no id it has `"id": null`, as JSON-RPC asks.
pub fn error_response(id: Option<&RequestId>, code: ErrorCode, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// The bytes of a line, or the answer to one that is too long.
pub fn whole(line: Line) -> Result<Vec<u8>, Value> {
    match line {
        Line::Whole(bytes) => Ok(bytes),
        Line::Oversize { head, tail } => {
            // The TypeScript client writes the id last.
            let from_tail = || {
                let start = memchr::memmem::rfind(&tail, br#""id":"#)?;
                Envelope::of(&[b"{", &tail[start..]].concat()).id
            };
            let message = format!("The message is over the limit of {} MiB.", MAX_MESSAGE_BYTES >> 20);
            let id = Envelope::of(&head).id.or_else(from_tail);
            Err(error_response(id.as_ref(), ErrorCode::INVALID_REQUEST, &message))
        }
    }
}

/// `Err(None)` is a broken notification, which gets no answer.
pub fn decode(line: &[u8]) -> Result<ClientJsonRpcMessage, Option<Value>> {
    let line = line.trim_prefix(BOM);
    let envelope = Envelope::of(line);
    let decoded = match &envelope.id {
        Some(id) if envelope.is("tools/call") => {
            tool_call(line).map(|call| ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(call), id.clone()))
        }
        _ => serde_json::from_slice(line),
    };
    decoded.map_err(|error| {
        let (code, what) = match (error.is_data(), &envelope.id, &envelope.method) {
            (false, ..) => (ErrorCode::PARSE_ERROR, "Parse error"),
            (true, Some(_), Some(_)) => (ErrorCode::INVALID_PARAMS, "Invalid params"),
            (true, None, Some(method)) if method.starts_with("notifications/") => return None,
            (true, ..) => (ErrorCode::INVALID_REQUEST, "Invalid request"),
        };
        let request_id = envelope.id.as_ref().filter(|_| envelope.method.is_some());
        Some(error_response(request_id, code, &format!("{what}: {}", clip(&error.to_string(), 300))))
    })
}

/// For a transport that rmcp decodes: a tool call whose `arguments` are no object, as [`decode`] reads it.
/// `None` for any other message.
pub fn with_plain_arguments(body: &[u8]) -> Result<Option<Vec<u8>>, Option<Value>> {
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        arguments: &'a RawValue,
    }
    let is_no_object = |message: Message| !message.params.arguments.get().starts_with('{');
    if Envelope::of(body).is("tools/call") && serde_json::from_slice(body).is_ok_and(is_no_object) {
        return Ok(serde_json::to_vec(&decode(body)?).ok());
    }
    Ok(None)
}

/// Decodes straight into the right type; rmcp's union would copy the arguments for each type it tries.
fn tool_call(line: &[u8]) -> serde_json::Result<CallToolRequest> {
    #[derive(Deserialize)]
    struct Message {
        params: Object,
    }
    let Message { mut params } = serde_json::from_slice(line)?;
    let arguments = match params.shift_remove("arguments") {
        None => None,
        Some(Value::Object(arguments)) => Some(arguments),
        Some(Value::String(encoded)) => serde_json::from_str(&encoded)?,
        Some(other) => serde_json::from_value(other)?,
    };
    let mut call: CallToolRequest = serde_json::from_value(json!({"method": "tools/call", "params": params}))?;
    call.params.arguments = arguments;
    Ok(call)
}
