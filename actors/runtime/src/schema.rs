//! JSON Schemas plain enough for strict clients: inline, with one type each and no formats.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// The schema of a tool's arguments, with the type's doc comment under `description`.
pub fn plain<T: JsonSchema>() -> Object {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    finish(settings.into_generator().into_root_schema_for::<T>())
}

/// The full schema of a reply, for generated clients and descriptions.
pub fn of_reply<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>().to_value()
}

/// Keeps only an argument's type. The tool's own description says what a model cannot guess from the name.
pub(crate) fn shorten(argument: &mut Object) {
    argument.retain(|key, _| matches!(key.as_str(), "type" | "enum" | "items"));
}

fn finish(schema: Schema) -> Object {
    let mut schema = schema.to_value();
    simplify(&mut schema);
    let Value::Object(mut schema) = schema else { return Object::new() };
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert_with(|| Object::new().into());
    schema
}

fn simplify(schema: &mut Value) {
    let Value::Object(fields) = schema else {
        // `true` accepts anything, and so does the empty object that strict clients can read.
        *schema = Object::new().into();
        return;
    };
    if let Some(Value::Array(branches)) = fields.shift_remove("anyOf")
        && let Some(Value::Object(branch)) = branches.into_iter().find(|branch| branch["type"] != "null")
    {
        branch.into_iter().for_each(|(key, value)| _ = fields.entry(key).or_insert(value));
    }
    // An enum whose variants have doc comments comes as a union of constants.
    if let Some(Value::Array(branches)) = fields.shift_remove("oneOf") {
        let names = branches.iter().flat_map(|branch| match &branch["enum"] {
            Value::Array(names) => names.clone(),
            _ => vec![branch["const"].clone()],
        });
        fields.insert("type".into(), "string".into());
        fields.insert("enum".into(), names.collect());
    }
    if let Some(Value::Array(types)) = fields.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        fields.insert("type".into(), only);
    }
    if let Some(Value::Array(names)) = fields.get_mut("enum") {
        names.retain(|name| !name.is_null());
    }
    if let Some(Value::String(description)) = fields.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    fields.retain(|key, value| match key.as_str() {
        "format" | "title" | "additionalProperties" => false,
        "minimum" => *value != 0,
        "default" => {
            !(value.is_null() || *value == false || *value == "" || *value == 0 || *value == Value::Array(vec![]))
        }
        _ => true,
    });
    if let Some(Value::Object(properties)) = fields.get_mut("properties") {
        properties.values_mut().for_each(simplify);
    }
    if let Some(items) = fields.get_mut("items") {
        simplify(items);
    }
}
