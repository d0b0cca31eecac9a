//! Which scripts and targets are too risky to offer unasked: by their own words, or by what they go on to run.

use std::collections::BTreeSet;

use better_mcp_actors::shell::keywords::{has_destructive_command, has_whole_word, is_destructive};

use super::harmless;
use super::targets::{Target, Written};

/// Programs that run the scripts of `package.json` by name.
const SCRIPT_RUNNERS: [&str; 12] =
    ["npm", "pnpm", "yarn", "bun", "node", "nr", "run-s", "run-p", "npm-run-all", "turbo", "lerna", "nx"];

/// What sends something out, and so cannot be taken back either.
const OUTWARD_WORDS: [&str; 3] = ["publish", "release", "push"];
/// Risky in a name, though harmless in many a command line, as in `find -prune`.
const RISKY_NAMES: [&str; 9] =
    ["purge", "prune", "truncate", "teardown", "rollback", "erase", "unpublish", "undeploy", "redeploy"];

/// The manifest in which a name is looked up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    Node,
    Make,
    Just,
}

/// A script, or one rule of a target.
struct Recipe<'a> {
    runner: Runner,
    name: &'a str,
    /// What it runs, as far as the manifest shows. A target's first line holds its prerequisites.
    body: String,
    /// The same with its variables filled.
    filled: String,
}

/// Each script with the hooks that run before and after it, what an install runs, and each target.
fn recipes(written: &Written) -> Vec<Recipe<'_>> {
    let script = |name, script: &str| {
        let parts =
            ["pre", "", "post"].map(|hook| written.scripts.get(&format!("{hook}{script}")).map_or("", |line| line));
        Recipe::new(Runner::Node, name, &parts.join("\n"), &parts.join("\n"))
    };
    let scripts = written.scripts.keys().map(|name| script(name.as_str(), name));
    let installs = [script("install", "install"), script("install", "prepare")];
    let targets =
        [(Runner::Make, &written.make), (Runner::Just, &written.just)].into_iter().flat_map(|(runner, targets)| {
            targets.iter().map(move |Target { name, body, filled, .. }| Recipe::new(runner, name, body, filled))
        });
    scripts.chain(installs).chain(targets).collect()
}

/// The scripts and targets that are risky, or lead to one that is in any number of steps.
pub fn risky(written: &Written) -> BTreeSet<(Runner, String)> {
    let recipes = recipes(written);
    let (mut unfollowed, others): (Vec<_>, Vec<_>) = recipes.iter().partition(|recipe| recipe.is_risky_itself());
    let mut risky = BTreeSet::new();
    if unfollowed.is_empty() {
        return risky;
    }
    let mut others: Vec<_> = others.into_iter().map(|recipe| (recipe, recipe.calls())).collect();
    while let Some(callee) = unfollowed.pop() {
        risky.insert((callee.runner, callee.name.into()));
        let callers = others.extract_if(.., |(_, calls)| calls.iter().any(|call| callee.answers_to(call)));
        unfollowed.extend(callers.map(|(caller, _)| caller));
    }
    risky
}

impl<'a> Recipe<'a> {
    fn new(runner: Runner, name: &'a str, body: &str, filled: &str) -> Self {
        let [body, filled] = [body, filled].map(|text| harmless::acting_part(text, runner != Runner::Node));
        Self { runner, name, body, filled }
    }

    fn is_risky_itself(&self) -> bool {
        // The names of a file and of those it is made from, such as `reset.h`, say nothing of what its rule does.
        let (name, body) = match self.runner == Runner::Make && self.name.contains(['.', '/']) {
            true => (String::new(), self.body.split_once(['\n', ';']).unwrap_or_default().1),
            false => (with_humps_apart(self.name), &*self.body),
        };
        let sounds_risky = |text: &str| is_destructive(text) || has_whole_word(text, &OUTWARD_WORDS);
        sounds_risky(&name)
            || sounds_risky(body) && sounds_risky(&harmless::without_phrases(body))
            || has_whole_word(&name, &RISKY_NAMES)
            // Single words do not count in variables, which hold such values as `PROFILE = release`.
            || has_destructive_command(&self.filled)
    }

    /// Each word that follows a runner in one command, since any of them may be the name that it runs.
    fn calls(&self) -> Vec<(Runner, String)> {
        let mut calls = Vec::new();
        for (number, line) in self.filled.lines().enumerate() {
            let lists_prerequisites = number == 0 && self.runner != Runner::Node;
            for command in line.split([';', '&', '|']) {
                let mut runner = lists_prerequisites.then_some(self.runner);
                for word in command.split(|c: char| c.is_whitespace() || "\"'`(){}".contains(c)) {
                    // `concurrently` writes `npm run x` as `npm:x`.
                    let joined = word.split_once(':').and_then(|(program, name)| Some((Runner::named(program)?, name)));
                    calls.extend(joined.into_iter().chain(runner.zip(Some(word))).map(|(to, name)| (to, name.into())));
                    runner = Runner::named(word).or(runner);
                }
            }
        }
        let in_modules = self.calls_in_modules(&calls);
        [calls, in_modules].concat()
    }

    /// What the words mean among just's modules: a recipe of this one's own, or `just module recipe`.
    fn calls_in_modules(&self, calls: &[(Runner, String)]) -> Vec<(Runner, String)> {
        let words: Vec<_> = calls.iter().filter(|(runner, _)| *runner == Runner::Just).map(|(_, word)| word).collect();
        let own_module = self.name.rsplit_once("::").map(|(module, _)| module);
        let siblings = words.iter().filter_map(|word| Some(format!("{}::{word}", own_module?)));
        let spaced = words.windows(2).map(|pair| format!("{}::{}", pair[0], pair[1]));
        siblings.chain(spaced).map(|name| (Runner::Just, name)).collect()
    }

    fn answers_to(&self, (runner, called): &(Runner, String)) -> bool {
        if *runner != self.runner {
            return false;
        }
        // `npm-run-all` takes patterns such as `site:*`, and make has rules such as `ship-%`.
        match (called.split_once('*'), self.name.split_once('%')) {
            (Some((start, _)), _) if !start.is_empty() => self.name.starts_with(start),
            (_, Some((start, end))) if self.name != "%" => called.starts_with(start) && called.ends_with(end),
            _ => called == self.name,
        }
    }
}

/// `deployProd` as `deploy Prod`.
fn with_humps_apart(name: &str) -> String {
    let mut apart = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && apart.ends_with(char::is_lowercase) {
            apart.push(' ');
        }
        apart.push(letter);
    }
    apart
}

impl Runner {
    fn named(word: &str) -> Option<Self> {
        match word.trim_start_matches(['@', '-', '+']).rsplit('/').next()? {
            "make" | "gmake" | "MAKE" => Some(Self::Make),
            "just" | "just_executable" => Some(Self::Just),
            program => SCRIPT_RUNNERS.contains(&program).then_some(Self::Node),
        }
    }
}
