//! Secret values, wherever they turn up.

use super::*;
use crate::support::{assert_contains, eventually};

#[test]
fn a_test_that_prints_its_environment_and_files_shows_only_ordinary_values() {
    let prod =
        "DB_PASS=hunter2\nSMTP_PASS=plain\nMAIL_DSN=smtp://app:m41l-w0rd@mail.internal\nPORT=8080\nMODE=production\n";
    let sandbox = project(&[
        (".gitignore", "ops/\n"),
        (".env.prod", prod),
        ("ops/deep/.aws/credentials", "[default]\naws_secret_access_key = wJalr/K7MDENG+bPx\nregion = eu-west-1\n"),
        ("ops/terraform.tfvars", "db_password = \"correct horse\"\nhost = \"db1.internal\"\n"),
    ]);
    let variables = [
        ("T_GITHUB_TOKEN", "opaque-without-a-shape"),
        ("T_BOT", TOKEN),
        ("T_CACHE", "redis://default:r3dis-w0rd@cache.internal:6379"),
        ("T_COMMIT", "2a72251f00d1c0ffee2a72251f00d1c0ffee2a72"),
        ("T_MAX_TOKENS", "128000"),
    ];
    let mut client = Client::start(sandbox.command(&["run", "--workspace"]).envs(variables));
    for (line, shown) in [
        (
            "env | grep ^T_ | sort",
            "T_BOT=***\nT_CACHE=redis://default:***@cache.internal:6379\nT_COMMIT=2a72251f00d1c0ffee2a72251f00d1c0ffee2a72\n\
             T_GITHUB_TOKEN=***\nT_MAX_TOKENS=128000",
        ),
        (
            "cat .env.prod",
            "DB_PASS=***\nSMTP_PASS=***\nMAIL_DSN=smtp://app:***@mail.internal\nPORT=8080\nMODE=production",
        ),
        ("cat ops/deep/.aws/credentials", "[default]\naws_secret_access_key = ***\nregion = eu-west-1"),
        ("cat ops/terraform.tfvars", "db_password = \"***\"\nhost = \"db1.internal\""),
        (". ./.env.prod; echo login $DB_PASS on $PORT is plain", "login *** on 8080 is plain"),
        ("mkdir -p ops/new; echo A_SECRET=only-just-made > ops/new/a.env; cat ops/new/a.env", "A_SECRET=***"),
    ] {
        assert_eq!(client.printed(line), shown, "{line}");
    }
}

#[test]
fn a_members_command_masks_its_siblings_secrets() {
    let script = r#"{"scripts": {"test": "cat ../api/.env"}}"#;
    let sandbox = Sandbox::new();
    sandbox.write("web/package.json", script);
    sandbox.write("api/package.json", "{}");
    sandbox.write("api/.env", "API_KEY=sibling-value\n");
    let run = sandbox.agent("ann").ok("shell_run", json!({"command": "test", "project": "web"}));
    assert_contains(run["stdout"].as_str().unwrap(), "API_KEY=***");
}

#[test]
fn a_copy_of_a_secret_is_masked_in_every_reply_and_outlasts_a_rewrite() {
    let sandbox = project(&[(".gitignore", ".env\n"), (".env", &format!("API_KEY={TOKEN}\n")), ("app.py", "a = 1\n")]);
    sandbox.commit_all("Start");
    let source = format!("a = 1\nkey = \"{TOKEN}\"\n");
    sandbox.write("app.py", &source);
    let mut client = sandbox.client();
    for (tool, arguments) in [
        ("fs_read", json!({"path": "app.py"})),
        ("fs_search", json!({"pattern": "key"})),
        ("git_diff", json!({})),
        ("fs_edit", editing("app.py", "key = \"g", "")),
        ("fs_edit", editing("app.py", "a = 1", "a = 2")),
    ] {
        let reply = all_of(&mut client, tool, arguments);
        assert!(reply.contains("***") && !reply.contains("ghp_"), "{tool}: {reply}");
    }

    let shown = content(&mut client, "app.py");
    client.ok("fs_write", json!({"path": "app.py", "content": shown.replace("a = 2\n", "a = 3\nif a:\n  ")}));
    assert_eq!(sandbox.read("app.py"), source.replace("a = 1\n", "a = 3\nif a:\n  "));
    client.err("fs_edit", editing("app.py", "key", "token"), "line 3 holds a secret");
    client.err("git_commit", json!({"message": "Key", "paths": ["app.py"]}), "holds a secret");
    client.ok("fs_edit", editing("app.py", "\"***\"", "os.environ['API_KEY']"));
    client.ok("git_commit", json!({"message": "Key", "paths": ["app.py"]}));
}

