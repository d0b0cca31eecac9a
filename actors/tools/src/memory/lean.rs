//! A memory result for a model: the same JSON, without what says nothing to it.

use serde_json::Value;

/// Every tool takes such a start of an id.
const SHORT_ID: usize = 8;

pub fn lean(mut result: Value) -> Value {
    trim(&mut result, false);
    result
}

fn trim(value: &mut Value, holds_ids: bool) {
    match value {
        Value::String(id) if holds_ids && uuid::Uuid::try_parse(id).is_ok() => id.truncate(SHORT_ID),
        Value::Array(items) => items.iter_mut().for_each(|item| trim(item, holds_ids)),
        Value::Object(fields) => {
            // At the top, an empty list or a null is the answer itself.
            let is_record = fields.contains_key("id");
            fields.retain(|key, field| {
                trim(
                    field,
                    matches!(key.as_str(), "id" | "blocked_by" | "waitsFor")
                        || key.ends_with("_id")
                        || key.ends_with("Id"),
                );
                let is_empty = field.is_null() || field.as_array().is_some_and(Vec::is_empty);
                !(key == "success" || (is_record && (is_empty || key == "created_at")))
            });
        }
        _ => {}
    }
}
