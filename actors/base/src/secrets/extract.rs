//! Finds the secret values in a variable, and in the text of a secret file.

use std::collections::BTreeSet;
use std::path::Path;

use jsonc_parser::ParseOptions;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::files::{is_config_name, is_public_block};
use super::judge::{self, Name};
use super::mask::Pattern;
use crate::variables::{EnvEntry, entries};

/// A line of a key or of a value that spans lines is masked by itself from this length on.
const TELLING_LINE_BYTES: usize = 16;
/// What stands between a name and its value, as shells, YAML, JSON, Node, Python and Ruby print them.
const JOINTS: [&str; 11] = ["=", "=\"", "='", ": ", ": \"", ": '", "\":\"", "\": \"", "': '", "\"=>\"", "\" => \""];

/// The secrets that were found so far.
#[derive(Default)]
pub struct Found {
    /// The texts to mask.
    pub patterns: BTreeSet<Pattern>,
    /// The values of ordinary settings. A password that is also the user's or the app's name is all over the output.
    ordinary: BTreeSet<String>,
}

impl Found {
    /// The texts to mask for the secrets in a file.
    pub fn in_file(path: &Path, text: &str) -> BTreeSet<Pattern> {
        let mut found = Self::default();
        if text.contains('\0') {
            return found.patterns;
        }
        let parse = || jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).ok();
        match text.trim_start().starts_with('{').then(parse).flatten() {
            Some(document) => found.add_json("", &document),
            None if is_config_name(path) => {}
            None if path.ends_with(".pgpass") => {
                text.lines()
                    .filter_map(|line| line.splitn(5, ':').nth(4))
                    .for_each(|word| found.add_after(":", word, "\n"));
            }
            None => found.add_lines(text),
        }
        found.patterns
    }

    /// A variable counts only where its name or shape says so, since many hold random ids.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if judge::is_secret(Name::of(name), value) {
            self.add_named(name, value);
        }
        self.add_logins(name, value);
    }

    /// A value that is secret wherever it stands.
    pub fn add_value(&mut self, value: &str) {
        let lines =
            value.lines().map(str::trim).filter(|line| line.len() >= TELLING_LINE_BYTES && !line.starts_with("-----"));
        // A quote or a backslash is escaped where the value stands in JSON.
        let quoted = Value::from(value).to_string();
        for form in lines.chain([value, &quoted[1..quoted.len() - 1]]) {
            if self.stands_out(form) {
                self.patterns.insert(Pattern::framed("", form, ""));
            }
        }
    }

    /// Whether a secret can be masked with no name beside it.
    fn stands_out(&self, value: &str) -> bool {
        judge::is_distinctive(value) && !self.ordinary.contains(value)
    }

    /// A secret that is too plain to mask by itself is still masked between `before` and `after`.
    fn add_after(&mut self, before: &str, value: &str, after: &str) {
        if self.stands_out(value) {
            self.add_value(value);
        } else if !value.is_empty() {
            self.patterns.insert(Pattern::framed(before, value, after));
        }
    }

    fn add_named(&mut self, name: &str, value: &str) {
        if self.stands_out(value) {
            self.add_value(value);
        } else {
            JOINTS.iter().for_each(|joint| self.add_after(&format!("{name}{joint}"), value, ""));
        }
    }

    fn add_json(&mut self, key: &str, value: &Value) {
        match value {
            Value::String(text) => self.add_variable(key, text),
            Value::Array(items) => items.iter().for_each(|item| self.add_json(key, item)),
            // Terraform keeps an output as `"name": {"value": …}`.
            Value::Object(fields) => {
                fields.iter().for_each(|(name, field)| self.add_json(if name == "value" { key } else { name }, field));
            }
            _ => {}
        }
    }

    fn add_lines(&mut self, text: &str) {
        let variables = entries(text);
        let ordinary = variables.iter().filter(|entry| is_ordinary(entry.key, &entry.value));
        self.ordinary.extend(ordinary.map(|entry| entry.value.clone()));
        // Each value is taken twice: as a program prints it, without quotes and escapes, and as the file spells it.
        for EnvEntry { key, value, .. } in &variables {
            self.add_setting(key, None, value);
        }
        let mut is_public = false;
        for line in text.split(['\n', '\r']).map(str::trim) {
            if let Some(label) = line.strip_prefix("-----") {
                is_public = label.starts_with("BEGIN ") && is_public_block(label);
            } else if let Some((name, before, value)) = setting(line) {
                // As in `# Make a secret: openssl rand -hex 32`.
                let is_prose = line.starts_with('#') && !before.contains('=');
                if !is_prose || judge::is_unmistakable(value) {
                    self.add_setting(name, Some(before), value);
                }
            } else if !is_public {
                self.add_free_line(line);
            }
        }
    }

    /// `before` is the line up to the value.
    fn add_setting(&mut self, name: &str, before: Option<&str>, value: &str) {
        if judge::is_secret(Name::in_secret_file(name), value) {
            self.add_named(name, value);
            before.inspect(|before| self.add_after(before, value, ""));
        }
        self.add_logins(name, value);
        // Whoever has the address of a web hook can use it.
        if name.to_ascii_lowercase().contains("hook") || value.contains("hook") {
            let parts = value.split_once("://").into_iter().flat_map(|(_, address)| address.split(['/', '?']).skip(1));
            parts.filter(|part| judge::looks_random(part)).for_each(|part| self.add_value(part));
        }
    }

    /// A line of a key, of `.git-credentials` or of `.netrc`.
    fn add_free_line(&mut self, line: &str) {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            [word] if word.contains("://") => self.add_logins("", word),
            [word] if (judge::looks_random(word) && !judge::is_cloud_id(word)) || is_line_of_key(word) => {
                self.add_value(word)
            }
            _ if line.starts_with('#') => {}
            _ => words
                .array_windows()
                .filter(|[label, _]| *label == "password")
                .for_each(|[_, password]| self.add_after("password ", password, "")),
        }
    }

    /// The passwords and tokens inside a URL, a connection string or a header.
    pub fn add_logins(&mut self, name: &str, text: &str) {
        let is_bare_dsn =
            text.contains("@tcp(") || (name.to_ascii_uppercase().contains("DSN") && !text.contains("://"));
        for address in text.split("://").skip(usize::from(!is_bare_dsn)) {
            let address = address.split_whitespace().next().unwrap_or_default();
            // No URL parser will do: a password with a raw `@` or `#` is wrong there, and still a secret.
            address.match_indices('@').take(8).for_each(|(at, _)| self.add_login(&address[..at]));
        }
        let parts: Vec<_> = text.split(['?', '&', ';', ' ']).collect();
        for (key, value) in parts.iter().filter_map(|parameter| parameter.split_once('=')) {
            if judge::is_secret(Name::of(key), value) {
                self.add_password(&format!("{key}="), value, "");
            }
        }
        for [scheme, token] in parts.array_windows() {
            if scheme.ends_with("Bearer") && judge::looks_random(token) {
                self.add_value(token);
            }
        }
    }

    /// `login` is what stands before an `@` in an address. It may turn out to be part of a path.
    fn add_login(&mut self, login: &str) {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if user.contains('/') || is_port_and_more(password) {
            return;
        }
        // In `token@` and `token:x-oauth-basic@`, the user is the secret.
        let token_bytes = if password.is_empty() { TELLING_LINE_BYTES } else { 2 * TELLING_LINE_BYTES };
        if user.len() >= token_bytes && (judge::looks_random(user) || judge::is_secret(Name::Unclear, user)) {
            self.add_value(user);
        }
        self.add_password(":", password, "@");
    }

    fn add_password(&mut self, before: &str, password: &str, after: &str) {
        if !judge::is_reference(password) {
            self.add_after(before, password, after);
            self.add_value(&percent_decode_str(password).decode_utf8_lossy());
        }
    }
}

