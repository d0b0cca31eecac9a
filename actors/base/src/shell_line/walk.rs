//! Following a script from command to command, and noting what each does.

use std::collections::HashMap;
use std::rc::Rc;

use brush_parser::ast::{
    AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    ForClauseCommand, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, RedirectList, SimpleCommand,
};

use super::git::GitCommand;
use super::options::{Options, lists};
use super::scope::{Expansion, Scope};
use super::word::Word;
use super::writes::{self, Write};
use super::{inline_scripts, launchers, package_managers, syntax};

const SHELLS: &str = "sh bash dash zsh ksh ash";
/// How deeply scripts, functions and launchers are followed into each other.
const MAX_DEPTH: usize = 12;
/// Loops and functions multiply a line's words. Those beyond this many are not followed.
const MAX_WORDS: usize = 20_000;

#[derive(Default)]
pub struct Walk {
    pub writes: Vec<Write>,
    pub scripted: Vec<Write>,
    pub package_files: Vec<&'static str>,
    pub git: Vec<GitCommand>,
    functions: HashMap<String, Rc<CompoundCommand>>,
    depth: usize,
    words: usize,
}

impl Walk {
    pub fn script(&mut self, script: &str, scope: &mut Scope) {
        self.deeper(|walk| {
            for list in syntax::program(script).iter().flat_map(|program| &program.complete_commands) {
                walk.list(list, scope);
            }
        });
    }

