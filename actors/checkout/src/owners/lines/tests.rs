use std::collections::BTreeSet;
use std::sync::Arc;

use base::author::AgentId;
use base::text::Version;
use base::text::merge::merge_back;
use bstr::ByteSlice;

use super::marks::Marks;
use super::*;
use crate::journal::{Ownership, Party};
use crate::node::Node;

fn state(text: &str) -> State {
    let node = Node { mode: Node::NEW_FILE_MODE, version: Version::of(text.as_bytes()) };
    if text.is_empty() { State::default() } else { State::new(node, Some(Arc::new(text.into()))) }
}

fn text(state: &State) -> String {
    state.lines().concat().to_str_lossy().into()
}

fn agent(name: &str) -> Party {
    Party::Agent { id: AgentId(name.into()), name: name.into() }
}

fn edit_by(name: &str) -> Maker {
    Maker::tool(agent(name), Means::Edit)
}

fn command_of(name: &str) -> Maker {
    let owners = [Party::Likely { id: AgentId(name.into()), name: name.into() }].into();
    Maker { owners, means: Means::Command, agents: vec![AgentId(name.into())], ..Maker::outside() }
}

struct File {
    base: State,
    now: State,
    before_last_edit: Option<State>,
    ownership: Ownership,
}

impl File {
    fn committed(text: &str) -> Self {
        Self { base: state(text), now: state(text), before_last_edit: None, ownership: Ownership::default() }
    }

    fn change(&mut self, maker: Maker, text: &str) -> Followed {
        self.change_with_base(maker, text, self.base.clone())
    }

    fn change_with_base(&mut self, maker: Maker, text: &str, base: State) -> Followed {
        let after = state(text);
        let passage = Passage {
            old_base: &self.base,
            new_base: &base,
            before: &self.now,
            after: &after,
            ownership: &self.ownership,
            before_last_edit: self.before_last_edit.as_ref(),
            moved_in: None,
            committed: None,
        };
        let followed = follow(&passage, &maker);
        let before = std::mem::replace(&mut self.now, after);
        self.before_last_edit = (maker.means == Means::Edit).then_some(before);
        (self.base, self.ownership) = (base, followed.ownership.clone());
        followed
    }

    /// For each line: `.` if it is committed, `-` if it is nobody's, else its owners.
    fn owners(&self) -> String {
        let name = |party: &Party| {
            if let Party::Likely { name, .. } = party { format!("{name}?") } else { party.name().into() }
        };
        let marks = Marks::of(&self.ownership.claims, self.now.lines().len(), 0).added;
        let names = marks.iter().map(|mark| match mark {
            None => ".".into(),
            Some(owners) if owners.is_empty() => "-".into(),
            Some(owners) => owners.iter().map(name).collect::<Vec<_>>().join("+"),
        });
        names.collect::<Vec<_>>().join(" ")
    }

    fn parties(&self) -> Vec<&str> {
        self.ownership.parties().into_iter().map(Party::name).collect()
    }
}

fn victims(followed: &Followed) -> Vec<&str> {
    followed.victims.iter().map(Party::name).collect()
}

#[test]
fn reformatting_moves_no_line_to_a_new_owner() {
    let mut file = File::committed("x  =  1\nimport os\n");
    file.change(edit_by("ann"), "x  =  1\nimport os\ncall(first, 'second')\n");
    file.change(edit_by("bob"), "x  =  1\nimport os\ncall(first, 'second')\nimport abc\n");
    let formatted = "import abc\nx = 1\nimport os\n\ncall(\n    first,\n    \"second\",\n)\n";
    assert!(file.change(command_of("cy"), formatted).victims.is_empty());
    assert_eq!(file.owners(), "bob - . ann ann ann ann ann");
    assert_eq!(file.parties(), ["ann", "bob"]);
}

#[test]
fn a_fixer_that_removes_a_line_causes_a_loss_and_one_that_edits_it_does_not() {
    let mut file = File::committed("top\n");
    file.change(edit_by("ann"), "import sys\nimport  os\nif value == None: stop\ntop\n");
    let followed = file.change(command_of("bob"), "import os\nif value is None: stop\ntop\n");
    assert_eq!(victims(&followed), ["ann"]);
    assert_eq!(text(&followed.without_lost.unwrap()), "import  os\nif value == None: stop\ntop\n");
    assert_eq!(file.owners(), "ann ann .");
}

