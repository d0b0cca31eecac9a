//! Whether a setting is secret, by its name and by the shape of its value.

const PASSWORD_WORDS: &str = "PASS PASSWD PASSWORD PASSPHRASE PASSCODE PW PWD PIN";
const SECRET_WORDS: &str = "AUTH AUTHORIZATION BEARER COOKIE CREDENTIAL CREDENTIALS CREDS PAT PEPPER SALT";
/// These count at the end of a word too, as in `PGPASSWORD` and `APIKEY`.
const SECRET_ENDINGS: &str = "KEY KEYS PASSWORD PASSWORDS SECRET SECRETS TOKEN TOKENS";
/// A name with one of these speaks of another kind of key.
const OPEN_WORDS: &str = "CONFIG FOREIGN PARTITION PUBLIC PUBLISHABLE SORT";
/// A name that ends in one of these is an ordinary setting, also one about a secret, such as `TOKEN_TTL`.
const ORDINARY_ENDINGS: &str = "ADDR ADDRESS ALGORITHM BUCKET DATABASE DB DEBUG DIR DOMAIN DRIVER EMAIL ENABLED \
    ENDPOINT ENV ENVIRONMENT EXPIRATION EXPIRY FILE FORMAT HOME HOST HOSTNAME HOSTS LANG LENGTH LEVEL LIMIT LOCALE \
    METHOD MODE MODEL NAME ORIGIN PATH PORT PREFIX PROVIDER REGION REGISTRY SCHEMA SIZE SOCK SOCKET STAGE TIMEOUT TTL \
    TYPE TZ URI URL USER USERNAME VERSION ZONE";
/// Values under these look random, and tell nothing.
const IDENTIFIER_ENDINGS: &str = "ARN COMMIT ID IDS REF REVISION SHA UUID";
/// How services begin their tokens, so that scanners can find them.
const TOKEN_STARTS: &str = "AGE-SECRET-KEY- AIza AKIA ASIA SG. dckr_pat_ dop_v1_ gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ \
    glpat- hf_ hvs. pypi-AgE rk_live_ rk_test_ shpat_ sk- sk_live_ sk_test_ whsec_ xapp- xoxb- xoxp- ya29.";
/// What people write where a real secret is to go, or where none is needed.
const STAND_INS: &str = "CHANGE CHANGEME DEV DEVELOPMENT DUMMY EXAMPLE FAKE INSECURE LOCAL PLACEHOLDER REPLACE SAMPLE \
    TEST TESTING TODO XXX YOUR";
const SWITCHES: &str = "true false yes no on off none null required optional";

const LONG_CHARS: usize = 12;
const TOKEN_CHARS: usize = 20;

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// `_authToken` and `AUTH_TOKEN_2` both give `AUTH` and `TOKEN`.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len() + 4);
    let mut follows_lower_case = false;
    for letter in text.chars() {
        if !letter.is_ascii_alphabetic() || (follows_lower_case && letter.is_ascii_uppercase()) {
            spaced.push(' ');
        }
        spaced.extend(letter.is_ascii_alphabetic().then(|| letter.to_ascii_uppercase()));
        follows_lower_case = letter.is_ascii_lowercase();
    }
    spaced.split_ascii_whitespace().map(String::from).collect()
}

/// What a setting's name says of its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    /// Any value is secret, a number too.
    Password,
    Secret,
    Ordinary,
    Identifier,
    Unclear,
}

impl Name {
    pub fn of(name: &str) -> Self {
        let words = words(name);
        let has = |list| words.iter().any(|word| is_among(word, list));
        let last = words.last().map_or("", String::as_str);
        let ends_in_secret = |word: &String| SECRET_ENDINGS.split_ascii_whitespace().any(|end| word.ends_with(end));
        let is_open = words.windows(2).any(|pair| is_among(&pair[0], OPEN_WORDS) && pair[1] == "KEY");
        if is_among(last, ORDINARY_ENDINGS) || name == "PWD" {
            Self::Ordinary
        } else if is_open {
            Self::Identifier
        } else if has(PASSWORD_WORDS) || last.ends_with("PASSWORD") {
            Self::Password
        } else if has(SECRET_WORDS) || words.iter().any(ends_in_secret) {
            Self::Secret
        } else if is_among(last, IDENTIFIER_ENDINGS) {
            Self::Identifier
        } else {
            Self::Unclear
        }
    }

    pub fn says_secret(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }
}

/// Whether the name or the shape says that all of `value` is a secret.
pub fn is_secret(name: Name, value: &str) -> bool {
    let is_count = name == Name::Secret && value.len() < LONG_CHARS && value.bytes().all(|byte| byte.is_ascii_digit());
    is_token(value) || (name.says_secret() && !is_count && !is_switch(value) && !is_reference(value) && !is_path(value))
}

