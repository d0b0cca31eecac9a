//! Turning a request into the arguments of its tool. What the route does not list is ignored.

use std::num::IntErrorKind;

use axum::extract::RawPathParams;
use axum::http::Method;
use base::error::clip;
use base::{Error, Result};
use runtime::schema::Object;
use serde_json::Value;

use super::route::{Input, Route};
use crate::mcp::message::BOM;

/// In a query, an unknown value of these means the default.
pub const FORGIVING: [&str; 2] = ["view", "format"];
/// In a query, this is cut to its maximum.
pub const CLAMPED: &str = "limit";

/// Clients turn `/projects/1/entries/..` into `/projects/1/` before they send it, which must not pass for the project.
pub fn check_path(route: &Route, sent: &str) -> Result<()> {
    if sent.ends_with('/') && matches!(route.method, Method::PUT | Method::DELETE) {
        return Err(Error::invalid("The path ends in `/`, as it does when an id is empty, `.` or `..`")
            .hint("Nothing was changed."));
    }
    Ok(())
}

pub fn arguments(route: &Route, ids: &RawPathParams, query: &str, body: &[u8]) -> Result<Object> {
    let mut arguments = if route.has_body() { from_body(route, body)? } else { from_query(route, query)? };
    arguments.extend(route.ids.iter().zip(ids).map(|(argument, (_, id))| ((*argument).into(), id.into())));
    if route.compact {
        arguments.insert("view".into(), "compact".into());
    }
    Ok(arguments)
}

fn from_body(route: &Route, body: &[u8]) -> Result<Object> {
    let fields = match serde_json::from_slice(body.trim_prefix(BOM)) {
        Ok(Value::Object(fields)) => fields,
        Ok(_) => return Err(Error::invalid("The body must be a JSON object")),
        Err(error) => return Err(Error::invalid(format!("The body is not valid JSON: {error}"))),
    };
    let mut arguments = Object::new();
    for (name, value) in fields {
        let Some(input) = route.input(&name) else { continue };
        // Otherwise the call path would forgive it and parse the string, as it does for models.
        if value.is_string() && input.kind() != "string" {
            return Err(Error::invalid(format!("`{name}` must be a JSON {}, not a string", input.kind())));
        }
        arguments.insert(input.argument.clone(), value);
    }
    Ok(arguments)
}

fn from_query(route: &Route, query: &str) -> Result<Object> {
    let mut arguments = Object::new();
    for (name, text) in url::form_urlencoded::parse(query.as_bytes()) {
        let Some(input) = route.input(&name) else { continue };
        if arguments.insert(input.argument.clone(), parameter(input, &text)?).is_some() {
            return Err(Error::invalid(format!("`{name}` is given twice")));
        }
    }
    Ok(arguments)
}

fn parameter(input: &Input, text: &str) -> Result<Value> {
    let name = input.name.as_str();
    match input.kind() {
        "integer" => {
            let number = match text.parse::<u64>() {
                Ok(number) => number,
                Err(error) if *error.kind() == IntErrorKind::PosOverflow => u64::MAX,
                Err(_) => return Err(Error::invalid(format!("`{name}` must be a count, not `{}`", clip(text, 40)))),
            };
            let most = input.schema["maximum"].as_u64().filter(|_| name == CLAMPED);
            Ok(number.min(most.unwrap_or(number)).into())
        }
        "boolean" => text
            .parse()
            .map(Value::Bool)
            .map_err(|_| Error::invalid(format!("`{name}` must be true or false, not `{}`", clip(text, 40)))),
        "array" => Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()),
        _ if FORGIVING.contains(&name) && !choices(input).any(|choice| choice == text) => Ok(Value::Null),
        _ => Ok(text.into()),
    }
}

pub fn choices(input: &Input) -> impl Iterator<Item = &str> {
    input.schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
