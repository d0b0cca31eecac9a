//! `code_outline`, `code_find`, `fs_read` with `symbol`, and the notice for a broken file.

mod bounds;
mod breakage;
mod lookup;
mod reading;
mod rules;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, assert_contains, columns, each, merged};

const PARSER: &str = r#"import { scan } from "./scan";

/** Turns text into a tree. */
export class Parser {
  depth = 0;

  /** Calls parse for each part. */
  @timed
  parse(text: string): Tree {
    const inner = () => scan(text, "parse");
    return inner();
  }
}

export function parse(text: string) {
  return new Parser().parse(text); // parse it
}
"#;

const READER: &str = "class Reader:\n    def parse(self):\n        return parse_all(f'{parse} parse')\n";

fn project() -> Sandbox {
    Sandbox::with_files(&[
        ("src/parser.ts", PARSER),
        ("tools/reader.py", READER),
        ("notes.md", "function parse() {}\n"),
    ])
}

/// The file, line and name of each definition.
fn definitions(client: &mut Client, name: &str) -> Value {
    columns(&client.ok("code_find", json!({"name": name}))["symbols"], &["file", "line", "name"])
}

/// The items under `key` of all pages.
fn all_pages(client: &mut Client, tool: &str, arguments: &Value, key: &str) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        let page = client.ok(tool, merged(arguments.clone(), json!({"offset": items.len()})));
        items.extend(page[key].as_array().unwrap().clone());
        if page["nextOffset"].is_null() {
            return items;
        }
        assert_eq!(page["nextOffset"], items.len());
    }
}