#[test]
fn an_edit_of_a_colleagues_line_shares_it_until_it_is_undone() {
    let mut file = File::committed("top\n");
    file.change(edit_by("ann"), "top\nlet limit = 10\n");
    file.change(edit_by("bob"), "top\nlet limit = 20\n");
    assert_eq!(file.owners(), ". ann+bob");
    file.change(Maker::tool(agent("bob"), Means::Undo), "top\nlet limit = 10\n");
    assert_eq!(file.owners(), ". ann");
}

#[test]
fn a_persons_edit_is_no_loss_and_goes_with_the_hunk_that_it_is_in() {
    let mut file = File::committed("top\nend\n");
    file.change(edit_by("ann"), "top\none\ntwo\nthree\nfour\nend\n");
    assert!(file.change(Maker::outside(), "TOP\none\ntwo\nthree\nfour\nend\n").victims.is_empty());
    assert!(file.change(Maker::outside(), "TOP\none\nand\ntwo\ndrei\nend\n").victims.is_empty());
    assert_eq!(file.owners(), "outside ann ann ann ann .");
}

#[test]
fn an_old_buffer_is_a_loss() {
    for (first, second) in [("one\n", "one\ntwo\n"), ("limit = 10\n", "limit = 20\n")] {
        let mut file = File::committed("top\nend\n");
        file.change(edit_by("ann"), &format!("top\n{first}end\n"));
        file.change(edit_by("ann"), &format!("top\n{second}end\n"));
        assert_eq!(victims(&file.change(Maker::outside(), &format!("top\n{first}end\ntyped\n"))), ["ann"]);
        assert_eq!(file.owners(), ". ann . outside");
    }
}

#[test]
fn lines_that_come_back_have_their_old_owners() {
    let mut file = File::committed("fn a() {\n}\n\ngone\nfn z() {\n}\n");
    file.change(edit_by("ann"), "fn a() {\n}\n\nfn b() {\n}\n\ngone\nfn z() {\n}\n");
    let both = "fn a() {\n}\n\nfn b() {\n}\n\nfn z() {\n}\n";
    file.change(edit_by("bob"), both);
    assert_eq!(victims(&file.change(Maker::outside(), &text(&file.base))), ["ann", "bob"]);
    file.change(command_of("cy"), both);
    assert_eq!(file.parties(), ["ann", "bob"]);
    assert_eq!(file.ownership.lost_runs(), 0);
}

#[test]
fn a_removal_comes_back_to_its_owner_beside_a_colleagues_line() {
    let mut file = File::committed("top\ngone\nend\n");
    file.change(edit_by("ann"), "top\nnew\ngone\nend\n");
    file.change(edit_by("bob"), "top\nnew\nend\n");
    file.change(Maker::outside(), &text(&file.base));
    file.change(Maker::outside(), "top\nnew\nend\n");
    assert_eq!(file.parties(), ["ann", "bob"]);
}

#[test]
fn lines_keep_their_owner_when_they_come_back_in_other_company() {
    let (mut file, undo) = (File::committed("top\n"), || Maker::tool(agent("cy"), Means::Undo));
    file.change(edit_by("ann"), "top\none\ntwo\n");
    file.change(edit_by("bob"), "top\none\nbetween\ntwo\n");
    file.change(Maker::outside(), "top\n");
    for text in ["top\none\ntwo\n", "top\n", "top\none\nbetween\ntwo\n"] {
        file.change(undo(), text);
    }
    assert_eq!(file.owners(), ". ann bob ann");
}

#[test]
fn a_commit_ends_claims_and_a_soft_reset_brings_them_back() {
    let mut file = File::committed("old\nmiddle\nend\n");
    file.change(edit_by("ann"), "new\nmiddle\nend\n");
    file.change(edit_by("bob"), "new\nmiddle\nend\nmore\n");
    let followed = file.change_with_base(Maker::outside(), "new\nmiddle\nend\nmore\n", state("new\nmiddle\nend\n"));
    assert_eq!((followed.committed, followed.without_lost.is_none()), ([agent("ann")].into(), true));
    assert_eq!(file.owners(), ". . . bob");
    file.change_with_base(Maker::outside(), "new\nmiddle\nend\nmore\n", state("old\nmiddle\nend\n"));
    assert_eq!(file.owners(), "ann . . bob");
    assert_eq!(file.parties(), ["ann", "bob"]);
}

