//! Worktrees share what their indexes have in common, and one inside the checkout is no part of it.

use std::fs;

use serde_json::json;

use super::{all_files, enlarge, files_with, saved, wait_for_index};
use crate::support::watcher::{assert_unwatched, defeat_watcher, logged_client};
use crate::support::{Client, Sandbox, eventually};

fn indexed_repository() -> Sandbox {
    let sandbox = Sandbox::with_files(&[("a.txt", "needle"), ("b.txt", "hay")]);
    enlarge(&sandbox);
    sandbox.commit_all("Start");
    sandbox
}

fn indexed_agent(sandbox: &Sandbox, name: &str) -> Client {
    let mut agent = sandbox.agent(name);
    wait_for_index(&mut agent);
    agent
}

/// Gives a fifth of the files other content.
fn diverge(sandbox: &Sandbox, word: &str) {
    (0..180)
        .for_each(|number| sandbox.write(format!("bulk/{}/{number}.txt", number % 7), format!("{word}_{number}\n")));
}

#[cfg(target_os = "linux")]
#[test]
fn new_worktree_is_searched_through_the_checkouts_index() {
    use super::work::Openings;

    let main = indexed_repository();
    let mut first = indexed_agent(&main, "ann");
    let (shards, side) = (saved(&main, "shard"), main.add_worktree("../side", &[]));
    let mut agent = indexed_agent(&side, "bob");
    // Git reads new files too, for the recorder's first look.
    agent.ok("workspace_changes", json!({}));
    let ruled_out = Openings::of(&side.path("b.txt"));
    assert_eq!(files_with(&mut agent, "needle"), ["a.txt"]);
    assert_eq!((ruled_out.take(), saved(&main, "shard")), (0, shards));

    // The next server need not compare the files again.
    let noted =
        || Vec::from_iter(saved(&main, "usage").iter().map(|file| file.metadata().unwrap().modified().unwrap()));
    let (before, mut private) = (noted(), side.client());
    wait_for_index(&mut private);
    assert_eq!((files_with(&mut private, "needle"), noted()), (vec!["a.txt".to_owned()], before));
    side.write("b.txt", "needle");
    assert_eq!(files_with(&mut agent, "needle"), ["a.txt", "b.txt"]);
    assert_eq!(files_with(&mut first, "needle"), ["a.txt"]);
}

#[test]
fn what_worktrees_have_changed_alike_is_stored_once_and_freed_with_the_last() {
    let main = indexed_repository();
    let _ann = indexed_agent(&main, "ann");
    let base = saved(&main, "shard");
    let worktrees = ["../one", "../two"].map(|path| main.add_worktree(path, &[]));
    let usage_before = saved(&main, "usage");
    for (worktree, start) in worktrees.iter().zip([|at: &Sandbox| at.agent("bob"), Sandbox::client]) {
        diverge(worktree, "changed");
        let mut agent = start(worktree);
        wait_for_index(&mut agent);
        assert_eq!(files_with(&mut agent, "changed_179"), ["bulk/4/179.txt"]);
        eventually("the difference is saved", || saved(&main, "shard").len() == 2);
    }
    let both = saved(&main, "shard");
    assert!(both.contains(&base[0]) && saved(&main, "usage").len() == 3);

    main.git(&["worktree", "remove", "--force", "../one"]);
    eventually("its server frees its part", || saved(&main, "usage").len() == 2);
    assert_eq!(saved(&main, "shard"), both);
    main.git(&["worktree", "remove", "--force", "../two"]);
    eventually("the next server frees what none was there for", || {
        all_files(&mut main.client());
        saved(&main, "shard") == base
    });
    eventually("only the checkout is left", || saved(&main, "usage") == usage_before);
}

