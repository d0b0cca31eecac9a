//! Whether a setting is secret, by its name and by the shape of its value.

const PASSWORD_WORDS: &str = "PASS PASSWD PASSWORD PASSPHRASE PASSCODE PW PWD PIN";
const SECRET_WORDS: &str = "BEARER CREDENTIAL CREDENTIALS CREDS PAT PEPPER SALT";
/// These count at the end of a word too, as in `PGPASSWORD` and `APIKEY`.
const SECRET_ENDINGS: &str = "KEY KEYS PASSWORD PASSWORDS SECRET SECRETS TOKEN TOKENS";
/// As the last word these name a secret. Earlier they name only a topic, as in `AUTH_FLOW`.
const TOPICS: &str = "AUTH AUTHORIZATION COOKIE";
/// Before `KEY`, these say that everyone may know it.
const PUBLIC_KEYS: &str = "PUBLIC PUBLISHABLE";
/// Before `KEY`, these mostly mean a key that something is looked up by.
const LOOKUP_KEYS: &str = "CACHE CONFIG FOREIGN HASH INDEX OBJECT PARTITION RANGE ROUTING SORT";
/// A name that ends in one of these is an ordinary setting, also one about a secret, such as `TOKEN_TTL`.
const ORDINARY_ENDINGS: &str = "ADDR ADDRESS AGE ALGORITHM AUDIENCE BUCKET DATABASE DAYS DB DEBUG DIR DOMAIN DRIVER \
    EMAIL ENABLED ENDPOINT ENV ENVIRONMENT EXPIRATION EXPIRY FILE FORMAT HASHER HOME HOST HOSTNAME HOSTS HOURS ISSUER \
    LANG LENGTH LEVEL LIFETIME LIMIT LOCALE MAX METHOD MIN MINUTES MODE MODEL NAME ORIGIN PATH POLICY PORT PREFIX \
    PROVIDER REGION REGISTRY ROUNDS SCHEMA SCOPE SCOPES SECONDS SIZE SOCK SOCKET STAGE STRATEGY TIMEOUT TTL TYPE TZ \
    URI URL USER USERNAME VERSION ZONE";
/// Right after a secret's name, these say whose it is, as in `PASSWORD_DB`.
const OWNERS: &str = "DATABASE DB EMAIL STAGE USER";
/// A name that ends in one of these holds an id, which looks random but is no secret.
const IDENTIFIER_ENDINGS: &str = "ARN CHECKSUM COMMIT DIGEST ID IDS IMAGE REF REVISION SHA TAG UUID";
/// How services begin their tokens, so that scanners can find them.
const TOKEN_STARTS: &str = "AGE-SECRET-KEY- AIza AKIA dckr_pat_ dop_v1_ gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glpat- \
    hvs. pypi-AgE rk_live_ rk_test_ shpat_ sk_live_ sk_test_ whsec_ xapp- xoxb- xoxp- ya29.";
/// Ordinary names begin with these too, such as the branch `sk-12-fix-the-login`.
const SHORT_TOKEN_STARTS: &str = "ASIA SG. hf_ npm_ sk-";
/// What people write where a real secret is to go, or where none is needed.
const STAND_INS: &str = "CHANGE CHANGEME DEV DEVELOPMENT DUMMY EXAMPLE FAKE INSECURE LOCAL PLACEHOLDER REPLACE SAMPLE \
    TEST TESTING TODO XXX YOUR";
/// Alone or with digits, these are the passwords of tutorials and test fixtures.
const DEFAULT_PASSWORDS: &str = "ADMIN GUEST MINIO MINIOADMIN MYSQL PASS PASSWORD POSTGRES REDIS ROOT SECRET";
const SWITCHES: &str = "true false yes no on off none null required optional basic bearer";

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
    /// Any value is secret but a small number, a URL or a file's name.
    Secret,
    /// A value is secret if it looks random.
    Suspect,
    /// The value may be shown, unless it looks random.
    Ordinary,
    /// The value is no secret, however random it looks.
    Identifier,
    /// The name tells nothing.
    Unclear,
}

impl Name {
    pub fn of(name: &str) -> Self {
        let words = words(name);
        let has = |list| words.iter().any(|word| is_among(word, list));
        let last = words.last().map_or("", String::as_str);
        let ends_in_secret = |word: &String| SECRET_ENDINGS.split_ascii_whitespace().any(|end| word.ends_with(end));
        let is_key_of = |kinds| words.array_windows().any(|[kind, key]| is_among(kind, kinds) && key == "KEY");
        let ends_in_owner = matches!(&words[..], [.., secret, owner]
            if is_among(owner, OWNERS) && (is_among(secret, PASSWORD_WORDS) || ends_in_secret(secret)));
        if (is_among(last, ORDINARY_ENDINGS) && !ends_in_owner) || name == "PWD" {
            Self::Ordinary
        } else if is_key_of(PUBLIC_KEYS) {
            Self::Identifier
        } else if is_key_of(LOOKUP_KEYS) || name == "key" {
            Self::Suspect
        } else if has(PASSWORD_WORDS) || last.ends_with("PASSWORD") {
            Self::Password
        } else if has(SECRET_WORDS) || is_among(last, TOPICS) || words.iter().any(ends_in_secret) {
            Self::Secret
        } else if is_among(last, IDENTIFIER_ENDINGS) || has(PUBLIC_KEYS) {
            Self::Identifier
        } else if has(TOPICS) {
            Self::Suspect
        } else {
            Self::Unclear
        }
    }

