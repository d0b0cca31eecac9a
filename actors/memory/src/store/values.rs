//! What goes into a statement, and what comes out of it, in either database.

use std::borrow::Cow;

use base::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

pub trait ToValue {
    fn to_value(&self) -> Value<'_>;
}

impl ToValue for str {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl ToValue for String {
    fn to_value(&self) -> Value<'_> {
        self.as_str().to_value()
    }
}

impl ToValue for i64 {
    fn to_value(&self) -> Value<'_> {
        Value::Integer(*self)
    }
}

impl ToValue for usize {
    fn to_value(&self) -> Value<'_> {
        Value::Integer(i64::try_from(*self).unwrap_or(i64::MAX))
    }
}

impl ToValue for f64 {
    fn to_value(&self) -> Value<'_> {
        Value::Real(*self)
    }
}

impl ToValue for Value<'_> {
    fn to_value(&self) -> Value<'_> {
        match self {
            Self::Text(text) => text.to_value(),
            other => other.clone(),
        }
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

/// The values of a statement's placeholders: `()`, a list of one type, or [`params`].
pub trait Params {
    fn values(&self) -> Vec<Value<'_>>;
}

impl Params for () {
    fn values(&self) -> Vec<Value<'_>> {
        Vec::new()
    }
}

impl<T: ToValue> Params for &[T] {
    fn values(&self) -> Vec<Value<'_>> {
        self.iter().map(T::to_value).collect()
    }
}

impl<T: ToValue, const N: usize> Params for [T; N] {
    fn values(&self) -> Vec<Value<'_>> {
        self.iter().map(T::to_value).collect()
    }
}

/// Values of several types.
macro_rules! params {
    ($($value:expr),+ $(,)?) => { [$(&$value as &dyn $crate::store::values::ToValue),+] };
}
pub(super) use params;

/// A row as a database's driver holds it.
pub trait Columns {
    fn value(&self, index: usize) -> Result<Value<'_>>;
}

pub struct Row<'a>(pub &'a dyn Columns);

impl<'a> Row<'a> {
    pub fn get<T: FromValue>(&self, index: usize) -> Result<T> {
        T::from_value(self.0.value(index)?).ok_or_else(|| wrong_type(index))
    }

    /// Text, with no copy of it made.
    pub fn text(&self, index: usize) -> Result<Cow<'a, str>> {
        match self.0.value(index)? {
            Value::Text(text) => Ok(text),
            _ => Err(wrong_type(index)),
        }
    }
}

pub fn wrong_type(index: usize) -> Error {
    Error::failed(format!("The memory database holds a value of the wrong type (column {index} of a row)"))
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

impl FromValue for String {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text.into_owned()) } else { None }
    }
}

impl FromValue for i64 {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Integer(number) = value { Some(number) } else { None }
    }
}

impl FromValue for bool {
    fn from_value(value: Value) -> Option<Self> {
        i64::from_value(value).map(|number| number != 0)
    }
}

impl FromValue for f64 {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Real(number) = value { Some(number) } else { i64::from_value(value).map(|whole| whole as f64) }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}
