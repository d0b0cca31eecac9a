//! A client's own edit is compared with other worktrees too.

use serde_json::json;

use super::{BEFORE, Hooks, edit_by, on_file, repository};
use crate::support::assert_contains;

#[test]
fn own_edit_of_another_worktrees_lines_gets_a_notice() {
    let main = repository();
    let side = main.add_worktree("../side", &[]);
    let (_ann, mut bob) = (main.agent("ann"), side.agent("bob"));
    ["a", "b"].into_iter().for_each(|file| edit_by(&mut bob, file, "one", "ONE"));
    // This collides already, but it is not what the edit touches.
    main.write("b", BEFORE.replace("one", "1"));
    let hooks = Hooks::claude(&main);
    let edit = |path, old, new| {
        let call = on_file("Edit", path);
        assert_eq!(hooks.before(&call), "");
        main.write(path, main.read(path).replace(old, new));
        hooks.after(&call, json!({}))
    };
    assert_eq!([edit("a", "three", "3"), edit("b", "three", "3")], [""; 2]);
    assert_contains(&edit("a", "one", "1"), "`a` was also changed at line 1 on branch `side` (agent `bob`)");
    assert_eq!(edit("a", "1", "I"), "");
}
