//! Lines that would write what another agent has leased.

use serde_json::json;

use super::Team;

#[test]
fn a_visible_write_under_a_lease_is_refused() {
    let mut team = Team::clean(json!({}));
    team.ann.ok("workspace_lease", json!({"paths": ["src/*.txt", "planned/"]}));
    team.sandbox.write("../copy/src/ann.txt", "");
    for (line, file) in [
        ("echo x > src/ann.txt", "src/ann.txt"),
        ("cd src; echo x | tee -a new.txt", "src/new.txt"),
        ("sed -i s/a/b/ */ann.*", "src/ann.txt"),
        ("cp bob.txt src", "src/bob.txt"),
        ("cp -r ../copy/. .", "src/ann.txt"),
        ("mv docs planned", "planned"),
        ("git mv src old", "src/ann.txt"),
        ("rm -rf ./src/", "src/still.txt"),
        ("git checkout other", "src/still.txt"),
        ("git reset --hard other", "src/still.txt"),
        ("git restore -s other .", "src/still.txt"),
    ] {
        let refusal = team.is_refused(line, "under a lease of agent `ann`");
        assert!(refusal.contains(&format!("`{file}`")) && refusal.contains("workspace_message"), "{line}: {refusal}");
    }
    assert_eq!(team.status(), "## main\n");

    team.runs("cat src/ann.txt > copy.txt; cp src/ann.txt docs; touch src/x.md; sed -i s/b/c/ *.txt; rm -r docs");
    team.runs("git stash -u && git checkout -b mine");
    assert_eq!(team.ann.ok("shell_raw", json!({"command": "echo x > src/own.txt"}))["exitCode"], 0);
    team.let_an_hour_pass();
    team.asks_once("echo x > src/ann.txt", "which is idle");
}
