//! Jupyter notebooks.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, merged};

fn notebook() -> String {
    let picture = json!({"image/png": "iVBORw0K".repeat(200_000), "text/plain": ["<Figure size 640x480>"]});
    let error =
        json!({"output_type": "error", "ename": "E", "evalue": "", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 'x'"]});
    let outputs = json!([
        {"output_type": "stream", "name": "stdout", "text": ["one\n", "two\n"]},
        {"output_type": "execute_result", "data": {"text/html": "<b>3</b>", "text/plain": "3"}, "execution_count": 1},
        {"output_type": "display_data", "data": picture},
        error,
    ]);
    let cells = json!([
        {"cell_type": "markdown", "source": "# Sales", "attachments": {"a.png": {"image/png": "AAAA"}}},
        {"cell_type": "code", "source": ["import os\n", "print(\"é\")"], "outputs": outputs, "execution_count": 1},
        {"cell_type": "code", "source": [], "outputs": [], "execution_count": null},
    ]);
    format!("{:#}\n", json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}))
}

#[test]
fn a_notebook_reads_as_its_cells() {
    let cells = "# %% cell 1, markdown\n# Sales\n[image/png]\n# %% cell 2, code\nimport os\nprint(\"é\")\n# output\none\ntwo\n3\n\
                 [image/png]\nKeyError: 'x'\n# %% cell 3, code\n\n";
    let saved_on_windows = format!("\u{FEFF}{}", notebook().replace('\n', "\r\n"));
    let sandbox = Sandbox::with_files(&[("a.ipynb", &notebook()), ("B.IPYNB", &saved_on_windows)]);
    sandbox.write("conflict.ipynb", "<<<<<<< HEAD\n{}\n");
    let mut client = sandbox.client();
    assert_eq!([content(&mut client, "a.ipynb"), content(&mut client, "B.IPYNB")], [cells; 2]);
    let page = client.call("fs_read", json!({"path": "a.ipynb", "offset": 5, "limit": 1}));
    assert_eq!((&page.json()["content"], &page.json()["nextOffset"]), (&json!("import os\n"), &json!(6)));
    assert_contains(&page.notices, "`raw: true`");
    assert_eq!(content(&mut client, "conflict.ipynb"), "<<<<<<< HEAD\n{}\n");
}

#[test]
fn only_its_json_counts_as_seen() {
    let json = notebook().replace("iVBORw0K", "");
    let sandbox = Sandbox::new();
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    bob.ok("fs_write", writing("a.ipynb", &json));
    content(&mut ann, "a.ipynb");
    ann.err("fs_write", writing("a.ipynb", "{}"), "you have not read it");
    assert_eq!(ann.ok("fs_read", merged(at("a.ipynb"), json!({"raw": true})))["content"], json);
    ann.ok("fs_write", writing("a.ipynb", "{}"));
}