    fn deeper(&mut self, follow: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            follow(self);
            self.depth -= 1;
        }
    }

    fn list(&mut self, list: &CompoundList, scope: &mut Scope) {
        for (_, pipeline) in list.0.iter().flat_map(|item| item.0.iter()) {
            match &pipeline.seq[..] {
                [only] => self.command(only, scope),
                commands => commands.iter().for_each(|command| self.command(command, &mut scope.clone())),
            }
        }
    }

    fn command(&mut self, command: &Command, scope: &mut Scope) {
        self.words += 1;
        match command {
            _ if self.words > MAX_WORDS => {}
            Command::Simple(simple) => self.simple(simple, scope),
            Command::Compound(compound, redirects) => {
                for redirect in redirects.iter().flat_map(|RedirectList(redirects)| redirects) {
                    self.redirect(redirect, scope);
                }
                self.compound(compound, scope);
            }
            Command::Function(function) => {
                self.functions.insert(function.fname.value.clone(), Rc::new(function.body.0.clone()));
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, scope: &mut Scope) {
        let lists = match compound {
            CompoundCommand::Subshell(subshell) => return self.list(&subshell.list, &mut scope.clone()),
            CompoundCommand::Coprocess(coprocess) => return self.command(&coprocess.body, &mut scope.clone()),
            CompoundCommand::ForClause(each) => return self.for_each(each, scope),
            CompoundCommand::BraceGroup(group) => vec![&group.list],
            CompoundCommand::ArithmeticForClause(counted) => vec![&counted.body.list],
            CompoundCommand::WhileClause(repeat) | CompoundCommand::UntilClause(repeat) => {
                vec![&repeat.0, &repeat.1.list]
            }
            CompoundCommand::CaseClause(case) => case.cases.iter().filter_map(|item| item.cmd.as_ref()).collect(),
            CompoundCommand::IfClause(choice) => {
                let others =
                    choice.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&choice.condition, &choice.then].into_iter().chain(others).collect()
            }
            CompoundCommand::Arithmetic(_) | CompoundCommand::ExtendedTest(_) => Vec::new(),
        };
        lists.into_iter().for_each(|list| self.list(list, scope));
    }

    /// A glob among the values stays one value, which stands for all that it matches.
    fn for_each(&mut self, each: &ForClauseCommand, scope: &mut Scope) {
        let values = match &each.values {
            Some(values) => values.iter().flat_map(|value| self.take(scope.expand(&value.value), scope)).collect(),
            None => scope.parameters.clone(),
        };
        for value in values {
            scope.variables.insert(each.variable_name.clone(), value);
            self.list(&each.body.list, scope);
        }
    }

    /// The expansion's words, after following the commands that it substitutes.
    fn take(&mut self, expansion: Expansion, scope: &Scope) -> Vec<Word> {
        self.words += expansion.words.len();
        expansion.scripts.iter().for_each(|script| self.script(script, &mut scope.clone()));
        expansion.words
    }

    fn simple(&mut self, command: &SimpleCommand, scope: &mut Scope) {
        let (mut assigned, mut words, mut input) = (Vec::new(), Vec::new(), None);
        let name = command.word_or_name.clone().map(Item::Word);
        let before = command.prefix.iter().flat_map(|prefix| &prefix.0);
        for item in before.chain(&name).chain(command.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                Item::AssignmentWord(assignment, _) if words.is_empty() => {
                    let AssignmentName::VariableName(name) = &assignment.name else { continue };
                    let value = match &assignment.value {
                        AssignmentValue::Scalar(value) if !assignment.append => {
                            self.take(scope.expand_whole(&value.value), scope).pop().unwrap_or_default()
                        }
                        _ => Word::unknown(),
                    };
                    assigned.push((name.clone(), value));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.extend(self.take(scope.expand(&word.value), scope));
                }
                Item::IoRedirect(redirect) => input = self.redirect(redirect, scope).or(input),
                Item::ProcessSubstitution(_, inner) => {
                    self.list(&inner.list, &mut scope.clone());
                    words.push(Word::unknown());
                }
            }
        }
        if words.is_empty() || assigned.is_empty() {
            scope.variables.extend(assigned);
            self.run(&words, input.as_ref(), scope);
        } else {
            let mut own = scope.clone();
            own.variables.extend(assigned);
            self.run(&words, input.as_ref(), &mut own);
        }
    }

    /// Returns the text that it gives the command as input, if it is a here-document.
    fn redirect(&mut self, redirect: &IoRedirect, scope: &Scope) -> Option<Word> {
        use IoFileRedirectKind::Read;
        let target = match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                return self.take(scope.expand_here_document(&here.doc.value), scope).pop();
            }
            IoRedirect::HereDocument(_, here) => return Some(Word::literal(&here.doc.value)),
            IoRedirect::HereString(_, text) => return self.take(scope.expand_whole(&text.value), scope).pop(),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, inner)) => {
                self.list(&inner.list, &mut scope.clone());
                return None;
            }
            IoRedirect::File(_, kind, IoFileRedirectTarget::Filename(target)) if !matches!(kind, Read) => target,
            IoRedirect::OutputAndError(target, _) => target,
            IoRedirect::File(..) => return None,
        };
        let targets = self.take(scope.expand(&target.value), scope);
        self.writes.extend(targets.iter().filter_map(|target| Write::file(target, scope.folder.as_deref())));
        None
    }

    fn run(&mut self, words: &[Word], input: Option<&Word>, scope: &mut Scope) {
        let Some((name, arguments)) = words.split_first() else { return };
        let Some(program) = name.known().and_then(|name| name.rsplit('/').next()) else { return };
        if let Some(body) = self.functions.get(&name.text).cloned() {
            let outer = std::mem::replace(&mut scope.parameters, arguments.into());
            self.deeper(|walk| walk.compound(&body, scope));
            scope.parameters = outer;
        } else if let Some(launched) = launchers::launched(program, arguments) {
            let mut own = scope.clone();
            launched.folder.inspect(|to| own.folder = to.folder(scope.folder.as_deref()));
            let assignments = launched.words.iter().take_while(|word| own.assign(word)).count();
            let scope = if lists("command builtin", program) { scope } else { &mut own };
            self.deeper(|walk| walk.run(&launched.words[assignments..], input, scope));
        } else if lists(SHELLS, program) {
            self.shell(arguments, input, scope.clone());
        } else if program == "git" {
            self.git(arguments, scope);
        } else if program == "eval" {
            self.script(&arguments.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" "), scope);
        } else {
            run_builtin(program, arguments, scope);
            self.scripted.extend(inline_scripts::files_of(program, arguments, input, scope.folder.as_deref()));
            self.package_files.extend(package_managers::files_of(program, arguments));
            self.writes.extend(writes::of_program(program, arguments, scope.folder.as_deref()));
        }
    }

    fn shell(&mut self, arguments: &[Word], input: Option<&Word>, mut scope: Scope) {
        let options = Options::leading(arguments, "-o -O --rcfile");
        let script = match options.has("-c") {
            true => options.operands.first(),
            false => input.filter(|_| options.operands.is_empty()),
        };
        scope.parameters = options.operands.iter().skip(2).cloned().collect();
        if let Some(script) = script.filter(|_| !options.has("-n")) {
            self.script(&script.text, &mut scope);
        }
    }

    fn git(&mut self, arguments: &[Word], scope: &Scope) {
        let is_elsewhere =
            ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].map(|name| scope.variables.contains_key(name));
        if let Some(mut git) = GitCommand::parse(arguments, scope.folder.as_deref()) {
            git.folder.take_if(|_| is_elsewhere.contains(&true));
            self.writes.extend(writes::of_git(&git));
            self.git.push(git);
        }
    }
}

/// Follows the builtins that change what the shell knows.
fn run_builtin(program: &str, arguments: &[Word], scope: &mut Scope) {
    let operands = || Options::parse(arguments, "").operands;
    match program {
        "cd" | "pushd" => {
            let folder = match operands().first() {
                Some(back) if back.text == "-" => scope.earlier_folders.pop().flatten(),
                Some(to) => to.folder(scope.folder.as_deref()),
                None => scope.variable("HOME").folder(None),
            };
            scope.move_to(folder);
        }
        "popd" => scope.folder = scope.earlier_folders.pop().flatten(),
        "export" | "local" | "declare" | "readonly" => arguments.iter().for_each(|word| _ = scope.assign(word)),
        "read" | "unset" => scope.variables.extend(operands().into_iter().map(|name| (name.text, Word::unknown()))),
        "set" if arguments.first().is_some_and(|first| first.text == "--") => scope.parameters = operands(),
        "shift" if !scope.parameters.is_empty() => _ = scope.parameters.remove(0),
        _ => {}
    }
}