    /// In a secret file, a name that tells nothing is suspect.
    pub fn in_secret_file(name: &str) -> Self {
        match Self::of(name) {
            Self::Unclear => Self::Suspect,
            kind => kind,
        }
    }

    pub fn says_secret(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }
}

/// Whether the name or the shape says that all of `value` is a secret.
pub fn is_secret(name: Name, value: &str) -> bool {
    let is_named = match name {
        Name::Password => true,
        Name::Secret => !is_quantity(value) && !is_location(value),
        // The login inside a URL or an address is found by itself.
        Name::Suspect => looks_random(value) && !value.contains("://") && !value.contains('@') && !is_cloud_id(value),
        Name::Ordinary | Name::Identifier | Name::Unclear => false,
    };
    is_token(value) || (is_named && !is_switch(value) && !is_reference(value) && !is_path(value))
}

fn is_token(value: &str) -> bool {
    let has_start = |starts: &str| starts.split_ascii_whitespace().any(|start| value.starts_with(start));
    let is_web_token = value.starts_with("eyJ") && value.contains(".eyJ");
    let has_long_run = runs(value).any(|run| run.len() >= LONG_CHARS);
    let is_shaped = has_start(TOKEN_STARTS) || (has_start(SHORT_TOKEN_STARTS) && has_long_run) || is_web_token;
    let is_word = !value.contains(char::is_whitespace) && value.len() >= TOKEN_CHARS;
    (is_word && is_shaped) || value.contains("PRIVATE KEY-----")
}

/// Its runs of letters and digits.
fn runs(value: &str) -> impl Iterator<Item = &str> {
    value.split(|letter: char| !letter.is_ascii_alphanumeric())
}

/// A count, a duration or a version, such as `4096`, `15m` or `^9.0.2`.
fn is_quantity(value: &str) -> bool {
    let number = value.trim_start_matches(['^', '~']).trim_end_matches(['d', 'h', 'm', 's']);
    value.len() < LONG_CHARS && !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// A URL or a file's relative path, with nothing random in it.
fn is_location(value: &str) -> bool {
    let is_in_file_names = |sign: char| sign.is_alphanumeric() || "/._-".contains(sign);
    let is_file = value.contains('/') && value.contains('.') && value.chars().all(is_in_file_names);
    (is_file || value.contains("://")) && !looks_random(value)
}

/// Whether all that looks random in it is the 17 hex digits of AWS's ids, as in `["subnet-0a1b2c3d4e5f67890"]`.
pub fn is_cloud_id(value: &str) -> bool {
    let is_id = |run: &str| run.len() == 17 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    value.contains('-') && runs(value).filter(|run| looks_random(run)).all(is_id)
}

/// Whether some part of it is a long run of letters and digits that is no word.
pub fn looks_random(value: &str) -> bool {
    runs(value).any(|run| {
        let has = |is_kind: fn(&u8) -> bool| run.bytes().any(|byte| is_kind(&byte));
        let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
        let mixes_case = has(u8::is_ascii_lowercase) && capitals * 4 > run.len();
        run.len() >= LONG_CHARS && ((has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)) || mixes_case)
    })
}

fn is_switch(value: &str) -> bool {
    value.len() < 2 || is_among(value, SWITCHES)
}

/// `${NPM_TOKEN}`, `$(pass show db)` and `<your token>` only say where the secret is.
pub fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_framed = |(start, end): &(&str, &str)| value.starts_with(start) && value.ends_with(end);
    value.strip_prefix('$').is_some_and(is_variable)
        || [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<", ">")].iter().any(is_framed)
        || ["arn:", "process.env."].iter().any(|start| value.starts_with(start))
}

fn is_path(value: &str) -> bool {
    value.starts_with("./")
        || value.starts_with("~/")
        || (value.starts_with('/') && (value.contains('.') || !looks_random(value)))
}

/// Whether it is made up for an example or a test, such as `change-me` or `test123`.
pub fn is_stand_in(value: &str) -> bool {
    let word = value.trim_end_matches(|sign: char| sign.is_ascii_digit() || sign == '!');
    let is_default = is_among(word, DEFAULT_PASSWORDS) && value.len() - word.len() <= 6;
    is_default || (!looks_random(value) && words(value).iter().any(|word| is_among(word, STAND_INS)))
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
            "AUTH_HEADER=Basic dXNlcjpodW50ZXIyMg==",
            "COOKIE_HASH_KEY=0123456789abcdef",
            "SESSION_SECRET=x9/k2.!pQ#7m",
            "MODEL=sk-proj-aB3dE5fG7hJ9kL1mN",
            "PASSWORD_DB=abc",
            "JWT_SECRET_STAGE=abc",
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
            "GITHUB_HEAD_REF=sk-123-fix-login-redirect",
            "npm_package_dependencies_jsonwebtoken=^9.0.2",
            "AUTH0_CLIENT_ID=aB3dE5fG7hJ9kL1mN",
            "SESSION_COOKIE_SAMESITE=Strict",
            "ACCESS_TOKEN_EXPIRES_IN=15m",
            "JWT_PRIVATE_KEY=config/jwt/private.pem",
            "kms_key_id=arn:aws:kms:eu-west-1:1:key/1234abcd-12ab-34cd-56ef-1234567890ab",
            "_authToken=${NPM_TOKEN}",
        ] {
            assert!(!is_masked(setting), "{setting}");
        }
    }
}