#[test]
fn values_that_are_committed_or_like_other_text_stay_in_source_files() {
    let source = "user = login('test1234', 'postgres', 'shared-k3y-0123456789')\n";
    let env = "ADMIN_PASSWORD=test1234\nDB_PASS=postgres\nAPP_KEY=shared-k3y-0123456789\n";
    let sandbox = project(&[(".env.example", "APP_KEY=shared-k3y-0123456789\n"), ("app.py", source)]);
    sandbox.commit_all("Start");
    sandbox.write(".env", env);
    assert_eq!(content(&mut sandbox.client(), "app.py"), source);
}

#[test]
fn query_results_and_logs_are_masked() {
    let tools = json!({"shell": {"allowRaw": true}, "db": {"url": "sqlite:app.db"}, "plugins": {}});
    let sandbox = Sandbox::with_config(json!({"tools": tools}));
    sandbox.write(".env", format!("API_KEY={TOKEN}\n"));
    sandbox.write(
        "plugins/noisy.mjs",
        format!("console.error('noise {TOKEN}'); export const plugin = {{name: 'noisy', tools: []}}"),
    );
    let database = rusqlite::Connection::open(sandbox.path("app.db")).unwrap();
    database.execute_batch(&format!("CREATE TABLE keys AS SELECT 1 AS id, '{TOKEN}' AS key")).unwrap();
    let mut agent = sandbox.agent("ann");
    agent.tools();
    assert_eq!(agent.ok("db_query", json!({"sql": "SELECT * FROM keys"}))["rows"], json!([{"id": "1", "key": "***"}]));
    agent.printed(&format!("true {TOKEN}"));

    let log = std::path::PathBuf::from(sandbox.status()["log"].as_str().unwrap());
    eventually("the plugin's line is logged", || std::fs::read_to_string(&log).unwrap().contains("noise"));
    assert_contains(&std::fs::read_to_string(&log).unwrap(), "noise ***");
    assert_contains(&std::fs::read_to_string(log.with_file_name("audit.log")).unwrap(), "true ***");
}

#[test]
fn settings_beside_secrets_are_not_garbled() {
    let env = "# Get your API key: https://platform.example.com/api-keys\n# Make a secret: openssl rand -hex 32\n\
        AUTH0_AUDIENCE=https://api.example.com/v2\nPASSWORD_HASHER=argon2id\nSQL_USER=hello_django\n\
        NEXT_PUBLIC_PLAN=price_1aB3dE5fG7hJ9kL\nREPORTS=postgresql://reporting_readonly_user@localhost/db\n";
    let state = r#"{"key": "prod/network/terraform.tfstate", "index_key": "us-east-1a"}"#;
    let source = "login('admin123', 'prod/network/terraform.tfstate')\n";
    let passwords = "SQL_PASSWORD=hello_django\nADMIN_PASSWORD=admin123\n";
    let sandbox = project(&[(".env", &format!("{env}{passwords}")), ("a.tfstate", state), ("test.py", source)]);
    let mut client = sandbox.client();
    let shown = format!("{env}SQL_PASSWORD=***\nADMIN_PASSWORD=***\n{state}");
    assert_eq!(client.printed("cat .env a.tfstate"), shown);
    assert_eq!(content(&mut client, "test.py"), source);
}

#[test]
fn a_secret_is_masked_as_programs_print_it() {
    let odd = r#"a1b2"c3d4\e5f6"#;
    let sandbox = project(&[(".env", &format!("DB_PASS=sesame\nODD_KEY='{odd}'\n")), ("copy.txt", odd)]);
    let mut command = sandbox.command(&["run"]);
    let mut client = Client::start(command.env("T_HEADERS", "Authorization=Bearer aB3dE5fG7hJ9kL1"));
    let script = "import json, os; \
        e = {k: os.environ[k] for k in ['DB_PASS', 'ODD_KEY']}; print(json.dumps(e), {'DB_PASS': e['DB_PASS']})";
    assert_eq!(
        client.printed(&format!("set -a; . ./.env; python3 -c \"{script}\"; echo $T_HEADERS")),
        "{\"DB_PASS\": \"***\", \"ODD_KEY\": \"***\"} {'DB_PASS': '***'}\nAuthorization=Bearer ***"
    );
    assert_eq!(content(&mut client, "copy.txt"), "***");
}

