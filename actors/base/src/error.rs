//! A failure as a value: its kind, and a message that names the cause and the next step.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What adapters need to choose a status code or a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The arguments or the config are wrong.
    Invalid,
    NotFound,
    /// Confinement, a protected file or a switch forbids it.
    Denied,
    /// Another agent's work or lease is in the way.
    Conflict,
    /// Overload; the same call may succeed later.
    Busy,
    Cancelled,
    /// The disk, a program or a database failed.
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// What an unknown id should have named, such as "Task", for a front end that words this failure itself.
    #[serde(skip)]
    pub missing: Option<&'static str>,
    /// How many bytes at the end of `message` are hints.
    #[serde(skip)]
    pub hint_bytes: usize,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), missing: None, hint_bytes: 0 }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn denied(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Denied, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "The call was cancelled.")
    }

    /// Appends the next step as a sentence of its own.
    #[must_use]
    pub fn hint(mut self, next_step: impl AsRef<str>) -> Self {
        if !self.message.ends_with(['.', '?', '\n']) {
            self.message.push('.');
        }
        self.message.push(' ');
        self.message.push_str(next_step.as_ref());
        self.hint_bytes += 1 + next_step.as_ref().len();
        self
    }

    /// Puts a sentence before the message.
    #[must_use]
    pub fn after(self, sentence: impl Display) -> Self {
        Self { message: format!("{sentence} {}", self.message), ..self }
    }

    /// The cause alone, for a person, since hints name an agent's tools.
    #[must_use]
    pub fn without_hints(self) -> Self {
        let end = self.message.floor_char_boundary(self.message.len().saturating_sub(self.hint_bytes));
        Self::new(self.kind, &self.message[..end])
    }

    /// Names the candidate that `given` is most likely a misspelling of, if there is one.
    #[must_use]
    pub fn suggest<'a>(self, given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(given, candidates) {
            Some(name) => self.hint(format!("Did you mean `{name}`?")),
            None => self,
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::failed(error.to_string())
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::failed(format!("Cannot read the repository: {}", error.message())).hint("`git fsck` checks it.")
    }
}

/// For long work to poll, so that it stops once nobody waits for it.
pub fn check_cancelled(cancel: &CancellationToken) -> Result<()> {
    if cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
}

/// Turns a library's error into ours, saying what was being done.
pub trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| Error::failed(format!("{doing}: {error}")))
    }
}

/// The candidate most like `given`, unless none is close.
pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = clip(given, 200).to_lowercase();
    candidates
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// At most `max` characters of `text`, the last being `…` when it was cut: for quoting input in a message.
pub fn clip(text: &str, max: usize) -> std::borrow::Cow<'_, str> {
    let mut starts = text.char_indices().map(|(at, _)| at).skip(max.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(end), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}