#[test]
fn every_line_keeps_its_writer_and_a_loss_brings_back_just_the_victims() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let mut lines: Vec<_> = (0..random.usize(1..8)).map(|number| format!("base{number}\n")).collect();
        let mut file = File::committed(&lines.concat());
        for number in 0..random.usize(1..10) {
            let (writer, at) = (["ann", "bob"][random.usize(..2)], random.usize(..=lines.len()));
            let replaces = at < lines.len() && lines[at].starts_with("base") && random.bool();
            lines.splice(at..at + usize::from(replaces), [format!("{writer}{number}\n")]);
            file.change(edit_by(writer), &lines.concat());
        }
        let expected = lines.iter().map(|line| if line.starts_with("base") { "." } else { &line[..3] });
        assert_eq!(file.owners(), expected.collect::<Vec<_>>().join(" "), "round {round}");

        let base = text(&file.base);
        let followed = file.change(Maker { is_deliberate: true, ..command_of("bob") }, &base);
        let of_ann =
            |text: &str| text.lines().filter(|line| line.starts_with("ann")).map(String::from).collect::<Vec<_>>();
        assert_eq!(followed.without_lost.is_some(), !of_ann(&lines.concat()).is_empty());
        let Some(without) = followed.without_lost else { continue };
        let restored = merge_back(text(&without).as_bytes(), lines.concat().as_bytes(), base.as_bytes());
        let restored = String::from_utf8(restored.unwrap_or_else(|_| panic!("round {round}: {lines:?}"))).unwrap();
        assert_eq!(of_ann(&restored), of_ann(&lines.concat()), "round {round}");
        assert!(!restored.contains("bob"), "round {round}: {restored}");
        file.change(Maker::tool(agent("cy"), Means::Undo), &restored);
        assert_eq!(file.parties(), ["ann"], "round {round}: {lines:?}");
    }
}

#[test]
fn an_edit_followed_in_its_window_has_the_owners_that_the_whole_file_gives() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..30 {
        let mut lines: Vec<_> = (0..random.usize(1..300)).map(|number| format!("base{number}\n")).collect();
        let mut file = File::committed(&lines.concat());
        for number in 0..40 {
            let (writer, at) = (["ann", "bob"][random.usize(..2)], random.usize(..=lines.len()));
            let new = (0..random.usize(..3) * random.usize(..20)).map(|line| format!("{writer}{number}x{line}\n"));
            lines.splice(at..lines.len().min(at + random.usize(..30)), new);
            let after = state(lines.concat().trim_suffix(if round % 2 == 0 { "\n" } else { "" }));
            let passage = Passage::in_place(&file.base, &file.now, &after, &file.ownership);
            let whole = super::follow::follow_whole(&passage, &edit_by(writer)).ownership;
            assert_eq!(file.change(edit_by(writer), &text(&after)).ownership, whole, "round {round}, edit {number}");
        }
    }
}

impl File {
    /// What a commit of this agent's lines holds. The base becomes that.
    fn commit(&mut self, name: &str) -> Result<String, Tangle> {
        let fate = |owners: &crate::journal::Owners| match (owners.contains(&agent(name)), owners.len()) {
            (true, 1) => Fate::Taken,
            (true, _) => Fate::Disputed,
            (false, _) => Fate::Left,
        };
        let share = share(&self.base, &self.now, &self.ownership, fate)?;
        let base = state(share.content.to_str().unwrap());
        let passage = Passage {
            old_base: &self.base,
            committed: Some(&share),
            ..Passage::in_place(&base, &self.now, &self.now, &self.ownership)
        };
        self.ownership = follow(&passage, &command_of(name)).ownership;
        self.base = base;
        Ok(text(&self.base))
    }
}

#[test]
fn neighbouring_changes_are_committed_apart_in_either_order() {
    for (first, share, second) in [("ann", "A\nA2\nb\nc\n", "bob"), ("bob", "a\nB\n", "ann")] {
        let mut file = File::committed("a\nb\nc\n");
        file.change(edit_by("ann"), "A\nA2\nb\nc\n");
        file.change(edit_by("bob"), "A\nA2\nB\n");
        assert_eq!(file.commit(first).unwrap(), share);
        assert_eq!(file.parties(), [second]);
        assert_eq!(file.commit(second).unwrap(), "A\nA2\nB\n");
    }
}

#[test]
fn equal_lines_of_two_agents_keep_their_owners_through_a_commit() {
    let test = |name: &str| format!("#[test]\nfn {name}() {{\n    run();\n}}\n");
    let mut file = File::committed("top\n");
    file.change(edit_by("bob"), &format!("top\n{}", test("bob")));
    file.change(edit_by("ann"), &format!("top\n{}{}", test("bob"), test("ann")));
    assert_eq!(file.commit("ann").unwrap(), format!("top\n{}", test("ann")));
    assert_eq!(file.owners(), ". bob bob bob bob . . . .");
}