#[test]
fn a_memory_entry_keeps_a_secret_that_was_shown_masked() {
    let sandbox = Sandbox::with_config(json!({"tools": {"memory": {}, "shell": {"allowRaw": true}}}));
    sandbox.write(".env", format!("API_KEY={TOKEN}\n"));
    let mut client = sandbox.client();
    let entry = json!({"section": "plan", "title": "Keys", "content": format!("one\nkey: {TOKEN}\n")});
    let id = client.ok("entry-create", entry)["id"].take();
    let updated = client.ok("entry-update", json!({"id": id, "content": "two\nkey: ***\n"}));
    assert_eq!(updated["entry"]["content"], "two\nkey: ***\n");
    client.err("entry-update", json!({"id": id, "content": "token: ***\n"}), "holds a secret, which would be lost");
    client.printed(": > .env");
    assert_eq!(client.ok("entry-get", json!({}))["entries"][0]["content"], format!("two\nkey: {TOKEN}\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_very_long_secret_takes_little_memory() {
    let mut random = fastrand::Rng::with_seed(1);
    let key: String = std::iter::repeat_with(|| random.alphanumeric()).take(400_000).collect();
    let sandbox = project(&[("a.key", &key)]);
    let mut agent = sandbox.agent("ann");
    assert_eq!(agent.printed("cat a.key"), "***");
    let status = std::fs::read_to_string(format!("/proc/{}/status", sandbox.status()["pid"])).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
    assert!(peak.parse::<usize>().unwrap() < 300_000, "{peak} kB");
}

/// `status` and `approve` ask the server what the dashboard asks it.
#[test]
fn what_a_person_is_shown_is_masked() {
    let auth = json!({"mode": "interactive", "gate": ["files"]});
    let sandbox = Sandbox::with_config(json!({"auth": auth, "tools": {"fs": {}, "shell": {"allowRaw": true}}}));
    sandbox.write(".env", format!("API_KEY={TOKEN}\n"));
    let mut agent = sandbox.agent("ann");
    agent.ok("shell_bg_start", json!({"command": format!("sleep 600 # {TOKEN}")}));
    agent.send("fs_write", json!({"path": "app.py", "content": format!("key = '{TOKEN}'\n")}));
    eventually("the preview is listed", || sandbox.succeed(&["approve"]).contains("+key = '***'"));
    assert_contains(&sandbox.succeed(&["status"]), "sleep 600 # ***");
}

#[test]
fn a_secret_that_a_command_makes_is_masked_wherever_it_lies_after_the_checkout_has_been_quiet() {
    let files = [(".gitignore", ".env\nignored/\n"), ("ignored/deep/file", ""), ("src/deep/file", "")];
    let sandbox = crate::owners::repository(&files);
    let mut ann = sandbox.agent("ann");
    for (number, folder) in ["src/deep", "ignored/deep", "ignored/new/er", "src/new"].into_iter().enumerate() {
        // Only after looks that find no change does the watcher vouch for its folders.
        crate::support::let_timestamps_age();
        (0..3).for_each(|_| drop(ann.printed("true")));
        let making = format!("mkdir -p {folder} && echo API_KEY=value-$((1234560 + {number})) | tee {folder}/.env");
        assert_eq!(ann.printed(&making).trim(), "API_KEY=***", "{folder}");
    }
}

#[test]
fn a_secret_stays_masked_once_its_file_has_a_plain_name() {
    let sandbox = crate::owners::repository(&[(".gitignore", ".env\n"), (".env", &format!("API_KEY={TOKEN}\n"))]);
    let mut ann = sandbox.agent("ann");
    ann.printed("mv .env env.bak");
    assert_eq!(content(&mut ann, "env.bak").trim(), "API_KEY=***");
}