/// As in `http://localhost:4873/@scope`, which has no login.
fn is_port_and_more(text: &str) -> bool {
    text.split_once(['/', '?']).is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

/// Base64 is wrapped at 64 characters or more, and its `/` and `+` can cut a line into short runs.
fn is_line_of_key(word: &str) -> bool {
    word.len() >= 60 && !word.starts_with('#')
}

/// The name of a line's setting, the line up to its value, and the value: `a=b`, `a = "b"`, `a: b` or `# a=b`.
fn setting(line: &str) -> Option<(&str, &str, &str)> {
    let sign = [line.find('='), line.find(": ")].into_iter().flatten().min()?;
    let rest = line[sign + 1..].trim_start();
    let value = match rest.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        Some(quote) => rest[1..].rsplit_once(quote).map_or(&rest[1..], |(inside, _)| inside),
        None => rest.split(" #").next().unwrap_or(rest).trim_end(),
    };
    let start = line.substr_range(value)?.start;
    let name = line[..sign].split_whitespace().next_back()?;
    // The last line of base64 ends in `=` too, and a URL's query is no setting.
    (!value.trim_matches('=').is_empty() && !name.contains("://")).then(|| (name, &line[..start], value))
}

/// What may be shown of a `.env` file: its keys, and the values that are surely ordinary.
/// Comments go, since old values are kept in them.
pub fn keys_of_env(text: &str) -> String {
    let shown = |EnvEntry { key, value, .. }: EnvEntry| match value.trim_matches('=') {
        // The last line of unquoted base64 looks like a key with no value.
        "" if key.contains(char::is_lowercase) => None,
        "" => Some(format!("{key}=\n")),
        _ => Some(format!("{key}={}\n", if is_ordinary(key, &value) { &value } else { "***" })),
    };
    entries(text).into_iter().filter_map(shown).collect()
}

