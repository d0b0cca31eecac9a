//! Which scripts and targets are too risky to offer unasked: by their own words, or by what they go on to run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tools::shell::keywords::{has_destructive_command, has_whole_word, is_destructive};
use tools::shell::line::{program_of, words_ignoring_quotes};

use super::harmless;
use super::targets::Target;

/// Programs that run the scripts of `package.json` by name.
const SCRIPT_RUNNERS: [&str; 12] =
    ["npm", "pnpm", "yarn", "bun", "node", "nr", "run-s", "run-p", "npm-run-all", "turbo", "lerna", "nx"];

/// What sends something out, and so cannot be taken back either.
const OUTWARD_WORDS: [&str; 3] = ["publish", "release", "push"];
/// Risky in a name, though harmless in many a command line, as in `find -prune`.
const RISKY_NAMES: [&str; 9] =
    ["purge", "prune", "truncate", "teardown", "rollback", "erase", "unpublish", "undeploy", "redeploy"];

/// The program that runs a script or target, and so the manifest in which its name is looked up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Runner {
    Node,
    Make,
    Just,
}

/// A script, or a rule with all its targets.
struct Recipe<'a> {
    runner: Runner,
    names: Vec<&'a str>,
    /// What it runs, as far as the manifest shows. A target's first line holds its prerequisites.
    body: String,
    /// The same with its variables filled.
    filled: String,
}

/// The lines of `package.json` by their names.
type Scripts = BTreeMap<String, String>;

/// A script or target by its name.
type Named<'a> = (Runner, &'a str);

/// Each script with the hooks that run before and after it, what an install runs, and each rule.
fn recipes<'a>(scripts: &'a Scripts, make: &'a [Target], just: &'a [Target]) -> Vec<Recipe<'a>> {
    let script = |name, script: &str| {
        let parts = ["pre", "", "post"].map(|hook| scripts.get(&format!("{hook}{script}")).map_or("", |line| line));
        let body = parts.join("\n");
        Recipe::new(Runner::Node, vec![name], &body, &body)
    };
    let scripts = scripts.keys().map(|name| script(name.as_str(), name));
    let installs = [script("install", "install"), script("install", "prepare")];
    let rules = make.chunk_by(|one, next| one.body == next.body).map(|rule| (Runner::Make, rule));
    let rules = rules.chain(just.chunks(1).map(|rule| (Runner::Just, rule))).map(|(runner, rule)| {
        let Target { body, filled, .. } = &rule[0];
        Recipe::new(runner, rule.iter().map(|target| &*target.name).collect(), body, filled)
    });
    scripts.chain(installs).chain(rules).collect()
}

/// The scripts and targets that are risky, or lead to one that is in any number of steps.
pub fn risky(scripts: &Scripts, make: &[Target], just: &[Target]) -> BTreeSet<(Runner, String)> {
    let recipes = recipes(scripts, make, just);
    let mut unfollowed: Vec<_> = recipes.iter().flat_map(Recipe::risky_itself).collect();
    let mut risky = BTreeSet::new();
    if unfollowed.is_empty() {
        return risky;
    }
    let mut callers = Callers::of(&recipes);
    while let Some((runner, name)) = unfollowed.pop() {
        if risky.insert((runner, name.into())) {
            unfollowed.extend(callers.take((runner, name)).into_iter().flat_map(Recipe::all_named));
        }
    }
    risky
}

/// The recipes that call each word.
#[derive(Default)]
struct Callers<'a> {
    by_name: HashMap<(Runner, String), Vec<&'a Recipe<'a>>>,
    /// By what comes before the star of a pattern such as `site:*`, which `npm-run-all` takes.
    by_start: HashMap<(Runner, String), Vec<&'a Recipe<'a>>>,
}

