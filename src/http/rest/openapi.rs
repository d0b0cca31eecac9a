//! The OpenAPI description, generated from the route table.

use base::VERSION;
use runtime::schema::Object;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use tools::memory::Envelope;

use super::download;
use super::exchange::{JSON, TOON};
use super::request::{CLAMPED, FORGIVING, choices};
use super::route::{Input, Route};
use super::table::{ENTRIES, PROJECTS, ROUTES, TASKS};

const REFUSALS: [(&str, &str); 5] = [
    ("400", "A field is missing or invalid, or the JSON is malformed"),
    ("401", "The token is missing or wrong"),
    ("403", "The Origin or Host is foreign, the server does not offer this, or a claim lacks `?agent=NAME`"),
    ("404", "An id is unknown"),
    ("default", "The body is too large, the server is busy, or the database failed"),
];

pub fn description() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut types = settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({"/health": {"get": health()}});
    for route in ROUTES.iter() {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut types);
    }
    let file = json!({download::MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}});
    paths[download::PATH]["get"] = outline("Download the database", "200", file);

    let mut schemas = types.take_definitions(true);
    let refusal = json!({"success": {"const": false}, "message": {"type": "string"}});
    schemas
        .insert("Refusal".into(), json!({"type": "object", "properties": refusal, "required": ["success", "message"]}));
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "better-mcp memory",
            "version": VERSION,
            "description": "Projects, entries and tasks. `better-mcp token` prints the bearer token.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    })
}

fn health() -> Value {
    let text = json!({"type": "string"});
    let fields = json!({"status": {"const": "ok"}, "project": text, "uptime": {"type": "number"}, "timestamp": text});
    let mut health =
        outline("Check health", "200", json!({JSON: {"schema": {"type": "object", "properties": fields}}}));
    health["security"] = json!([]);
    health
}

/// An operation without its inputs.
fn outline(summary: &str, status: &str, content: Value) -> Value {
    let mut responses = json!({status: {"description": "Success", "content": content}});
    for (status, meaning) in REFUSALS {
        let schema = json!({"$ref": "#/components/schemas/Refusal"});
        responses[status] = json!({"description": meaning, "content": {JSON: {"schema": schema}}});
    }
    let id = summary.to_lowercase().replace(',', "").replace(' ', "_");
    json!({"operationId": id, "summary": summary, "responses": responses})
}

fn operation(route: &Route, types: &mut SchemaGenerator) -> Value {
    let result = (route.result)(types);
    let content = if route.input("format").is_some() {
        let either = json!({"anyOf": [result, types.subschema_for::<Envelope>()]});
        json!({JSON: {"schema": either}, TOON: {"schema": {"type": "string"}}})
    } else {
        json!({JSON: {"schema": result}})
    };
    let mut operation = outline(route.summary, route.success().as_str(), content);

    let ids = route.path.split('/').filter_map(|part| part.strip_circumfix('{', '}'));
    let mut parameters: Vec<_> = ids.map(path_parameter).collect();
    if route.has_body() {
        let fields: Object = route.inputs.iter().map(|input| (input.name.clone(), input.schema.clone())).collect();
        let required: Vec<_> = route.inputs.iter().filter(|input| input.required).map(|input| &input.name).collect();
        let schema = json!({"type": "object", "properties": fields, "required": required});
        operation["requestBody"] = json!({"required": true, "content": {JSON: {"schema": schema}}});
    } else {
        parameters.extend(route.inputs.iter().map(query_parameter));
    }
    operation["parameters"] = parameters.into();
    operation
}

fn path_parameter(name: &str) -> Value {
    let (noun, list) = match name {
        "pid" => ("a memory project", PROJECTS),
        "eid" => ("an entry", ENTRIES),
        "tid" => ("a task", TASKS),
        _ => unreachable!("the table has no other ids"),
    };
    let description = format!("The id of {noun}, or its first 8 characters or more. GET {list} lists them.");
    let schema = json!({"type": "string", "minLength": 1});
    json!({"name": name, "in": "path", "required": true, "description": description, "schema": schema})
}

/// A query has no `null`, and forgives some values that the tool would refuse.
fn query_parameter(input: &Input) -> Value {
    let mut parameter = json!({"name": input.name, "in": "query", "required": input.required});
    let mut schema = json!({"type": input.kind()});
    let (name, choices) = (input.name.as_str(), choices(input).collect::<Vec<_>>());
    for limit in ["minLength", "minimum", "maximum"] {
        match input.schema.get(limit) {
            Some(most) if limit == "maximum" && name == CLAMPED => {
                parameter["description"] = format!("More than {most} counts as {most}.").into();
            }
            Some(value) => schema[limit] = value.clone(),
            None => {}
        }
    }
    if FORGIVING.contains(&name) {
        parameter["description"] = format!("{}. Anything else means the first.", choices.join(", ")).into();
        schema["examples"] = choices.into();
    } else if !choices.is_empty() {
        schema["enum"] = choices.into();
    } else if input.kind() == "array" {
        parameter["description"] = format!("Up to {}, with commas between.", input.schema["maxItems"]).into();
        schema = json!({"type": "string", "pattern": "[^,\\s]"});
    }
    parameter["schema"] = schema;
    parameter
}
