//! Risky targets are found wherever they are written.

use serde_json::json;

use super::{info, printed};
use crate::support::{Client, Sandbox, let_timestamps_age};

#[track_caller]
fn assert_split(client: &mut Client, offered: &str, withheld: &str) {
    let (found, list) = (info(client), |names: &str| json!(names.split(' ').collect::<Vec<_>>()));
    assert_eq!((&found["availableCommands"], &found["withheldCommands"]), (&list(offered), &list(withheld)));
}

#[test]
fn included_makefiles_are_read_and_followed() {
    let makefile = "MK := mk\nTOP := $(shell git rev-parse --show-toplevel)\ninclude $(MK)/ship.mk Makefile\r\n\
                    -include local.mk $(wildcard extra/*.mk)\ninclude $(TOP)/common.mk\nall: docs ship\nlater: send\n";
    let sandbox = Sandbox::with_files(&[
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
        let_timestamps_age();
        client.err("shell_run", json!({"command": "none"}), "There is no command `none`");
        sandbox.write(file, text);
        client.err("shell_run", json!({"command": target}), &format!("`{target}` is left out"));
    }
}

#[test]
fn makes_variables_and_patterns_hide_no_risk() {
    let makefile = "STEPS = docs \\\n ship\nGIT ?= git\nPROFILE = release\nLOOP = $(LOOP) $(LOOP)\n\
                    define upload\n\tgit push $(1)\nendef\n\
                    ship:\n\t$(call upload,main)\nall: $(STEPS)\ntidy:\n\t@$(GIT) clean -fdx\n\
                    send-%:\n\t./deploy.sh $*\nboth: send-api\ndocs:\n\tgen $(PROFILE) $(LOOP)\n";
    assert_split(&mut Sandbox::with_files(&[("Makefile", makefile)]).client(), "docs", "all both ship tidy");
}

#[test]
fn a_rule_of_many_targets_is_judged_for_each() {
    let makefile = "STEPS = docs\nSTEPS := $(STEPS) ship\nall: $(STEPS)\nlint deploy docs:\n\t./run $@\n\
                    ship send: deploy\nlater: send\nkernel: out/kernel.release\n\tcat out/kernel.release\n";
    assert_split(
        &mut Sandbox::with_files(&[("Makefile", makefile)]).client(),
        "docs kernel lint",
        "all deploy later send ship",
    );
}

#[test]
fn justs_imports_modules_and_aliases_are_read() {
    let justfile = "import 'ci/more.just'\nimport? 'gone.just'\nmod db\nalias s := ship\n\
                    all: ship\nshort:\n  just s\nfresh:\n  just db again\ndocs: lint\n";
    let sandbox = Sandbox::with_files(&[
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
    assert_split(&mut Sandbox::with_files(&[("Makefile", makefile)]).client(), "plan stop sweep", withheld);
}

#[test]
fn comments_messages_and_file_names_withhold_nothing() {
    let makefile = "help:\n\t@echo \"make deploy; git push\" >&2\n\
                    clean: ## Delete caches\n\tfind . -name '*.pyc' -delete\n\
                    test:\n\t@printf \"$(BOLD)testing$(RESET)\"\n\t@# it's after a reset\n\tuv run pytest tests/migrate\n\
                    build:\n\tCGO_ENABLED=0 $(GO) build ./cmd/migrate || echo no release\n\
                    native:\n\tcmake -DCMAKE_BUILD_TYPE=Release . && dotnet build -c Release && strip target/release/a\n\
                    dev:\n\treact-native start --reset-cache\n\
                    all: mypy ship\nship:\n\t./scripts/release.sh\n\
                    empty:\n\techo 'DROP TABLE a' | psql\nafter:\n\techo \"it's #1\" && ./deploy.sh\n\
                    inside:\n\techo $$(./deploy.sh)\neach:\n\tfind . -exec ./deploy.sh {} +\n\
                    later:\n\ttrue; \\\n\t# why \\\n\t./deploy.sh\nlive:\n\tvercel --prod\n";
    let (offered, withheld) = ("build clean dev help native test", "after all each empty inside later live ship");
    assert_split(&mut Sandbox::with_files(&[("Makefile", makefile)]).client(), offered, withheld);
}
