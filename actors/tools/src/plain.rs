//! What the plain forms of replies share.

use std::borrow::Cow;
use std::fmt::Display;

/// A line for each.
pub fn lines(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("{item}\n")).collect()
}

/// A name that stays on its line, whatever it holds.
pub fn name(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_control) { format!("{name:?}").into() } else { name.into() }
}

/// A line `label: a, b`, or nothing if there are none.
pub fn listed(label: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| name(item.as_ref()).into_owned()));
    if items.is_empty() { String::new() } else { format!("{label}: {}\n", items.join(", ")) }
}

/// Each run of items under the name of its file.
pub fn by_file<T>(items: &[T], file: impl Fn(&T) -> &str, text: impl Fn(&[T]) -> String) -> String {
    let runs = items.chunk_by(|a, b| file(a) == file(b));
    runs.map(|run| format!("{}\n{}", name(file(&run[0])), text(run))).collect()
}

/// A command's two streams, each ending its last line.
pub fn streams(stdout: &str, stderr: &str) -> String {
    let ended = |text: &str| if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let heading = if stderr.is_empty() { "" } else { "[stderr]\n" };
    [stdout, ended(stdout), heading, stderr, ended(stderr)].concat()
}
