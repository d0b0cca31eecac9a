//! Runs one SQL statement at a time on a project's own database, which is PostgreSQL or SQLite.
//!
//! A [`Database`] is the pool of connections for one URL. [`Database::read`] tries a statement where it can change
//! nothing, and so finds out whether it writes; only then may [`Database::write`] run it. Each statement is a
//! transaction of its own and leaves nothing behind on its connection. Dropping its future cancels it.
//!
//! An [`Endpoint`] gives plain connections to PostgreSQL, with the same URLs and TLS, for the memory.
//!
//! This crate fills no variables into a URL, does not decide whether its host or file is trusted, and asks for no
//! approval. It keeps no pools either: whoever makes a `Database` shares it and closes its idle connections.

mod database;
mod errors;
mod postgres;
mod rows;
mod schema;
mod sqlite;
mod statement;
mod url;
mod usage;

pub use database::{Database, destinations};
pub use postgres::{Endpoint, Param, cause, identifier};
pub use rows::{Cut, Limits, Rows};
pub use schema::{Column, Enum, Schema, Table, TableFilter};
pub use statement::{Reading, Statement};
pub use url::{DatabaseUrl, URL_FORMS};
pub use usage::{Health, Usage};