#[test]
fn worktree_inside_the_checkout_is_left_out_for_as_long_as_it_is_one() {
    for is_watched in [true, false] {
        let main = Sandbox::with_files(&[("a.txt", "needle"), ("vendor/lib/b.txt", "needle")]);
        main.git(&["init", "-q", "vendor/lib"]);
        main.git(&["init", "-q"]);
        main.git(&["add", "a.txt"]);
        main.git(&["commit", "-qm", "Start"]);
        if !is_watched {
            defeat_watcher(&main);
        }
        let mut client = logged_client(&main, &[]);
        let own = ["a.txt", "vendor/lib/b.txt"];
        assert_eq!(files_with(&mut client, "needle"), own);
        let inner = main.add_worktree("inner", &[]);
        inner.write("new.txt", "needle");
        assert_eq!(files_with(&mut client, "needle"), own);
        assert_eq!(all_files(&mut client), own);
        assert!(!client.call("fs_list", json!({})).ok().contains("inner"));
        assert!(!client.call("fs_tree", json!({})).ok().contains("inner"));
        assert_eq!(files_with(&mut inner.client(), "needle"), ["a.txt", "new.txt"]);

        fs::remove_file(inner.path(".git")).unwrap();
        assert_eq!(files_with(&mut client, "needle"), ["a.txt", "inner/a.txt", "inner/new.txt", "vendor/lib/b.txt"]);
        if !is_watched {
            assert_unwatched(&main);
        }
    }
}

#[test]
fn worktree_inside_the_checkout_is_none_of_its_changes() {
    let main = Sandbox::with_files(&[("a.txt", "one")]);
    main.commit_all("Start");
    let mut agent = main.agent("ann");
    let cursor = agent.ok("workspace_changes", json!({}))["cursor"].take();
    let inner = main.add_worktree("trees/inner", &[]);
    inner.write_all(&[("a.txt", "two"), ("deep/c.txt", "new")]);
    agent.ok("workspace_changes", json!({}));
    // Git removes a worktree's files in any order.
    fs::remove_file(inner.path(".git")).unwrap();
    agent.ok("workspace_changes", json!({}));
    fs::remove_dir_all(&inner.root).unwrap();
    main.write("b.txt", "new");
    let changes = agent.ok("workspace_changes", json!({"since": cursor}))["changes"].take();
    assert_eq!(changes, json!([{"path": "b.txt", "kind": "created", "agent": null}]));
}

#[test]
fn worktree_stays_watched_when_a_folder_above_it_is_moved_and_put_back() {
    let main = Sandbox::with_files(&[("a.txt", "hay")]);
    main.commit_all("Start");
    let inner = main.add_worktree("trees/all/inner", &[]);
    let [mut outside, mut inside] = [main.agent("ann"), inner.agent("bob")];
    assert_eq!([all_files(&mut outside), all_files(&mut inside)], [["a.txt"]; 2]);
    fs::rename(main.path("trees"), main.path("aside")).unwrap();
    fs::rename(main.path("aside"), main.path("trees")).unwrap();
    assert_eq!(all_files(&mut outside), ["a.txt"]);
    inner.write("b.txt", "needle");
    assert_eq!(files_with(&mut inside, "needle"), ["b.txt"]);
}

#[cfg(target_os = "linux")]
#[test]
fn worktrees_share_one_watcher_and_give_their_watches_back() {
    let main = Sandbox::with_files(&[("src/a.txt", "hay")]);
    main.commit_all("Start");
    let mut ann = main.agent("ann");
    ann.ok("git_status", json!({}));
    // The number of watches of each inotify instance.
    let watches = || {
        let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", main.status()["pid"])).unwrap();
        let texts = descriptors.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok());
        Vec::from_iter(texts.map(|text| text.matches("inotify wd").count()).filter(|count| *count > 0))
    };
    let worktrees = ["../one", "../two", "../three", "../four"].map(|path| main.add_worktree(path, &[]));
    for worktree in &worktrees {
        assert_eq!(all_files(&mut worktree.agent("bob")), ["src/a.txt"]);
    }
    // The other one is for the settings.
    assert!(watches().len() <= 2, "{:?}", watches());
    // Moved away, their folders would keep their watches.
    worktrees.iter().for_each(|worktree| fs::rename(&worktree.root, worktree.root.with_extension("old")).unwrap());
    // The checkout has two folders, its git folder and the barrier's file, and the settings have one folder.
    eventually("only the checkout is watched", || watches().iter().sum::<usize>() == 5);
}