impl<'a> Callers<'a> {
    fn of(recipes: &'a [Recipe<'a>]) -> Self {
        let mut callers = Self::default();
        for recipe in recipes {
            for (runner, called) in recipe.calls() {
                let known = match called.split_once('*').filter(|(start, _)| !start.is_empty()) {
                    Some((start, _)) => callers.by_start.entry((runner, start.into())),
                    None => callers.by_name.entry((runner, called)),
                };
                known.or_default().push(recipe);
            }
        }
        callers
    }

    /// Removes and returns the recipes that call this one.
    fn take(&mut self, (runner, name): Named) -> Vec<&'a Recipe<'a>> {
        let mut found = self.by_name.remove(&(runner, name.into())).unwrap_or_default();
        let by_start = self.by_start.extract_if(|(of, start), _| *of == runner && name.starts_with(start));
        found.extend(by_start.flat_map(|(_, callers)| callers));
        // Make has rules such as `ship-%`.
        if let Some((start, end)) = name.split_once('%').filter(|_| name != "%") {
            let fits = |called: &str| called.starts_with(start) && called.ends_with(end);
            let by_rule = self.by_name.extract_if(|(of, called), _| *of == runner && fits(called));
            found.extend(by_rule.flat_map(|(_, callers)| callers));
        }
        found
    }
}

impl<'a> Recipe<'a> {
    fn new(runner: Runner, names: Vec<&'a str>, body: &str, filled: &str) -> Self {
        let acting_part = |text| harmless::acting_part(text, runner != Runner::Node);
        let acting = acting_part(body);
        let filled = if filled == body { acting.clone() } else { acting_part(filled) };
        Self { runner, names, body: acting, filled }
    }

    fn all_named(&self) -> impl Iterator<Item = Named<'a>> {
        self.names.iter().map(|name| (self.runner, *name))
    }

    /// Those of its names that are risky whatever they call.
    fn risky_itself(&self) -> impl Iterator<Item = Named<'a>> {
        let sounds_risky = |text: &str| is_destructive(text) || has_whole_word(text, &OUTWARD_WORDS);
        // Single words do not count in variables, which hold such values as `PROFILE = release`.
        let runs_risky_command = has_destructive_command(&self.filled);
        self.all_named().filter(move |&(runner, name)| {
            // The names of a file and of those it is made from, such as `reset.h`, say nothing of what its rule does.
            let (name, body) = match runner == Runner::Make && name.contains(['.', '/']) {
                true => (String::new(), self.body.split_once(['\n', ';']).unwrap_or_default().1),
                false => (with_humps_apart(name), &*self.body),
            };
            runs_risky_command
                || sounds_risky(&name)
                || has_whole_word(&name, &RISKY_NAMES)
                || sounds_risky(body) && sounds_risky(&harmless::without_phrases(body))
        })
    }

    /// Each word that follows a runner in one command, since any of them may be the name that it runs.
    fn calls(&self) -> Vec<(Runner, String)> {
        let mut calls = Vec::new();
        for (number, line) in self.filled.lines().enumerate() {
            let lists_prerequisites = number == 0 && self.runner != Runner::Node;
            for words in words_ignoring_quotes(line) {
                let mut runner = lists_prerequisites.then_some(self.runner);
                // Braces surround make's variables, as in `${MAKE}`.
                for word in words.flat_map(|word| word.split(['{', '}'])).filter(|word| !word.is_empty()) {
                    // `concurrently` writes `npm run x` as `npm:x`.
                    let joined = word.split_once(':').and_then(|(program, name)| Some((Runner::named(program)?, name)));
                    calls.extend(joined.into_iter().chain(runner.zip(Some(word))).map(|(to, name)| (to, name.into())));
                    runner = Runner::named(word).or(runner);
                }
            }
        }
        calls.extend(self.calls_in_modules(&calls));
        calls
    }

    /// What the words mean among just's modules: a recipe of this one's own, or `just module recipe`.
    fn calls_in_modules(&self, calls: &[(Runner, String)]) -> Vec<(Runner, String)> {
        let words: Vec<_> = calls.iter().filter(|(runner, _)| *runner == Runner::Just).map(|(_, word)| word).collect();
        let own_module = self.names[0].rsplit_once("::").map(|(module, _)| module);
        let siblings = words.iter().filter_map(|word| Some(format!("{}::{word}", own_module?)));
        let spaced = words.array_windows().map(|[module, recipe]| format!("{module}::{recipe}"));
        siblings.chain(spaced).map(|name| (Runner::Just, name)).collect()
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
        match program_of(word) {
            "make" | "gmake" | "MAKE" => Some(Self::Make),
            "just" | "just_executable" => Some(Self::Just),
            program => SCRIPT_RUNNERS.contains(&program).then_some(Self::Node),
        }
    }
}