fn is_token(value: &str) -> bool {
    let has_start = || TOKEN_STARTS.split_ascii_whitespace().any(|start| value.starts_with(start));
    let is_web_token = value.starts_with("eyJ") && value.contains(".eyJ");
    let is_npm_token = value.starts_with("npm_") && looks_random(value);
    let is_word = !value.contains(char::is_whitespace) && value.len() >= TOKEN_CHARS;
    (is_word && (has_start() || is_web_token || is_npm_token)) || value.contains("PRIVATE KEY-----")
}

/// Whether some part of it is a long run of letters and digits that is no word.
pub fn looks_random(value: &str) -> bool {
    value.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|run| {
        let has = |is_kind: fn(&u8) -> bool| run.bytes().any(|byte| is_kind(&byte));
        let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
        let mixes_case = has(u8::is_ascii_lowercase) && capitals * 4 > run.len();
        run.len() >= LONG_CHARS && ((has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || mixes_case)
    })
}

pub fn is_switch(value: &str) -> bool {
    value.len() < 2 || is_among(value, SWITCHES)
}

/// `${NPM_TOKEN}`, `$(pass show db)` and `<your token>` only say where the secret is.
pub fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_framed = |(start, end): &(&str, &str)| value.starts_with(start) && value.ends_with(end);
    value.strip_prefix('$').is_some_and(is_variable)
        || [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<", ">")].iter().any(is_framed)
}

pub fn is_path(value: &str) -> bool {
    value.starts_with("./")
        || value.starts_with("~/")
        || (value.starts_with('/') && (value.contains('.') || !looks_random(value)))
}

/// Whether it is made up for an example or a test, such as `change-me` or `test123`.
pub fn is_stand_in(value: &str) -> bool {
    let words = words(value);
    let is_only_password = matches!(&words[..], [word] if is_among(word, "PASSWORD SECRET"));
    !looks_random(value) && (is_only_password || words.iter().any(|word| is_among(word, STAND_INS)))
}

/// Whether a secret can be masked in output with no name beside it. Hiding each `postgres` would garble the output.
pub fn is_distinctive(value: &str) -> bool {
    let is_word = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    value.chars().count() >= LONG_CHARS || (value.len() >= 6 && !is_word)
}

/// Whether a secret is so unlike other text that it can be masked in source files and data too.
pub fn is_unmistakable(value: &str) -> bool {
    let has_both = value.contains(|sign: char| sign.is_ascii_digit()) && value.contains(char::is_alphabetic);
    let is_rare = value.len() >= TOKEN_CHARS || (value.len() >= 8 && has_both) || looks_random(value);
    is_rare && !value.contains(char::is_whitespace) && !is_stand_in(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_shapes_tell_secrets_from_settings() {
        let is_masked = |setting: &str| {
            let (name, value) = setting.split_once('=').unwrap();
            is_secret(Name::of(name), value)
        };
        for setting in [
            "GITHUB_TOKEN=abc",
            "DB_PASS=1234",
            "PGPASSWORD=postgres",
            "MYSQL_PWD=x1",
            "//registry.example.com/:_authToken=abc",
            "apiKey=abc",
            "SECRET_KEY_BASE=abc",
            "VAULT_SECRET_ID=abc",
            "NEXT_PUBLIC_API_TOKEN=abc",
            "AWS_SECRET_ACCESS_KEY=/JalrXUtnFEMI/K7MDENG/bPxRfiCYzzzKEY",
            "CI_BOT=ghp_0123456789abcdefghij",
        ] {
            assert!(is_masked(setting), "{setting}");
        }
        for setting in [
            "PORT=3000",
            "NODE_ENV=production",
            "DB_HOST=db1.internal.example.com",
            "PWD=/home/app",
            "MAX_TOKENS=128000",
            "TOKEN_TTL=15m",
            "TOKENIZERS_PARALLELISM=false",
            "KEYCLOAK_REALM=customers",
            "GIT_AUTHOR_DATE=2020-01-01",
            "GIT_CONFIG_KEY_0=safe.directory",
            "GITHUB_SHA=2a72251f00d1c0ffee2a72251f00d1c0ffee2a72",
            "SSH_AUTH_SOCK=/tmp/ssh-a1B2c3D4e5F6/agent.1",
            "GOOGLE_APPLICATION_CREDENTIALS=/run/keys/account.json",
            "USE_AUTH=true",
            "_authToken=${NPM_TOKEN}",
        ] {
            assert!(!is_masked(setting), "{setting}");
        }
    }
}
