//! How a route is declared. Its inputs and its result come from the types of its tool.

use axum::http::{Method, StatusCode};
use base::Error;
use runtime::schema::Object;
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::Value;
use tools::memory::Operation;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub tool: &'static str,
    /// The arguments that the ids in the path become, in order.
    pub ids: &'static [&'static str],
    pub inputs: Vec<Input>,
    /// Whether the route asks for the compact view itself.
    pub compact: bool,
    /// Replaces the tool's message.
    pub message: Option<fn(&Object) -> String>,
    pub result: fn(&mut SchemaGenerator) -> Schema,
}

/// A query parameter, or a field of the body.
pub struct Input {
    pub name: String,
    /// What the tool calls it.
    pub argument: String,
    pub required: bool,
    pub schema: Value,
}

impl Input {
    /// Its JSON type, `null` aside.
    pub fn kind(&self) -> &str {
        let kind = &self.schema["type"];
        kind.as_str().or(kind[0].as_str()).unwrap_or("string")
    }
}

impl Route {
    /// A route that takes every argument of `T`.
    pub fn of<T: Operation>(method: Method, path: &'static str, ids: &'static [&str], summary: &'static str) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let schema = T::json_schema(&mut settings.into_generator()).to_value();
        let inputs = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| Input {
            name: name.clone(),
            argument: name.clone(),
            required: schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name)),
            schema: property.clone(),
        });
        let (inputs, result) = (inputs.collect(), SchemaGenerator::subschema_for::<T::Reply>);
        Self { method, path, summary, tool: T::NAME, ids, inputs, compact: false, message: None, result }.without(ids)
    }

    pub fn without(mut self, arguments: &[&str]) -> Self {
        self.inputs.retain(|input| !arguments.contains(&input.argument.as_str()));
        self
    }

    pub fn renaming(mut self, argument: &str, name: &str) -> Self {
        self.inputs.iter_mut().filter(|input| input.argument == argument).for_each(|input| input.name = name.into());
        self
    }

    pub fn compact(self) -> Self {
        Self { compact: true, ..self.without(&["view"]) }
    }

    pub fn saying(self, message: fn(&Object) -> String) -> Self {
        Self { message: Some(message), ..self }
    }

    pub fn success(&self) -> StatusCode {
        if self.method == Method::POST { StatusCode::CREATED } else { StatusCode::OK }
    }

    /// Whether its inputs are the fields of a JSON body, rather than query parameters.
    pub fn has_body(&self) -> bool {
        matches!(self.method, Method::POST | Method::PUT)
    }

    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }

    /// The tool's error, in the names that this route uses.
    pub fn reworded(&self, mut error: Error) -> Error {
        for input in self.inputs.iter().filter(|input| input.name != input.argument) {
            error.message = error.message.replace(&format!("`{}`", input.argument), &format!("`{}`", input.name));
        }
        error
    }
}