#[test]
fn a_removal_goes_with_whatever_stands_in_its_place() {
    let mut file = File::committed("limit = 1\nend\n");
    file.change(edit_by("bob"), "limit = 2\nend\nbob\n");
    file.change(edit_by("ann"), "something(else)\nend\nbob\n");
    file.change(Maker::tool(agent("ann"), Means::Undo), "limit = 2\nend\nbob\n");
    assert_eq!(file.parties(), ["bob"]);
    file.change(edit_by("ann"), "something(else)\nend\nbob\n");
    assert_eq!(file.commit("ann").unwrap(), "something(else)\nend\n");
}

#[test]
fn a_formatters_lines_go_with_the_statement_that_they_are_part_of() {
    let formatted = |call: &str| format!("import abc\nimport os\nimport zed\n{call}end\nbob\n");
    let broken_up = "call(\n    first,\n    second,\n)\n";
    for (edited, committed) in [
        (broken_up, "call(first, second)\n"),
        ("call(\n    first,\n    other,\n)\n", "call(\n    first,\n    other,\n)\n"),
        ("", ""),
    ] {
        let mut file = File::committed("import os\nimport abc\ncall(first, second)\nend\n");
        file.change(edit_by("ann"), "import os\nimport abc\nimport zed\ncall(first, second)\nend\n");
        file.change(edit_by("bob"), "import os\nimport abc\nimport zed\ncall(first, second)\nend\nbob\n");
        file.change(command_of("cy"), &formatted(broken_up));
        file.change(edit_by("ann"), &formatted(edited));
        assert_eq!(file.commit("ann").unwrap(), format!("import os\nimport abc\nimport zed\n{committed}end\n"));
    }
}

#[test]
fn lines_that_build_on_anothers_are_not_committed_alone() {
    let tangle = |base: &str, by_ann: &str, by_bob: &str| {
        let mut file = File::committed(base);
        file.change(edit_by("ann"), by_ann);
        file.change(edit_by("bob"), by_bob);
        file.commit("bob").err()
    };
    let second_line = Some(Tangle::Lines(std::iter::once(2..3).collect()));
    assert_eq!(tangle("top\n", "top\nlimit = first + 1\n", "top\nlimit = first + 2\n"), second_line);
    assert_eq!(tangle("end\n", "def new():\n    one\nend\n", "def new():\n    two\n    one\nend\n"), second_line);
    assert_eq!(tangle("def old():\n    one\n", "def old(x):\n    one\n", "def old(x):\n    two\n    one\n"), None);
    assert_eq!(tangle("end\n", "one\ntwo\nend\n", "one\nother\nend\n"), second_line);
    assert!(
        tangle("a();\n", "a();\nif x {\n    go();\n}\n", "a();\nif x {\n    go();\n} else {\n    wait();\n}\n")
            .is_some()
    );
    assert_eq!(tangle("one\ntwo\n", "one\n", ""), Some(Tangle::WholeFile));
}

#[test]
fn a_last_line_with_no_ending_is_not_joined_to_the_next() {
    let mut file = File::committed("last");
    file.change(edit_by("bob"), "last\nbob\n");
    file.change(edit_by("ann"), "last\nbob\nann\n");
    assert_eq!(file.commit("ann").unwrap(), "last\nann\n");
    assert_eq!(file.owners(), ". bob .");
}

#[test]
fn a_line_that_another_has_wrapped_or_moved_is_not_committed_in_its_old_surroundings() {
    let (first, second) = ("def first():\n    one\n    check\n", "def second():\n    two\n    three\n    four\n");
    for by_bob in
        [format!("def first():\n    with lock:\n        one\n        check\n{second}"), format!("{second}{first}")]
    {
        let mut file = File::committed(&format!("def first():\n    one\n{second}"));
        file.change(edit_by("ann"), &format!("{first}{second}"));
        file.change(edit_by("bob"), &by_bob);
        assert!(file.commit("ann").is_err(), "{by_bob}");
    }
}

#[test]
fn a_lists_last_item_ends_as_it_should_in_each_commit() {
    for [inner, last] in [[",", ""], ["", ";"]] {
        let list = |items: &[&str]| format!("open\n  {}{last}\nclose\n", items.join(&format!("{inner}\n  ")));
        for (first, second) in [("ann", "bob"), ("bob", "ann")] {
            let mut file = File::committed(&list(&["base"]));
            file.change(edit_by("ann"), &list(&["base", "ann"]));
            file.change(edit_by("bob"), &list(&["base", "ann", "bob"]));
            assert_eq!(file.commit(first).unwrap(), list(&["base", first]));
            assert_eq!(file.commit(second).unwrap(), list(&["base", "ann", "bob"]));
        }
    }
}

