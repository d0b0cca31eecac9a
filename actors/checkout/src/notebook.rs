//! A Jupyter notebook as the text of its cells.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::UTF_8;
use regex_automata::meta::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// A cell that prints a log must not push the code off the page. An error is at the end.
const OUTPUT_START: usize = 600;
const OUTPUT_END: usize = 1400;
const CELL_MARK: &str = "# %% cell ";
static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: Value,
    #[serde(default)]
    outputs: Vec<CellOutput>,
    /// The pictures of a markdown cell.
    #[serde(default)]
    attachments: Option<BTreeMap<String, ByMediaType>>,
}

type ByMediaType = BTreeMap<String, Value>;

/// A stream has `text`, a result has `data`, and an error has the rest.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CellOutput {
    text: Value,
    data: ByMediaType,
    ename: String,
    evalue: String,
    traceback: Vec<String>,
}

pub fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

/// Whether a text is what [`cells`] gives.
pub fn is_view(text: &str) -> bool {
    text.starts_with(CELL_MARK)
}

/// The line at which `after` is no JSON, if `before` was.
pub fn broken_line(before: &[u8], after: &[u8]) -> Option<usize> {
    let parse = |json| serde_json::from_str::<IgnoredAny>(&UTF_8.decode(json).0);
    parse(after).err().filter(|_| parse(before).is_ok()).map(|error| error.line())
}

/// `None` for what is no notebook, as after a merge conflict.
pub fn cells(json: &str) -> Option<String> {
    let mut text = String::new();
    for (number, cell) in (1..).zip(serde_json::from_str::<Notebook>(json).ok()?.cells) {
        _ = writeln!(text, "{CELL_MARK}{number}, {}\n{}", cell.cell_type, joined(&cell.source).trim_end());
        for attachment in cell.attachments.iter().flat_map(BTreeMap::values) {
            _ = writeln!(text, "{}", shown(attachment));
        }
        let outputs = Vec::from_iter(cell.outputs.iter().map(CellOutput::shown));
        if !outputs.is_empty() {
            _ = writeln!(text, "# output\n{}", outputs.join("\n"));
        }
    }
    Some(text)
}

impl CellOutput {
    fn shown(&self) -> String {
        let error = match self.traceback.is_empty() && !self.ename.is_empty() {
            true => format!("{}: {}", self.ename, self.evalue),
            false => self.traceback.join("\n"),
        };
        let coloured = joined(&self.text) + &shown(&self.data) + &error;
        let text: String = COLOUR.split(&coloured).map(|part| &coloured[part.range()]).collect();
        let text = text.trim_end();
        if text.len() <= OUTPUT_START + OUTPUT_END {
            return text.into();
        }
        let (start, end) = (text.floor_char_boundary(OUTPUT_START), text.ceil_char_boundary(text.len() - OUTPUT_END));
        format!("{}\n…\n{}", &text[..start], &text[end..])
    }
}

/// A mark for an image, else the plain text, else a mark for whatever it is.
fn shown(data: &ByMediaType) -> String {
    let image = data.keys().find(|kind| kind.starts_with("image/"));
    match data.get("text/plain").filter(|_| image.is_none()) {
        Some(text) => joined(text),
        None => image.or(data.keys().next()).map_or_default(|kind| format!("[{kind}]")),
    }
}

/// The format keeps a text whole or as a list of lines.
fn joined(text: &Value) -> String {
    let parts = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    parts.iter().filter_map(Value::as_str).collect()
}
