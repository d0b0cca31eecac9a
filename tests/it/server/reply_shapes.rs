//! The schema of a tool's reply in the short notation of the tool reference, such as `{path, hits?: [Hit]}`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// The named objects that the replies of one toolset hold, each with its fields.
pub type Records = BTreeMap<String, String>;

/// The shape of a reply. The records that it names are added to `records`.
pub fn shape_of(reply: &Value, records: &mut Records) -> String {
    let mut notation = Notation { reply, records, unfinished: Vec::new() };
    notation.shape(reply).expect("a reply is an object or a list")
}

struct Notation<'a> {
    reply: &'a Value,
    records: &'a mut Records,
    /// The records that are being written, since one may hold itself.
    unfinished: Vec<&'a str>,
}

impl<'a> Notation<'a> {
    /// `None` for a text, a number or a flag, where the field's name says enough.
    fn shape(&mut self, schema: &'a Value) -> Option<String> {
        if let Some(pointer) = schema["$ref"].as_str() {
            return self.referred(pointer);
        }
        if schema.get("properties").is_some() {
            return Some(self.object(schema));
        }
        if let Some(items) = schema.get("items") {
            return Some(format!("[{}]", self.shape(items).as_deref().unwrap_or("…")));
        }
        if let Some(values) = schema.get("additionalProperties") {
            return Some(format!("{{NAME: {}}}", self.shape(values).as_deref().unwrap_or("…")));
        }
        let constants = elements(&schema["enum"]).chain(schema.get("const")).filter_map(Value::as_str);
        let alternatives = branches(schema).filter_map(|branch| self.shape(branch));
        let choices: Vec<_> = constants.map(String::from).chain(alternatives).collect();
        (!choices.is_empty()).then(|| choices.join(" | "))
    }

    fn referred(&mut self, pointer: &'a str) -> Option<String> {
        let name = pointer.strip_prefix("#/$defs/").or(self.reply["title"].as_str()).unwrap();
        let schema = self.resolve(pointer);
        if schema.get("properties").is_none() {
            return self.shape(schema);
        }
        if !self.unfinished.contains(&name) {
            self.unfinished.push(name);
            let fields = self.object(schema);
            self.unfinished.pop();
            let known = self.records.entry(name.into()).or_insert_with(|| fields.clone());
            assert_eq!(*known, fields, "one toolset has two records named {name}");
        }
        Some(name.into())
    }

    /// A flattened enum comes as branches beside the struct's own fields, and adds fields that may be absent.
    fn object(&mut self, schema: &'a Value) -> String {
        let mut fields = Vec::new();
        for part in branches(schema).chain([schema]) {
            let part = part["$ref"].as_str().map_or(part, |pointer| self.resolve(pointer));
            for (name, property) in part["properties"].as_object().into_iter().flatten() {
                let required = elements(&schema["required"]).any(|required| *required == json!(name));
                let shape = self.shape(property).map(|shape| format!(": {shape}")).unwrap_or_default();
                fields.push(format!("{name}{}{shape}", if required { "" } else { "?" }));
            }
        }
        format!("{{{}}}", fields.join(", "))
    }

    fn resolve(&self, pointer: &str) -> &'a Value {
        self.reply.pointer(pointer.trim_start_matches('#')).unwrap()
    }
}

fn elements(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    elements(&schema["anyOf"]).chain(elements(&schema["oneOf"]))
}