#[test]
fn a_statement_that_a_formatter_has_joined_keeps_its_closing_bracket() {
    let mut file = File::committed("call(\n    first,\n    third,\n);\nend\n");
    file.change(edit_by("ann"), "call(\n    first,\n);\nend\n");
    file.change(edit_by("bob"), "call(\n    first,\n);\nend\nbob\n");
    file.change(command_of("bob"), "call(first);\nend\nbob\n");
    assert_eq!(file.commit("ann").unwrap(), "call(\n    first,\n);\nend\n");
}

#[test]
fn functions_that_begin_and_end_alike_are_committed_whole() {
    let text = |names: &[String]| {
        let function = |name| format!("#[test]\nfn {name}() {{\n    {name}_step();\n    Ok(())\n}}\n\n");
        format!("use all;\n\n{}", String::from_iter(names.iter().map(function)))
    };
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let mut names = Vec::from_iter((0..4).map(|number| format!("base{number}")));
        let (mut file, mut by_ann) = (File::committed(&text(&names)), BTreeSet::from_iter(names.clone()));
        for step in 0..6 {
            let agent = ["ann", "bob"][step % 2];
            let at = random.usize(..names.len());
            if step > 1 && names[at].starts_with("base") && random.bool() {
                let name = names.remove(at);
                by_ann.retain(|kept| agent != "ann" || *kept != name);
            } else {
                names.insert(at + random.usize(..2), format!("{agent}{step}"));
                by_ann.extend((agent == "ann").then(|| format!("ann{step}")));
            }
            file.change(edit_by(agent), &text(&names));
        }
        file.change(edit_by("cy"), &format!("use more;\n{}", text(&names)));
        file.commit("cy").unwrap();
        let committed = file.commit("ann").unwrap().replacen("use more;\n", "", 1);
        let found = Vec::from_iter(
            committed.lines().filter_map(|line| Some(line.strip_prefix("fn ")?.strip_suffix("() {")?.into())),
        );
        assert_eq!((&committed, BTreeSet::from_iter(found.clone())), (&text(&found), by_ann), "{names:?}");
        assert_eq!(file.parties(), ["bob"]);
    }
}

#[test]
fn changes_to_neighbouring_lines_keep_their_order() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        // Each line stays, or is replaced or deleted by one of two agents.
        let fates = Vec::from_iter(
            (0..6).map(|_| (random.choice(["ann", "bob", "bob", "nobody"]).unwrap(), random.u8(..3) == 0)),
        );
        let text = |is_made: &dyn Fn(usize, &str) -> bool| {
            let line = |(number, &(agent, deletes)): (usize, &(&str, bool))| match agent != "nobody"
                && is_made(number, agent)
            {
                true if deletes => String::new(),
                true => format!("{agent}{number}\n"),
                false => format!("base{number}\n"),
            };
            String::from_iter(fates.iter().enumerate().map(line)) + "end\n"
        };
        let mut file = File::committed(&text(&|_, _| false));
        for (step, (agent, _)) in fates.iter().enumerate() {
            file.change(edit_by(agent), &text(&|number, _| number <= step));
        }
        // One agent's lines leave no trace of which of its removals they replace, so a deletion's place may be in doubt.
        let is_clear = |agent: &str| {
            let own = fates.iter().filter(|(owner, _)| *owner == agent);
            own.clone().all(|(_, deletes)| *deletes) || own.count() < 2
        };
        if is_clear("ann") || fates.iter().all(|(_, deletes)| !deletes) {
            assert_eq!(file.commit("ann").unwrap(), text(&|_, agent| agent == "ann"), "{fates:?}");
        }
    }
}

#[test]
fn two_renames_are_committed_apart_after_a_formatter_has_broken_up_their_bodies() {
    let text = |names: [&str; 2], gap: &str| {
        let body = |value: &str| {
            format!("    let {value} = read_{value}(data){gap}.a_method_with_a_long_name(){gap}.another_long_name();\n")
        };
        let function =
            |name: &str, body: String| format!("fn {name}(data: &Data) -> Result<()> {{\n{body}    Ok(())\n}}\n");
        function(names[0], body("one") + &body("two")) + "\n" + &function(names[1], body("three"))
    };
    let mut file = File::committed(&text(["first", "second"], ""));
    file.change(edit_by("ann"), &text(["first", "by_ann"], ""));
    file.change(edit_by("bob"), &text(["by_bob", "by_ann"], ""));
    file.change(command_of("bob"), &text(["by_bob", "by_ann"], "\n        "));
    assert_eq!(file.commit("bob").unwrap(), text(["by_bob", "second"], ""));
}
