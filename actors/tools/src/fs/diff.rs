//! Showing a change to an agent, with its secrets masked.

use std::fmt::Write;
use std::path::Path;

use base::error::clip;
use base::text::Version;
use base::text::diff::unified;
use encoding_rs::{Encoding, UTF_8};

use super::Door;
use super::node::{Node, Step};

/// A unified diff with the file's secrets masked, empty if nothing differs.
pub(super) fn of_file(door: &Door, path: &Path, old: &[u8], new: &[u8], unmarked: &'static Encoding) -> String {
    let mut diff = unified(&door.show(path), old, new, unmarked);
    for content in [old, new] {
        door.new_secrets_in(path, || Some(content)).mask_in_place(&mut diff);
    }
    diff
}

/// A whole change in about `budget` characters: a diff where the content is at hand, else a line.
pub(super) fn of_steps<C: AsRef<[u8]>>(
    door: &Door,
    steps: &[Step],
    content: impl Fn(Version) -> Option<C>,
    budget: usize,
) -> String {
    let mut text = String::new();
    for (done, step) in steps.iter().enumerate() {
        if text.len() >= budget {
            _ = writeln!(text, "\n… and {} more paths", steps.len() - done);
            break;
        }
        let name = door.show(&step.path);
        let sides = [step.before, step.after].map(|node| node.map(|node: Node| content(node.version)));
        let has_diff = !step.is_of_folder() && !sides.iter().any(|side| matches!(side, Some(None)));
        let [old, new] = sides.each_ref().map(|side| side.iter().flatten().next().map_or(&[][..], C::as_ref));
        let diff = if has_diff && !door.is_secret(&step.path) {
            of_file(door, &step.path, old, new, UTF_8)
        } else {
            String::new()
        };
        match (step.before, step.after) {
            _ if !diff.is_empty() => text += &clip(&diff, budget - text.len()),
            (None, _) => _ = writeln!(text, "create {name}"),
            (_, None) => _ = writeln!(text, "remove {name}"),
            _ => _ = writeln!(text, "replace {name}"),
        }
    }
    text
}
