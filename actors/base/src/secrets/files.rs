//! Which files are secret.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use aho_corasick::AhoCorasick;
use regex::bytes::Regex;

use super::config::spells_out_secret;
use crate::name_rules::NameRules;
use crate::settings::{Project, Workspace};
use crate::spelling::lies_in;
use crate::{manifests, settings_file};

const NAMES: [&str; 18] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    ".npmrc",
    ".pypirc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".my.cnf",
    ".s3cfg",
    ".htpasswd",
    ".git-credentials",
    ".vault-token",
    ".secrets",
    "kubeconfig",
];
const ENDINGS: [&str; 12] = [
    ".pem",
    ".key",
    ".p8",
    ".p12",
    ".pfx",
    ".ppk",
    ".jks",
    ".keystore",
    ".tfstate",
    ".tfstate.backup",
    ".tfvars",
    ".tfvars.json",
];
/// Plain names that a tool keeps its logins under, each with that tool's folder.
const IN_FOLDERS: [(&str, &str); 6] = [
    (".aws", "credentials"),
    (".cargo", "credentials.toml"),
    (".docker", "config.json"),
    (".gem", "credentials"),
    (".kube", "config"),
    (".streamlit", "secrets.toml"),
];
/// Each is a file of variables, also with more after a dot or a dash.
const ENV_NAMES: [&str; 3] = [".env", ".envrc", ".dev.vars"];
/// With one of these endings, a file is code or documentation. JavaScript is not here, since `env-cmd` loads `.env.js`.
const SOURCE_ENDINGS: [&str; 5] = [".ts", ".mts", ".cts", ".tsx", ".md"];
const TEMPLATE_WORDS: [&str; 7] = ["example", "sample", "template", "tmpl", "tpl", "dist", "schema"];
/// Package managers fill these with published files, among them test keys and certificates.
const INSTALLED: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "bower_components"];

/// Whether the file is secret for what it holds, committed or not.
pub fn holds_login(project: &Project, path: &Path) -> bool {
    is_secret_config(project, path)
        || (is_config_name(path) && spells_out_secret(path))
        || (is_git_config(path) && has_login(path))
}

/// Whether [`holds_login`] can be true of it. No system call.
pub fn may_hold_login(project: &Project, path: &Path) -> bool {
    is_secret_config(project, path) || is_config_name(path) || is_git_config(path)
}

/// Whether the file would be secret if it were not committed. No system call.
pub fn has_secret_name(workspace: &Workspace, project: &Project, path: &Path) -> bool {
    may_hold_login(project, path) || is_named(workspace, project, path)
}

fn is_git_config(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b"/config") && path.iter().any(|name| name == ".git")
}

/// A clone with a token keeps it in the remote's URL, or in a header.
fn has_login(path: &Path) -> bool {
    static LOGIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)https?://[^/\s]+@|extraheader").expect("the pattern is valid"));
    settings_file::read(path).is_ok_and(|text| LOGIN.is_match(text.as_bytes()))
}

/// A file of this name counts in any folder, since it may be loaded as a project's config.
pub fn is_config_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(manifests::CONFIG))
}

fn is_secret_config(project: &Project, path: &Path) -> bool {
    project.files.secret_configs.iter().any(|config| lies_in(path, config))
}

/// Whether `tools.fs.secrets` names the file, for calls in `project`. No system call.
pub fn is_named(workspace: &Workspace, project: &Project, path: &Path) -> bool {
    let is_named_in = |rules: &NameRules| [&project.root, &workspace.root].iter().any(|root| rules.matches(root, path));
    let by_own_rules = project.files.secrets.as_ref().is_some_and(is_named_in)
        || (project.files.has_default_secrets()
            && is_named_by_default(path)
            && !path.trim_prefix(&project.checkout).iter().any(is_install_folder));
    by_own_rules || is_named_by_holder(workspace.projects.iter().map(Arc::as_ref), path)
}

/// A project's rules guard its files from calls made in other projects too.
pub(super) fn is_named_by_holder<'a>(mut projects: impl Iterator<Item = &'a Project>, path: &Path) -> bool {
    projects.any(|holder| {
        let rules = holder.files.secrets.as_ref();
        rules.is_some_and(|rules| path.starts_with(&holder.root) && rules.matches(&holder.root, path))
    })
}

/// False for nearly every file's name, and much quicker than the tests for default names, templates and configs.
pub(super) fn has_telling_word(name: &OsStr) -> bool {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words =
            [&NAMES[..], &ENDINGS, &ENV_NAMES, &IN_FOLDERS.map(|(_, file)| file), &[manifests::CONFIG]].concat();
        AhoCorasick::builder().ascii_case_insensitive(true).build(words).expect("the words are few")
    });
    WORDS.is_match(name.as_encoded_bytes())
}

pub(super) fn is_named_by_default(path: &Path) -> bool {
    if !path.file_name().is_some_and(has_telling_word) {
        return false;
    }
    let name = lowercase_name(path);
    let is_in_folder =
        |(folder, file): &(&str, &str)| name == *file && path.parent().is_some_and(|at| at.ends_with(folder));
    let is_named = is_env_name(&name)
        || NAMES.contains(&name.as_str())
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || IN_FOLDERS.iter().any(is_in_folder);
    is_named && !is_template(path)
}

/// `.env.example`, `sample.env` and the like, which show what a file of variables holds.
pub(super) fn is_template(path: &Path) -> bool {
    let name = lowercase_name(path);
    (is_env_name(&name) || name.contains(".tfvars"))
        && name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word))
}

pub fn is_env_file(path: &Path) -> bool {
    is_env_name(&lowercase_name(path))
}

fn is_env_name(name: &str) -> bool {
    let is_source = SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_variant = |rest: &str| rest.is_empty() || (rest.starts_with(['.', '-', '_', '~']) && !is_source);
    name.ends_with(".env") || ENV_NAMES.iter().any(|start| name.strip_prefix(start).is_some_and(is_variant))
}

/// In lower case, and without what editors and people add to the name of a backup.
fn lowercase_name(path: &Path) -> String {
    let mut name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let original = ["~", ".bak", ".old", ".orig"].iter().find_map(|ending| name.strip_suffix(ending));
    name.truncate(original.map_or(name.len(), str::len));
    name
}

pub(super) fn is_install_folder(name: &OsStr) -> bool {
    INSTALLED.iter().any(|installed| name == *installed)
}

/// Whether a file that only the default names take for a key is something else by its content.
pub fn only_looks_like_key(workspace: &Workspace, project: &Project, path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "pem" || ending == "key")
        && project.files.has_default_secrets()
        && !is_named_by_holder(workspace.projects.iter().map(Arc::as_ref), path)
        && (is_keynote(path) || is_certificate(path))
}

/// A Keynote presentation ends in `.key` too, and is a zip archive.
fn is_keynote(path: &Path) -> bool {
    let mut start = [0; 4];
    // Opening a FIFO would block.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK\x03\x04"
}

/// Whether it is a PEM file of certificates and public keys alone, which are there to be shown.
fn is_certificate(path: &Path) -> bool {
    settings_file::read(path).is_ok_and(|text| {
        let mut labels = text.lines().filter_map(|line| line.trim().strip_prefix("-----BEGIN ")).peekable();
        labels.peek().is_some() && labels.all(is_public_block)
    })
}

pub(super) fn is_public_block(label: &str) -> bool {
    label.contains("CERTIFICATE") || label.contains("PUBLIC KEY")
}
