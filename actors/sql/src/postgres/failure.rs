//! PostgreSQL's errors, worded for the caller.

use std::error::Error as _;

use base::error::clip;
use base::{Error, ErrorKind};
use tokio_postgres::error::{DbError, ErrorPosition, SqlState};

use crate::errors::several_statements;

const MAX_PART_CHARS: usize = 1000;

pub enum Failure {
    /// `prefix` counts the characters that were sent before the caller's statement.
    Driver {
        error: tokio_postgres::Error,
        prefix: usize,
    },
    Worded(Error),
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Driver { error, prefix: 0 }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Worded(error)
    }
}

impl Failure {
    pub fn after(prefix: &str) -> impl FnOnce(tokio_postgres::Error) -> Self {
        |error| Self::Driver { error, prefix: prefix.chars().count() }
    }

    pub fn reported(&self) -> Option<&DbError> {
        match self {
            Self::Driver { error, .. } => error.as_db_error(),
            Self::Worded(_) => None,
        }
    }

    pub fn is(&self, code: &SqlState) -> bool {
        self.reported().is_some_and(|error| error.code() == code)
    }

    /// Tells apart errors that share a SQLSTATE, in any language, by the server's function that raised them.
    pub fn is_from(&self, code: &SqlState, routine: &str) -> bool {
        self.is(code) && self.reported().and_then(DbError::routine) == Some(routine)
    }

    pub fn explain(self) -> Error {
        if self.is_from(&SqlState::SYNTAX_ERROR, "exec_parse_message") {
            return several_statements();
        }
        let (error, prefix) = match self {
            Self::Worded(error) => return error,
            Self::Driver { error, prefix } => (error, prefix),
        };
        let Some(reported) = error.as_db_error() else {
            return Error::failed(format!("The connection to the database was lost: {}", cause(&error)))
                .hint("The next call connects again.");
        };
        let message = wording(reported, prefix);
        match reported.code().code().get(..2) {
            _ if *reported.code() == SqlState::QUERY_CANCELED => {
                Error::failed(message).hint("If it hit the timeout, narrow it or raise tools.db.timeout.")
            }
            Some("08" | "57") if reported.severity() == "FATAL" => {
                Error::failed(message).hint("The connection was lost; the next call connects again.")
            }
            Some("53" | "58" | "XX") => Error::failed(message),
            _ => Error::invalid(message),
        }
    }
}

/// `setting` is the one that gave the URL.
pub fn cannot_connect(error: &tokio_postgres::Error, address: &str, setting: &str) -> Error {
    let failure = |kind| Error::new(kind, format!("Cannot connect to PostgreSQL at {address}: {}", cause(error)));
    match error.code() {
        Some(&SqlState::INVALID_PASSWORD) => failure(ErrorKind::Failed)
            .hint(format!("Check the password in {setting}, and percent-encode its symbols (% is %25).")),
        Some(&SqlState::TOO_MANY_CONNECTIONS | &SqlState::CANNOT_CONNECT_NOW) => {
            failure(ErrorKind::Busy).hint("Retry shortly.")
        }
        _ => failure(ErrorKind::Failed).hint(check_url(setting)),
    }
}

pub fn connect_timed_out(address: &str, setting: &str) -> Error {
    Error::failed(format!("Cannot connect to PostgreSQL at {address}: timed out")).hint(check_url(setting))
}

fn check_url(setting: &str) -> String {
    format!("Check {setting} and that the server is running.")
}

/// What the server reported, or else what went wrong with the connection.
pub fn cause(error: &tokio_postgres::Error) -> String {
    match error.as_db_error() {
        Some(reported) => wording(reported, 0),
        None => error.source().map_or_else(|| error.to_string(), ToString::to_string),
    }
}

fn wording(error: &DbError, prefix: usize) -> String {
    let position = match error.position() {
        Some(ErrorPosition::Original(at)) if *at as usize > prefix => format!(", position {}", *at as usize - prefix),
        _ => String::new(),
    };
    let mut text = format!("{} (SQLSTATE {}{position})", clip(error.message(), MAX_PART_CHARS), error.code().code());
    for (label, part) in [("Detail", error.detail()), ("Hint", error.hint())] {
        if let Some(part) = part {
            text.push_str(&format!("\n{label}: {}", clip(part, MAX_PART_CHARS)));
        }
    }
    text
}
