//! Which files are secret.

use super::*;
use crate::support::{assert_contains, succeed};

fn searched(client: &mut Client) -> Value {
    client.ok("fs_search", json!({"pattern": "plain", "output": "files"}))["files"].take()
}

#[test]
fn the_usual_homes_of_secrets_are_neither_read_nor_searched() {
    let variables = ["prod.env", ".envrc.local", ".dev.vars", ".dev.vars.staging", ".envrc", ".env~"];
    let others = ["terraform.tfvars", "a.auto.tfvars.json", ".aws/credentials", ".kube/config", "id_dsa", "a.key.old"];
    let open = [".environment", "config", "credentials", "example.env", "id_dsa.pub", "terraform.tfvars.example"];
    let sandbox = project(&[]);
    [variables, others, open].concat().iter().for_each(|path| sandbox.write(path, "A=plain\n"));
    let mut client = sandbox.client();
    for path in variables {
        assert_eq!(content(&mut client, path), "A=***\n", "{path}");
    }
    for path in others {
        client.err("fs_read", json!({"path": path}), "is a secret file");
    }
    assert_eq!(searched(&mut client), json!(open));
}

#[test]
fn the_target_of_a_secret_link_is_secret() {
    let sandbox = project(&[("settings/dev", "DB_PASS=plain-words\n"), ("other", "plain\n")]);
    std::os::unix::fs::symlink("settings/dev", sandbox.path(".env")).unwrap();
    let mut client = sandbox.client();
    let target = json!({"path": "settings/dev"});
    assert_eq!(content(&mut client, ".env"), "DB_PASS=***\n");
    client.err("fs_read", target.clone(), "is a secret file");
    client.err("fs_delete", target, "is a secret file");
    assert_eq!(searched(&mut client), json!(["other"]));
    assert_eq!(client.printed("cat settings/dev"), "DB_PASS=***");

    client.printed("ln -sf other .env");
    assert_eq!(searched(&mut client), json!(["settings/dev"]));
}

#[test]
fn an_env_file_shows_its_ordinary_values() {
    let env = "PORT=3000\nNODE_ENV=production\nDB_HOST=db.internal\nAPI_URL=https://me:pw@example.com\nADMIN=plain\n";
    let shown = "PORT=3000\nNODE_ENV=production\nDB_HOST=db.internal\nAPI_URL=***\nADMIN=***\n";
    assert_eq!(content(&mut project(&[(".env", env)]).client(), ".env"), shown);
}

#[test]
fn certificates_and_installed_packages_are_no_secrets() {
    let certificate = "# Issuer\n-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";
    let with_key = format!("{certificate}-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----\n");
    let sandbox = project(&[("ca.pem", certificate), ("both.pem", &with_key), ("node_modules/a/test.key", "key")]);
    succeed(sandbox.program("python3").args(["-m", "venv", ".venv"]));
    let mut client = sandbox.client();
    assert_contains(&client.printed("find .venv -name cacert.pem"), "cacert.pem");
    assert_eq!(content(&mut client, "ca.pem"), certificate);
    client.err("fs_read", json!({"path": "both.pem"}), "is a secret file");
    for path in [".venv", "node_modules"] {
        client.ok("fs_delete", json!({"path": path, "recursive": true}));
        assert!(!sandbox.path(path).exists());
    }
}

#[test]
fn types_slides_and_public_keys_are_no_secrets() {
    let public = "-----BEGIN PUBLIC KEY-----\nMIIB\n-----END PUBLIC KEY-----\n";
    let types = "interface Env {\n  API_KEY: string;\n}\n";
    let open = [(".env.d.ts", types), (".env.schema", "API_KEY=\n"), ("jwt.key", public), ("talk.key", "PK\x03\x04\0")];
    let sandbox = project(&[("a.txt", "one\n")]);
    sandbox.commit_all("Start");
    sandbox.write_all(&open);
    sandbox.write("master.key", "0123456789abcdef");
    let mut client = sandbox.client();
    assert_eq!(content(&mut client, ".env.d.ts"), types);
    let committed = client.ok("git_commit", json!({"message": "m", "paths": ["."]}));
    assert_eq!(committed["files"], json!(open.map(|(path, _)| path)));
}

#[test]
fn a_rule_of_ones_own_has_no_exceptions() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {"secrets": ["private/"]}}}));
    sandbox.write("private/ca.pem", "-----BEGIN CERTIFICATE-----\nMIIB\n");
    sandbox.client().err("fs_read", json!({"path": "private/ca.pem"}), "is a secret file");
}
