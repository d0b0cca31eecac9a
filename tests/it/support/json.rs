use serde_json::Value;

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("no array: {list}"))
}

/// One field of each item.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Value {
    items(list).iter().map(|item| item[field].clone()).collect()
}

/// Several fields of each item, as a table. A field that is absent is null.
#[track_caller]
pub fn columns(list: &Value, fields: &[&str]) -> Value {
    items(list).iter().map(|item| fields.iter().map(|field| item[field].clone()).collect::<Value>()).collect()
}

/// The object with the keys of `more` added.
pub fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}