fn is_ordinary(key: &str, value: &str) -> bool {
    let is_simple = !judge::looks_random(value) && !value.contains(['\n', '@', '?', '=']);
    is_simple && Name::of(key) == Name::Ordinary && !judge::is_secret(Name::Ordinary, value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::Secrets;

    fn masked(name: &str, text: &str) -> String {
        Secrets::new(Found::in_file(Path::new(name), text)).mask(text).into_owned()
    }

    #[test]
    fn each_kind_of_file_loses_its_secrets_and_nothing_else() {
        for (name, text, shown) in [
            (
                ".env",
                "PORT=80\nDB_PASS=abc # old\n# API_KEY='k3y-of-old'\nA=b",
                "PORT=80\nDB_PASS=*** # old\n# API_KEY='***'\nA=b",
            ),
            (".env", "STRIPE=aB3dE5fG7hJ9kL1\nAPP_ID=aB3dE5fG7hJ9kL2", "STRIPE=***\nAPP_ID=aB3dE5fG7hJ9kL2"),
            (
                ".env",
                "A=redis://:pw@cache:6379\nB=http://npm:4873/@a/b",
                "A=redis://:***@cache:6379\nB=http://npm:4873/@a/b",
            ),
            (".env", "DSN=app:pw@tcp(db)/x\nC=Server=db;Pwd=abc;", "DSN=app:***@tcp(db)/x\nC=Server=db;Pwd=***;"),
            (".env", "SENTRY=https://0123456789abcdef@o1.example.com/2", "SENTRY=https://***@o1.example.com/2"),
            (
                ".env",
                "HOOK_URL=https://chat.example.com/T1/aB3dE5fG7hJ9kL1",
                "HOOK_URL=https://chat.example.com/T1/***",
            ),
            (
                ".npmrc",
                "//a.example.com/:_authToken=abc\n_auth=${AUTH}",
                "//a.example.com/:_authToken=***\n_auth=${AUTH}",
            ),
            (
                "a.tfvars",
                "region = \"eu-west-1\"\ndb_password = \"plain\"",
                "region = \"eu-west-1\"\ndb_password = \"***\"",
            ),
            ("credentials", "[default]\naws_secret_access_key = w/J+alr9", "[default]\naws_secret_access_key = ***"),
            ("config", "users:\n  token: abcdefghijklm\n  name: me", "users:\n  token: ***\n  name: me"),
            (
                "a.tfstate",
                r#"{"id":"i-0a1b2c3d4e5f6a7","token":{"value":"t0ps3cret"}}"#,
                r#"{"id":"i-0a1b2c3d4e5f6a7","token":{"value":"***"}}"#,
            ),
            (
                "a.tfstate",
                r#"{"key": "Environment", "password": "plain"}"#,
                r#"{"key": "Environment", "password": "***"}"#,
            ),
            (".env", "HEADERS=Authorization: Bearer aB3dE5fG7hJ9kL1", "HEADERS=***"),
            (".env", "JAVA_OPTS=-Ddb.password=plain", "JAVA_OPTS=-Ddb.password=***"),
            (".netrc", "machine a login me password abc", "machine a login me password ***"),
            (".pgpass", "db:5432:*:app:plain\n", "db:5432:*:app:***\n"),
            (".git-credentials", "https://me:s3cret@example.com", "https://me:***@example.com"),
            (
                "a.key",
                "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq9w0BAQ==\n-----END",
                "-----BEGIN PRIVATE KEY-----\n***\n-----END",
            ),
            (
                "a.pem",
                "-----BEGIN CERTIFICATE-----\nMIIEvQIBADANBgkq9w0B\n",
                "-----BEGIN CERTIFICATE-----\nMIIEvQIBADANBgkq9w0B\n",
            ),
        ] {
            assert_eq!(masked(name, text), shown);
        }
    }

    #[test]
    fn any_text_can_be_searched_for_secrets() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces =
            ["KEY", "=", ": ", "\"", "'", "://", "@", ":", "#", " ", "\n", "é", "\u{a0}", "{", "aB3dE5fG7hJ9", "%ff"];
        for _ in 0..3000 {
            let text: String = (0..random.usize(..16)).map(|_| random.choice(pieces).unwrap()).collect();
            let planted = format!("A_TOKEN=pl4nted-value\n{text}");
            assert!(!masked(".env", &planted).contains("pl4nted"), "{text:?}");
            assert!(!keys_of_env(&planted).contains("pl4nted"), "{text:?}");
        }
    }
}
