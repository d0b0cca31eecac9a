//! Makes a plugin's input schema plain enough for strict clients.

use runtime::schema::Object;
use serde_json::Value;

/// References are copied in, and each copy could otherwise hold more of them without end.
const MAX_COPIES: usize = 200;
const MAX_NESTED_COPIES: usize = 8;

pub fn plain(schema: &Object) -> Object {
    let root = Value::Object(schema.clone());
    let mut plain = Inliner { root: &root, open: vec!["#"], copies: 0 }.schema(&root);
    for union in ["anyOf", "oneOf", "allOf"] {
        let Some(Value::Array(branches)) = plain.shift_remove(union) else { continue };
        for branch in branches {
            let Value::Object(mut branch) = branch else { continue };
            branch.retain(|key, _| key == "properties");
            merge(&mut plain, branch);
        }
    }
    plain.insert("type".into(), "object".into());
    plain.entry("properties").or_insert_with(|| Object::new().into());
    plain
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references being copied.
    open: Vec<&'a str>,
    copies: usize,
}

impl<'a> Inliner<'a> {
    fn schema(&mut self, schema: &'a Value) -> Object {
        let (mut plain, mut parts) = (Object::new(), Vec::new());
        for (key, value) in schema.as_object().into_iter().flatten() {
            let simplified = match (key.as_str(), value) {
                ("$schema" | "$id" | "$defs" | "definitions" | "nullable", _) | ("default", Value::Null) => None,
                ("format", Value::String(format)) if format.starts_with("uint") => None,
                ("$ref", Value::String(reference)) => {
                    parts.push(self.referenced(reference));
                    None
                }
                ("allOf", Value::Array(branches)) => {
                    parts.extend(branches.iter().map(|branch| self.schema(branch)));
                    None
                }
                ("anyOf" | "oneOf", Value::Array(branches)) => {
                    let branches = branches.iter().filter(|branch| branch["type"] != "null");
                    let mut branches: Vec<_> = branches.map(|branch| self.schema(branch)).collect();
                    parts.extend(if branches.len() == 1 { branches.pop() } else { None });
                    (!branches.is_empty()).then(|| branches.into())
                }
                ("type", Value::Array(types)) => {
                    match Vec::from_iter(types.iter().filter(|name| *name != "null"))[..] {
                        [only] => Some(only.clone()),
                        _ => None,
                    }
                }
                ("properties" | "patternProperties" | "dependentSchemas", Value::Object(named)) => {
                    Some(named.iter().map(|(name, schema)| (name.clone(), self.schema(schema))).collect())
                }
                ("items" | "prefixItems", Value::Array(items)) => {
                    Some(items.iter().map(|item| self.schema(item)).collect())
                }
                (
                    "items" | "additionalProperties" | "propertyNames" | "contains" | "not" | "if" | "then" | "else",
                    Value::Object(_),
                ) => Some(self.schema(value).into()),
                _ => Some(value.clone()),
            };
            plain.extend(simplified.map(|value| (key.clone(), value)));
        }
        parts.into_iter().for_each(|part| merge(&mut plain, part));
        plain
    }

    /// A reference that is circular, foreign or one too many accepts anything.
    fn referenced(&mut self, reference: &'a str) -> Object {
        let has_room = self.copies < MAX_COPIES && self.open.len() <= MAX_NESTED_COPIES;
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let Some(target) = target.filter(|_| has_room && !self.open.contains(&reference)) else { return Object::new() };
        self.copies += 1;
        self.open.push(reference);
        let copy = self.schema(target);
        self.open.pop();
        copy
    }
}

/// Adds what `schema` lacks. A property that both describe differently is left open.
fn merge(schema: &mut Object, part: Object) {
    for (key, added) in part {
        match (schema.get_mut(&key), added) {
            (None, added) => _ = schema.insert(key, added),
            (Some(Value::Object(known)), Value::Object(added)) if key == "properties" => {
                for (name, added) in added {
                    let known = known.entry(name).or_insert_with(|| added.clone());
                    if let Value::Object(fields) = known {
                        fields.retain(|key, value| key == "description" || added.get(key) == Some(value));
                    }
                }
            }
            (Some(Value::Array(known)), Value::Array(mut added)) if key == "required" => {
                added.retain(|name| !known.contains(name));
                known.extend(added);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn random_schema(random: &mut fastrand::Rng, depth: usize) -> Object {
        let part = |random: &mut fastrand::Rng| match random.usize(..if depth == 0 { 4 } else { 9 }) {
            0 => ("$ref", json!(random.choice(["#", "#/$defs/a", "#/properties/a", "#/type", "#/x/9", "other"]))),
            1 => ("type", random.choice([json!("string"), json!(["string", "null"]), json!([]), json!(5)]).unwrap()),
            2 => ("nullable", json!(true)),
            3 => ("required", random.choice([json!(["a"]), json!(true)]).unwrap()),
            4 => ("items", random_schema(random, depth - 1).into()),
            5 | 6 => (random.choice(["properties", "$defs"]).unwrap(), json!({"a": random_schema(random, depth - 1)})),
            _ => {
                let branches = json!([random_schema(random, depth - 1), random_schema(random, depth - 1), true]);
                (random.choice(["anyOf", "oneOf", "allOf"]).unwrap(), branches)
            }
        };
        (0..random.usize(..4)).map(|_| part(random)).map(|(key, value)| (key.into(), value)).collect()
    }

    #[test]
    fn any_schema_comes_out_plain() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..3000 {
            let plain = Value::from(plain(&random_schema(&mut random, 3)));
            let text = plain.to_string();
            assert!(["$ref", "$defs", "nullable", r#""type":["#].iter().all(|part| !text.contains(part)), "{text}");
            assert!(["anyOf", "oneOf", "allOf"].iter().all(|union| plain.get(union).is_none()), "{text}");
            assert!(plain["type"] == "object" && plain["properties"].is_object(), "{text}");
        }
    }
}
