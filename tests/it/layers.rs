//! The shape of the code: which crate may use which, no cycle among modules, and no state in a static.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::assert_contains;

/// Each crate under `actors/`, and those that it may use.
const ARROWS: [(&str, &[&str]); 6] = [
    ("base", &[]),
    ("runtime", &["base"]),
    ("checkout", &["base"]),
    ("sql", &["base"]),
    ("memory", &["base", "sql"]),
    ("tools", &["base", "runtime", "checkout", "memory", "sql"]),
];

/// Stands for what a module defines itself, beside its children.
const OWN_ITEMS: &str = "mod.rs";

/// Names, from the crate's root.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    /// The paths that it mentions outside its tests, as they are written. A `pub use` is not among them.
    uses: Vec<ItemPath>,
    /// What each name that it imports stands for.
    imports: BTreeMap<String, ItemPath>,
    /// The declaration of each static, up to its value.
    statics: Vec<String>,
}

impl Module {
    fn parse(source: &str) -> Self {
        let mut module = Self::default();
        module.scan(source.parse().unwrap());
        module
    }

    fn scan(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let word = |at: usize| tokens.get(at).map(ToString::to_string).unwrap_or_default();
        let mut at = 0;
        while at < tokens.len() {
            match &tokens[at] {
                TokenTree::Ident(name) if name == "mod" && word(at + 1) == "tests" => at += 2,
                TokenTree::Ident(name) if name == "static" && at.checked_sub(1).is_none_or(|at| word(at) != "'") => {
                    self.statics.push(
                        (at..tokens.len()).map(word).take_while(|word| word != "=").collect::<Vec<_>>().join(" "),
                    );
                }
                TokenTree::Ident(name) if name == "use" && word(at + 1) != "<" => {
                    let is_export = (at.saturating_sub(2)..at).any(|at| word(at) == "pub");
                    let (paths, length) = paths_at(&tokens[at + 1..]);
                    for path in paths {
                        self.imports.insert(path.last().unwrap().clone(), path.clone());
                        self.uses.extend((!is_export).then_some(path));
                    }
                    at += length;
                }
                TokenTree::Ident(_) => {
                    let (paths, length) = paths_at(&tokens[at..]);
                    self.uses.extend(paths.into_iter().filter(|path| path.len() > 1));
                    at += length - 1;
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
            at += 1;
        }
    }
}

/// The paths of `a::b` or `a::{b, c::d}` at the start of `tokens`, and how many tokens that is.
fn paths_at(tokens: &[TokenTree]) -> (Vec<ItemPath>, usize) {
    let is = |token: &TokenTree, sign| matches!(token, TokenTree::Punct(found) if found.as_char() == sign);
    let first = tokens[0].to_string();
    let (rests, length) = match &tokens[1..] {
        [a, b, TokenTree::Ident(_), ..] if is(a, ':') && is(b, ':') => paths_at(&tokens[3..]),
        [a, b, TokenTree::Group(list), ..] if is(a, ':') && is(b, ':') && list.delimiter() == Delimiter::Brace => {
            let list = Vec::from_iter(list.stream());
            let items = list.split(|token| is(token, ',')).filter(|item| !item.is_empty());
            (items.flat_map(|item| paths_at(item).0).collect(), 1)
        }
        _ => return (vec![vec![first]], 1),
    };
    let joined =
        |rest: ItemPath| [first.clone()].into_iter().chain(rest.into_iter().filter(|name| name != "self")).collect();
    (rests.into_iter().map(joined).collect(), length + 3)
}

struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    fn read(source_folder: &Path) -> Self {
        let files = ignore::Walk::new(source_folder).map(|entry| entry.unwrap().into_path());
        let module = |file: PathBuf| {
            let relative = file.strip_prefix(source_folder).unwrap().with_extension("");
            let mut path: ItemPath = relative.iter().map(|name| name.to_str().unwrap().into()).collect();
            path.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
            (path, Module::parse(&std::fs::read_to_string(file).unwrap()))
        };
        Self(files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")).map(module).collect())
    }

    /// The module that defines what `path` means inside `from`, if it is in this crate.
    fn home(&self, from: &[String], path: &[String]) -> Option<ItemPath> {
        let (first, rest) = path.split_first()?;
        let next = match first.as_str() {
            "crate" => Vec::new(),
            "self" => from.to_vec(),
            "super" => from.split_last()?.1.to_vec(),
            _ => Some([from, &path[..1]].concat()).filter(|child| self.0.contains_key(child))?,
        };
        let imported = || self.home(&next, &[&self.0[&next].imports.get(rest.first()?)?[..], &rest[1..]].concat());
        self.home(&next, rest).or_else(imported).or(Some(next))
    }

    /// The arrows that lie on a cycle. One between two folders counts for all that they hold.
    fn cycles(&self) -> BTreeSet<String> {
        let mut arrows = BTreeSet::new();
        for (from, module) in &self.0 {
            for to in module.uses.iter().filter_map(|path| self.home(from, path)).filter(|to| to != from) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let sibling = |path: &[String]| {
                    [&path[..shared], &[path.get(shared).map_or(OWN_ITEMS.into(), Clone::clone)]].concat().join("/")
                };
                arrows.insert((sibling(from), sibling(&to)));
            }
        }
        let leads = |start: &String, goal: &String| {
            let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
            while let Some(at) = waiting.pop() {
                waiting.extend(arrows.iter().filter(|(from, to)| from == at && reached.insert(to)).map(|(_, to)| to));
            }
            reached.contains(goal)
        };
        arrows.iter().filter(|(from, to)| leads(to, from)).map(|(from, to)| format!("{from} -> {to}")).collect()
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn crates() -> impl Iterator<Item = (PathBuf, Crate)> {
    let folders = ARROWS.iter().map(|(name, _)| Path::new("actors").join(name).join("src")).chain(["src".into()]);
    folders.map(|folder| (folder.clone(), Crate::read(&root().join(folder))))
}

#[test]
fn a_crate_uses_only_those_below_it() {
    let found: BTreeSet<_> =
        root().join("actors").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(found, ARROWS.iter().map(|(name, _)| name.into()).collect());
    for (name, allowed) in ARROWS {
        let manifest = std::fs::read_to_string(root().join("actors").join(name).join("Cargo.toml")).unwrap();
        let manifest: toml::Table = toml::from_str(&manifest).unwrap();
        let lists = ["dependencies", "dev-dependencies"].map(|list| manifest.get(list).and_then(toml::Value::as_table));
        for (other, _) in ARROWS.iter().filter(|(other, _)| !allowed.contains(other)) {
            assert!(!lists.iter().flatten().any(|list| list.contains_key(*other)), "{name} uses {other}");
        }
    }
}

#[test]
fn the_tools_are_under_every_lint_of_the_root() {
    let [all, for_tools] =
        ["clippy.toml", "actors/tools/clippy.toml"].map(|file| std::fs::read_to_string(root().join(file)).unwrap());
    let rules: Vec<_> = all.lines().filter(|line| line.contains("path = ")).collect();
    assert!(!rules.is_empty());
    rules.iter().for_each(|rule| assert_contains(&for_tools, rule));
}

#[test]
fn modules_form_no_cycle() {
    for (folder, code) in crates() {
        assert!(code.0.len() > 5, "{} was not read", folder.display());
        assert_eq!(code.cycles(), BTreeSet::new(), "in {}", folder.display());
    }
}

#[test]
fn a_cycle_is_found_however_it_is_spelled() {
    let cycles = |files: &[(&str, &str)]| {
        let path = |name: &str| name.split_terminator('/').map(String::from).collect();
        Vec::from_iter(Crate(files.iter().map(|(name, source)| (path(name), Module::parse(source))).collect()).cycles())
    };
    let with = |root, b| {
        cycles(&[("", root), ("a", "pub use inner::A;"), ("a/inner", "use crate::{b::{self, B}};"), ("b", b)])
    };
    let between_folders = ["a -> b", "b -> a"];
    assert_eq!(with("", "use super::a::A;"), between_folders);
    assert_eq!(with("", "fn f() { vec![crate::a::inner::g()]; }"), between_folders);
    assert_eq!(with("pub use a::A;", "use crate::A;"), between_folders);
    assert_eq!(with("fn f() { b::g() }", "use crate::Own;"), ["b -> mod.rs", "mod.rs -> b"]);
    assert_eq!(with("pub use b::B;", "/// See [`crate::a::A`].\nmod tests { use crate::a::A; }"), [""; 0]);
}

/// A static would outlive the restart of an actor. One that is set once, like a compiled pattern, holds no state.
#[test]
fn no_static_holds_state() {
    let holds_state = |declaration: &&String| {
        ["static mut", "Mutex", "RwLock", "Atomic", "ArcSwap", "Cell", "OnceLock", "Sender"]
            .iter()
            .any(|sign| declaration.contains(sign))
    };
    assert!(holds_state(&&Module::parse("fn f<T: 'static>() { static A: Mutex<u8> = g(); }").statics[0]));
    for (folder, code) in crates() {
        let found: Vec<_> = code.0.values().flat_map(|module| &module.statics).filter(holds_state).collect();
        assert!(found.is_empty(), "in {}: {found:?}", folder.display());
    }
}
