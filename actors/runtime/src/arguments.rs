//! Forgives the ways in which models misspell the shape of arguments, guided by the tool's schema.

use base::Error;
use base::error::clip;
use serde_json::Value;

use crate::schema::Object;

/// Drops nulls, decodes non-text values sent as strings, and takes out arguments that the schema lacks,
/// returning a complaint about the first.
pub fn normalize(arguments: &mut Object, schema: &Object, keep_null: bool) -> Option<Error> {
    let Some(Value::Object(properties)) = schema.get("properties") else { return None };
    let mut complaint = None;
    arguments.retain(|name, value| {
        if value.is_null() {
            return keep_null && properties.contains_key(name);
        }
        let Some(Value::Object(property)) = properties.get(name) else {
            complaint.get_or_insert_with(|| unknown(name, properties));
            return false;
        };
        let nested = decode(value, property);
        complaint = complaint.take().or(nested);
        keep_null || !value.is_null()
    });
    complaint
}

fn decode(value: &mut Value, schema: &Object) -> Option<Error> {
    let expected = schema.get("type").and_then(Value::as_str)?;
    if expected != "string"
        && let Some(decoded) = value.as_str().and_then(|text| serde_json::from_str(text).ok())
    {
        *value = decoded;
    }
    match value {
        Value::Number(number) if expected == "integer" && number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e15)?;
            *value = (whole as i64).into();
            None
        }
        Value::Object(fields) => normalize(fields, schema, false),
        Value::Array(items) => {
            let item_schema = schema.get("items")?.as_object()?;
            items.iter_mut().fold(None, |complaint, item| complaint.or(decode(item, item_schema)))
        }
        _ => None,
    }
}

fn unknown(name: &str, properties: &Object) -> Error {
    let known: Vec<&str> = properties.keys().map(String::as_str).collect();
    let takes = if known.is_empty() { "none".into() } else { known.join(", ") };
    Error::invalid(format!("Unknown argument `{}` (known: {takes})", clip(name, 80))).suggest(name, known)
}
