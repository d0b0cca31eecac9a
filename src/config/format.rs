//! What `better-mcp.json` may hold. The doc comments here become `better-mcp.schema.json`.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use base::settings::{AuthMode, Gate};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

const DAY: u64 = 86_400;

/// The settings of better-mcp. Relative paths start at this file's folder.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
#[schemars(title = "better-mcp.json")]
pub struct Config {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The name that `project` arguments use. Default: the manifest's name, else the folder's.
    pub project: Option<String>,
    /// The project's folder. Default: this file's.
    pub root: Option<String>,
    /// The display name.
    pub name: Option<String>,
    pub description: Option<String>,
    /// Languages and frameworks, as agents are told them. Default: detected.
    pub stack: Option<Vec<String>>,
    pub tools: Option<Tools>,
    /// Documents for `read_resource`, as name and path. Default: detected.
    pub resources: Option<BTreeMap<String, String>>,
    /// The workspace's projects, each inheriting `tools`. Default: `--workspace` discovers them.
    pub projects: Option<Vec<ListedProject>>,
    pub auth: Option<Auth>,
    /// What `better-mcp run` serves. Default: stdio.
    pub transport: Option<Transport>,
    /// Default: PORT, else 3100.
    pub port: Option<Whole<0, 65_535>>,
    pub http: Option<Http>,
    pub limits: Option<Limits>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct ListedProject {
    /// The name that `project` arguments use.
    pub name: String,
    /// The project's folder.
    pub root: String,
    pub description: Option<String>,
    pub stack: Option<Vec<String>>,
    /// Laid over the top-level `tools`, key by key.
    pub tools: Option<Tools>,
    pub resources: Option<BTreeMap<String, String>>,
}

/// `fs`, `db`, `shell` and `plugins` are on when their key is there; `git` and `memory` unless disabled.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Tools {
    pub fs: Option<Fs>,
    pub db: Option<Db>,
    pub shell: Option<Shell>,
    pub git: Option<Git>,
    pub memory: Option<Memory>,
    pub plugins: Option<Plugins>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Fs {
    pub enabled: Option<bool>,
    /// All that file, git and resource tools may reach. Default: the root.
    pub allowed_paths: Option<Vec<String>>,
    /// In bytes. Default: 52428800.
    pub max_file_size: Option<Whole<1, { 1 << 40 }>>,
    /// Files whose content no tool shows, in gitignore syntax. Replaces the default list.
    pub secrets: Option<Vec<String>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Db {
    pub enabled: Option<bool>,
    /// postgres://, postgresql:// or sqlite:<path>. Usually ${DATABASE_URL}.
    pub url: Option<String>,
    /// Default: true.
    pub read_only: Option<bool>,
    /// What `db_schema` shows. Default: public.
    pub schemas: Option<Vec<String>>,
    /// Default: 500.
    pub max_rows: Option<Whole<1, 1_000_000_000>>,
    /// Seconds for one query. Default: 30.
    pub timeout: Option<Seconds<1, DAY>>,
    /// Connections for each URL. Default: 4.
    pub pool_size: Option<Whole<1, 1000>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Shell {
    pub enabled: Option<bool>,
    /// What `shell_run` may run, by name. Default: detected.
    pub commands: Option<BTreeMap<String, NamedCommand>>,
    /// Whether agents may run any command line. Default: false.
    pub allow_raw: Option<bool>,
    /// Seconds that a call waits before it leaves its job running. Default: 50.
    pub wait: Option<Seconds<0, DAY>>,
    /// Commands at once, for the whole server. Default: the larger of 8 and the cores.
    pub max_concurrent: Option<Whole<1, 10_000>>,
}

/// A command line, or an object with one in `run`.
#[derive(Clone, JsonSchema)]
pub struct NamedCommand(#[schemars(schema_with = "line_or_object")] pub Command);

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// The line that `sh -c` runs in the project's root.
    pub run: String,
    pub description: Option<String>,
    /// In seconds. Default: 300.
    pub timeout: Option<Seconds<1, DAY>>,
    /// Variables added to the agent's environment.
    pub env: Option<BTreeMap<String, String>>,
    /// Whether a call may append arguments.
    pub args: Option<bool>,
    /// Whether callers share one run.
    pub share: Option<bool>,
    /// Whether it needs approval, unless `auth.mode` is auto.
    pub confirm: Option<bool>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Git {
    pub enabled: Option<bool>,
    /// The most that one `git_log` returns. Default: 50.
    pub max_commits: Option<Whole<1, 1_000_000>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Memory {
    pub enabled: Option<bool>,
    /// A memory project's name or id. Default: the one bound to the repository.
    pub project: Option<String>,
    /// A PostgreSQL URL, to share memory among machines; it may use ${VAR}. Default: a SQLite file on this machine.
    pub url: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Plugins {
    pub enabled: Option<bool>,
    /// Absolute, or from the project's root. Default: plugins.
    pub dir: Option<String>,
    /// File names less extension. Default: all.
    pub allowlist: Option<Vec<String>>,
    /// Seconds for loading, and for each call. Default: 30.
    pub timeout: Option<Seconds<1000, 300>>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Auth {
    /// How a gated call is approved. Default: auto, which runs it.
    pub mode: Option<AuthMode>,
    /// What `confirmationToken` must equal in token mode.
    pub token: Option<String>,
    /// Milliseconds until a pending call expires. Default: 300000.
    pub confirm_timeout: Option<Whole<1, { 30 * DAY * 1000 }>>,
    /// The kinds of change that need approval. Default: all.
    pub gate: Option<Vec<Gate>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    Http,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Http {
    /// Default: BETTER_MCP_HOST, else 127.0.0.1.
    pub host: Option<String>,
    /// The bearer token. Default: BETTER_MCP_TOKEN, else the token file.
    pub auth_token: Option<String>,
    /// The origins of web pages that may call the server.
    pub cors_origins: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct Limits {
    /// The most characters in one reply. Default: 30000.
    pub reply_chars: Option<Whole<100, 1_000_000_000>>,
}

fn line_or_object(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<Command>()]})
}

// By hand, because an untagged enum would hide which key of the object is wrong.
impl<'de> Deserialize<'de> for NamedCommand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Command;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a command line, or an object with `run`")
            }

            fn visit_str<E: Error>(self, line: &str) -> Result<Command, E> {
                Ok(Command { run: line.into(), ..Command::default() })
            }

            fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Command, A::Error> {
                Command::deserialize(MapAccessDeserializer::new(object))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}

#[derive(Clone, Copy, JsonSchema)]
#[schemars(inline, extend("type" = "integer", "minimum" = MIN, "maximum" = MAX))]
pub struct Whole<const MIN: u64, const MAX: u64>(#[schemars(with = "Value")] pub u64);

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = Value::deserialize(deserializer)?.as_f64();
        let number = number.filter(|number| number.fract() == 0.0 && (MIN as f64..=MAX as f64).contains(number));
        number
            .map(|number| Self(number as u64))
            .ok_or_else(|| Error::custom(format!("expected a whole number from {MIN} to {MAX}")))
    }
}

#[derive(Clone, Copy, JsonSchema)]
#[schemars(inline, extend("type" = "number", "minimum" = Self::MIN, "maximum" = MAX))]
pub struct Seconds<const MIN_MILLISECONDS: u64, const MAX: u64>(#[schemars(with = "Value")] pub Duration);

impl<const MIN_MILLISECONDS: u64, const MAX: u64> Seconds<MIN_MILLISECONDS, MAX> {
    const MIN: f64 = MIN_MILLISECONDS as f64 / 1000.0;
}

impl<'de, const MIN_MILLISECONDS: u64, const MAX: u64> Deserialize<'de> for Seconds<MIN_MILLISECONDS, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let seconds = Value::deserialize(deserializer)?.as_f64();
        seconds
            .filter(|seconds| (Self::MIN..=MAX as f64).contains(seconds))
            .map(|seconds| Self(Duration::from_secs_f64(seconds)))
            .ok_or_else(|| Error::custom(format!("expected a number of seconds from {} to {MAX}", Self::MIN)))
    }
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;
    use schemars::transform::RecursiveTransform;

    use super::*;

    #[test]
    fn the_committed_schema_is_current() {
        let without_null_defaults = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("default")));
        let generator = SchemaSettings::draft07().with_transform(without_null_defaults).into_generator();
        let schema = serde_json::to_string_pretty(&generator.into_root_schema_for::<Config>()).unwrap() + "\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/better-mcp.schema.json");
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == schema, "run the tests with UPDATE_GENERATED=1");
    }
}
