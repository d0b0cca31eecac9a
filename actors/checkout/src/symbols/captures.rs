//! Running a language's queries on a text.
//!
//! | Capture | Is |
//! |-|-|
//! | `@name` | A definition's name. Where two patterns have the same, the first counts |
//! | `@declarator` | In its place: a declarator of C, which has the name inside |
//! | `@owner` | The type that it belongs to, if that does not enclose it |
//! | `@body` | Where its signature ends, if not at its node's `body` |
//! | `@comment`, `@string` | Text in which a name is no use of it |
//! | `@format` | A string in which `{name}` is a use all the same |
//! | `@raw` | Code that the grammar does not divide, so that its strings and comments are found here |
//! | `@decorator` | What belongs to the next definition, as a comment does |
//! | `@local` | A block whose variables are no symbols, unless it is a module's |
//! | `@code` | Brackets that the grammar leaves unparsed, as a macro's, and that may hold definitions |
//! | `@_any` | Only for a predicate |
//! | Any other | The whole definition, and its kind |

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Instant;

use regex::bytes::Regex;
use tree_sitter::{Node, QueryCapture, QueryCursor, QueryCursorOptions, QueryCursorState, StreamingIterator};

use super::declarator::declared;
use super::languages::{Language, until};
use super::patterns::regex;

/// How deep `@code` is followed.
const MOST_NESTED: usize = 3;

static RAW_PROSE: LazyLock<Regex> = LazyLock::new(|| regex(&[r#""(\\.|[^"\\])*""#, r"'\\?.'", r"/\*.*?\*/", "//.*"]));
/// It also matches an escaped brace, so as not to begin inside one.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| regex(&[r"\{\{", r"\{\w*(:[^{}\s]*)?\}"]));

/// Bytes of a text. Half the size of a range of `usize`, since many are kept.
pub(super) type Span = Range<u32>;

pub(super) fn span(range: Range<usize>) -> Span {
    range.start as u32..range.end as u32
}

pub(super) fn bytes(span: &Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// A definition as a pattern matched it.
pub(super) struct Matched {
    pub pattern: usize,
    pub kind: &'static str,
    pub whole: Span,
    pub name: Span,
    pub owner: Option<Span>,
    /// Where what comes before its body ends.
    pub head_end: Option<u32>,
}

#[derive(Default)]
pub(super) struct Captures {
    pub definitions: Vec<Matched>,
    /// Comments and strings.
    pub prose: Vec<Span>,
    /// The parts of strings that are code.
    pub placeholders: Vec<Span>,
    /// Comments and decorators.
    pub preludes: Vec<Span>,
    pub locals: Vec<Span>,
    pub has_errors: bool,
    unparsed: Vec<tree_sitter::Range>,
}

impl Captures {
    /// In no order. `None` if it is not done by the deadline.
    pub fn of(language: &'static Language, text: &str, deadline: Instant) -> Option<Self> {
        let text = language.without_noise(text);
        let tree = language.parse(&text, None, deadline)?;
        let mut captures = Self { has_errors: tree.root_node().has_error(), ..Self::default() };
        captures.add_all(language, tree.root_node(), &text, deadline);
        for _ in 0..MOST_NESTED {
            for part in std::mem::take(&mut captures.unparsed) {
                captures.add_all(language, language.parse(&text, Some(part), deadline)?.root_node(), &text, deadline);
            }
        }
        until(deadline).is_continue().then_some(captures)
    }

    fn add_all(&mut self, language: &'static Language, root: Node, text: &[u8], deadline: Instant) {
        let mut go_on = |_: &QueryCursorState| until(deadline);
        let options = QueryCursorOptions::new().progress_callback(&mut go_on);
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches_with_options(&language.query, root, text, options);
        while let Some(found) = matches.next() {
            let matched = self.add(language.query.capture_names(), found.pattern_index, found.captures(), text);
            self.definitions.extend(matched);
        }
    }

    /// Notes the captures of one match, and returns the definition if it is one.
    fn add(
        &mut self,
        names: &[&'static str],
        pattern: usize,
        captures: &[QueryCapture],
        text: &[u8],
    ) -> Option<Matched> {
        let (mut whole, mut name, mut owner, mut body, mut is_function) = (None, None, None, None, None);
        for QueryCapture { node, index } in captures {
            let place = span(node.byte_range());
            match names[*index as usize] {
                "name" => name = Some(place),
                "declarator" => {
                    let declared = declared(*node)?;
                    (name, is_function) = (Some(span(declared.name)), Some(declared.is_function));
                }
                "owner" => owner = Some(place),
                "body" => body = Some(place.start),
                "comment" => {
                    self.prose.push(place.clone());
                    self.preludes.push(place);
                }
                "string" => self.prose.push(place),
                "format" => self.placeholders.extend(matches_in(&PLACEHOLDER, text, place)),
                "raw" => self.prose.extend(matches_in(&RAW_PROSE, text, place)),
                "decorator" => self.preludes.push(place),
                "local" => self.locals.push(place),
                "code" => self.unparsed.push(node.range()),
                other if other.starts_with('_') => {}
                kind => whole = Some((kind, *node)),
            }
        }
        let (kind, node) = whole?;
        let kind = match (kind, is_function) {
            ("variable" | "field", Some(true)) => "declaration",
            // The grammar takes a loop that is a macro for a function with no parameters.
            ("field", _) | ("function", Some(false)) => return None,
            _ => kind,
        };
        let head_end = body.or_else(|| Some(node.child_by_field_name("body")?.start_byte() as u32));
        let name = name.filter(|name| !name.is_empty())?;
        Some(Matched { pattern, kind, whole: span(node.byte_range()), name, owner, head_end })
    }
}

fn matches_in(regex: &Regex, text: &[u8], part: Span) -> impl Iterator<Item = Span> {
    let found = regex.find_iter(&text[bytes(&part)]).map(|found| span(found.range()));
    found.map(move |found| part.start + found.start..part.start + found.end)
}
