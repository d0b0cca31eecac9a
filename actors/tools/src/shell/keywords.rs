//! The words that mark a command as one to approve first.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::line::{program_of, words_ignoring_quotes};

const KEYWORDS: [&str; 13] = [
    "deploy", "reset", "drop", "delete", "restart", "migrate", "destroy", "wipe", "nuke", "dropdb", "dropuser",
    "flushall", "flushdb",
];

/// Commands that lose work or data, or change a live system. Each is words in their order, with `|` between choices.
const COMMANDS: [&str; 19] = [
    "git clean|restore|push",
    "git reset --hard",
    "git checkout|switch --|.|-f|--force|--discard-changes",
    "git stash clear",
    "git branch -D",
    "vercel --prod",
    "docker|podman|docker-compose|podman-compose down -v|--volumes",
    "docker|podman volume rm|prune",
    "docker|podman system prune",
    "terraform|tofu|terragrunt apply|destroy",
    "pulumi up|destroy",
    "kubectl apply|delete|replace|rollout",
    "helm install|upgrade|uninstall|rollback",
    "aws s3 rm|rb|sync",
    "twine upload",
    "npm|pnpm|yarn|cargo publish|unpublish",
    "manage.py|django-admin flush",
    "alembic upgrade|downgrade",
    "gradle|gradlew|mvn|mvnw|flyway flywayClean|flyway:clean|flywayMigrate",
];

/// For each program, what follows it in [`COMMANDS`]. A large Makefile has a hundred thousand words to look up.
static BY_PROGRAM: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut by_program = HashMap::<_, Vec<_>>::new();
    for (programs, later) in COMMANDS.iter().filter_map(|known| known.split_once(' ')) {
        programs.split('|').for_each(|program| by_program.entry(program).or_default().push(later));
    }
    by_program
});

/// Whether a command's name or line holds a keyword as a whole word, or a command such as `git clean`.
pub fn is_destructive(text: &str) -> bool {
    has_whole_word(text, &KEYWORDS) || has_destructive_command(text)
}

/// Words are runs of letters and digits, in any case: `db:reset` and `DB_RESET` hold `reset`, and `preset` does not.
pub fn has_whole_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|found| words.iter().any(|word| found.eq_ignore_ascii_case(word)))
}

pub fn has_destructive_command(text: &str) -> bool {
    words_ignoring_quotes(text).any(|words| {
        let words: Vec<_> = words.collect();
        (0..words.len()).any(|start| starts_with_command(&words[start..]))
    })
}

fn starts_with_command(words: &[&str]) -> bool {
    BY_PROGRAM.get(program_of(words[0])).into_iter().flatten().any(|later| {
        let mut rest = words[1..].iter();
        later.split(' ').all(|choices| rest.any(|word| choices.split('|').any(|choice| choice == *word)))
    })
}
