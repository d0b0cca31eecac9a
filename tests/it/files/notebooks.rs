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
    ann.err("fs_write", writing("a.ipynb", "{}"), "you have not read it as JSON, with `raw: true`");
    assert_eq!(ann.ok("fs_read", merged(at("a.ipynb"), json!({"raw": true})))["content"], json);
    ann.ok("fs_write", writing("a.ipynb", "{}"));
}

#[test]
fn a_long_output_keeps_its_end_and_no_part_of_a_secret() {
    let outputs = (580..600).step_by(5).map(|start| {
        let text = format!("{} zq81kd02mvn37xla {}\nValueError", "-".repeat(start), "-".repeat(3000));
        json!({"output_type": "stream", "text": text})
    });
    let json = json!({"cells": [{"cell_type": "code", "source": "", "outputs": Vec::from_iter(outputs)}]});
    let sandbox = Sandbox::with_files(&[("a.ipynb", &json.to_string()), (".env", "API_TOKEN=zq81kd02mvn37xla\n")]);
    let cells = content(&mut sandbox.client(), "a.ipynb");
    assert!(!cells.contains("zq8") && cells.matches("ValueError").count() == 4 && cells.len() < 9000, "{cells}");
}

#[test]
fn no_change_spoils_it_unnoticed() {
    let json = notebook().replace(&"iVBORw0K".repeat(200_000), "AA/os+A");
    let sandbox = Sandbox::with_files(&[("a.ipynb", &json)]);
    let mut client = sandbox.client();
    let cells = content(&mut client, "a.ipynb");
    client.err("fs_write", writing("a.ipynb", &cells), "the view of its cells");
    let renamed = client.call("fs_replace", json!({"pattern": "os", "replacement": "io", "word": true}));
    assert_eq!((sandbox.read("a.ipynb"), &*renamed.notices), (json.replace("import os", "import io"), ""));
    let line = json.lines().position(|line| line.contains("import os")).unwrap() + 1;
    assert_contains(
        &client.call("fs_edit", editing("a.ipynb", "t io", "t \"io\"")).notices,
        &format!("a.ipynb:{line}"),
    );
}
