//! JSON values as statement parameters: text whose type the server infers.

use bytes::BytesMut;
use serde_json::Value;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

#[derive(Debug)]
pub struct Param(Option<String>);

impl Param {
    /// A null of whatever type is needed.
    pub const NULL: Self = Self(None);

    /// An array is a SQL array, unless it holds objects: then it is JSON, as an object is.
    pub fn new(value: &Value) -> Self {
        Self(match value {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            Value::Array(items) if !items.iter().any(Value::is_object) => Some(array(items)),
            other => Some(other.to_string()),
        })
    }

    pub fn has_null_byte(&self) -> bool {
        self.0.as_ref().is_some_and(|text| text.contains('\0'))
    }

    /// For `EXECUTE` and `CALL`, which give text only if nothing is bound. An `E` string reads the same under every
    /// setting.
    pub fn literal(&self) -> String {
        self.0.as_ref().map_or("NULL".into(), |text| format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''")))
    }
}

pub fn bound(params: &[Param]) -> Vec<(&(dyn ToSql + Sync), Type)> {
    params.iter().map(|param| (param as _, Type::UNKNOWN)).collect()
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn array(items: &[Value]) -> String {
    let element = |item: &Value| match item {
        Value::Array(inner) => array(inner),
        other => match Param::new(other).0 {
            Some(text) => format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")),
            None => "NULL".into(),
        },
    };
    format!("{{{}}}", items.iter().map(element).collect::<Vec<_>>().join(","))
}

impl ToSql for Param {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let Some(text) = &self.0 else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
