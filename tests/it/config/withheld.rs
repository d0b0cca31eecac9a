//! Risky targets are found wherever they are written.

use serde_json::json;

use super::{info, printed, with_files};
use crate::support::Client;

#[track_caller]
fn assert_split(client: &mut Client, offered: &str, withheld: &str) {
    let (found, list) = (info(client), |names: &str| json!(names.split(' ').collect::<Vec<_>>()));
    assert_eq!((&found["availableCommands"], &found["withheldCommands"]), (&list(offered), &list(withheld)));
}

#[test]
fn included_makefiles_are_read_and_followed() {
    let makefile = "MK := mk\nTOP := $(shell git rev-parse --show-toplevel)\ninclude $(MK)/ship.mk Makefile\r\n\
                    -include local.mk $(wildcard extra/*.mk)\ninclude $(TOP)/common.mk\nall: docs ship\nlater: send\n";
    let sandbox = with_files(&[
        ("Makefile", makefile),
        ("mk/ship.mk", "include mk/deep.mk\nship:\n\t./deploy.sh\ndocs:\n\t@echo written\n"),
        ("mk/deep.mk", "deep:\n"),
        ("extra/a.mk", "one:\n"),
        ("common.mk", "send:\n\tgit push\n"),
    ]);
    let mut client = sandbox.client();
    assert_split(&mut client, "deep docs one", "all later send ship");

    sandbox.write("Makefile", makefile.replace(" Makefile\r", "").replace("git rev-parse --show-toplevel", "pwd"));
    assert_eq!(printed(&mut client, "app", "docs", &[]), "written");
    for (file, text, target) in [
        ("mk/deep.mk", "deep: ship\n", "deep"),
        ("local.mk", "docs: ship\n", "docs"),
        ("extra/b.mk", "one: ship\n", "one"),
    ] {
        // The server reloads anyway while a file's timestamps are too new to trust.
        std::thread::sleep(std::time::Duration::from_millis(50));
        client.err("shell_run", json!({"command": "none"}));
        sandbox.write(file, text);
        assert!(client.err("shell_run", json!({"command": target})).contains("left out"), "{file}");
    }
}

#[test]
fn makes_variables_and_patterns_hide_no_risk() {
    let makefile = "STEPS = docs \\\n ship\nGIT ?= git\nPROFILE = release\nLOOP = $(LOOP) $(LOOP)\n\
                    define upload\n\tgit push $(1)\nendef\n\
                    ship:\n\t$(call upload,main)\nall: $(STEPS)\ntidy:\n\t@$(GIT) clean -fdx\n\
                    send-%:\n\t./deploy.sh $*\nboth: send-api\ndocs:\n\tgen $(PROFILE) $(LOOP)\n";
    assert_split(&mut with_files(&[("Makefile", makefile)]).client(), "docs", "all both ship tidy");
}

#[test]
fn justs_imports_modules_and_aliases_are_read() {
    let justfile = "import 'ci/more.just'\nimport? 'gone.just'\nmod db\nalias s := ship\n\
                    all: ship\nshort:\n  just s\nfresh:\n  just db again\ndocs: lint\n";
    let sandbox = with_files(&[
        ("justfile", justfile),
        ("ci/more.just", "import \"last.just\"\nship:\n  git push\n"),
        ("ci/last.just", "lint:\n  x\n"),
        ("db/mod.just", "docs:\n  dropdb app\nagain: docs\nshow:\n  x\n"),
    ]);
    assert_split(&mut sandbox.client(), "db::show docs lint", "all db::again db::docs fresh ship short");
}

#[test]
fn what_destroys_data_or_work_is_withheld() {
    let makefile = "db-wipe:\ndestroy:\nclean:\n\t-git clean -fdx\ndown:\n\tdocker compose -f a.yml down -v\n\
                    infra:\n\tterraform apply\nundo:\n\tgit checkout -- .\npurge:\nresetDb:\n\
                    stop:\n\tdocker compose down; ls -v\nsweep:\n\tfind . -prune; git status && cargo clean\nplan:\n\tterraform plan\n";
    let withheld = "clean db-wipe destroy down infra purge resetDb undo";
    assert_split(&mut with_files(&[("Makefile", makefile)]).client(), "plan stop sweep", withheld);
}
