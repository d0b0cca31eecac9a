//! One agent moves a file that another edits.

use super::*;

const COMMITTED: &str = "first line\nsecond line\nthird line\nfourth line\nfifth line\nsixth line\n";

#[test]
fn the_move_is_committed_first_and_the_edit_after_it() {
    for (by_command, moves_first) in [(false, false), (false, true), (true, false), (true, true)] {
        let sandbox = repository(&[("old", COMMITTED)]);
        let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
        let mut edit = |path| {
            for (old, new) in [("first line", "first line of ann"), ("third line\n", ""), ("sixth", "more\nsixth")] {
                ann.ok("fs_edit", editing(path, old, new));
            }
        };
        if !moves_first {
            edit("old");
        }
        match by_command {
            true => _ = bob.printed("git mv old new"),
            false => _ = bob.ok("fs_move", json!({"from": "old", "to": "new"})),
        }
        if moves_first {
            edit("new");
        }
        let mut moved = COMMITTED.to_owned();
        if by_command == moves_first {
            bob.ok("fs_edit", editing("new", "fourth line", "by bob"));
            moved = moved.replace("fourth line", "by bob");
        }
        let whole = sandbox.read("new");

        commit(&mut ann).err("new (by bob), a new file of theirs");
        assert_eq!(commit(&mut bob).json()["files"], json!(["new", "old"]), "{by_command} {moves_first}");
        assert_eq!(sandbox.git(&["show", "HEAD:new"]), moved);
        assert_eq!((notices(&mut ann), owners(&mut ann)), (String::new(), json!({"new": ["ann"]})));
        assert_eq!(commit(&mut ann).json()["uncommitted"], json!([]));
        assert_eq!(sandbox.git(&["show", "HEAD:new"]), whole);
    }
}

#[test]
fn no_older_version_stays_staged_after_a_command_has_staged_the_file() {
    for line in ["git mv old new", "cp old new && git add new"] {
        let sandbox = repository(&[("old", COMMITTED)]);
        let mut ann = sandbox.agent("ann");
        ann.printed(line);
        ann.ok("fs_edit", editing("new", "fourth line", "by ann"));
        assert_eq!((commit(&mut ann).notices, sandbox.git(&["status", "--short"])), Default::default(), "{line}");
    }
}

#[test]
fn a_line_that_is_added_to_anothers_new_file_is_never_committed_as_all_of_it() {
    for made_by in ["a visible write", "a script", "a person before any server ran"] {
        let sandbox = repository(&[("f", "")]);
        match made_by {
            "a visible write" => _ = sandbox.agent("bob").printed("echo made > new"),
            "a script" => _ = script(&sandbox, &mut sandbox.agent("bob"), "echo made > new"),
            _ => sandbox.write("new", "made\n"),
        }
        let mut ann = sandbox.agent("ann");
        ann.ok("fs_edit", editing("new", "made\n", "made\nby ann\n"));
        commit(&mut ann).err("a new file of theirs");
    }
}
