//! Refusing a dependency by which something would wait for itself.

use std::collections::VecDeque;

use base::{Error, Result};
use foldhash::{HashMap, HashMapExt};

use crate::store::{Dependencies, Store};

const STEPS_SHOWN: usize = 12;

/// An edge leads from what waits to what it waits for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'a> {
    Task(&'a str),
    /// An entry's tasks may begin.
    Start(&'a str),
    /// An entry's tasks are done, and those of all that it depends on.
    End(&'a str),
}

/// Call it after storing a task's blockers or entry. Closed tasks count too, since they may be opened again.
pub(crate) fn check_task(store: &Store, task: &str) -> Result<()> {
    if !store.may_be_on_cycle(task)? {
        return Ok(());
    }
    refuse(path(&store.dependencies()?, Node::Task(task), Node::Task(task)))
}

/// Call it after storing that `source` depends on `target`.
pub(crate) fn check_link(store: &Store, source: &str, target: &str) -> Result<()> {
    let dependencies = store.dependencies()?;
    let back = path(&dependencies, Node::End(target), Node::Start(source));
    refuse(back.map(|back| [back, vec![Node::End(target)]].concat()))
}

fn refuse(cycle: Option<Vec<Node>>) -> Result<()> {
    let Some(cycle) = cycle else { return Ok(()) };
    let name = |node: &Node| match node {
        Node::Task(id) => format!("task {id:.8}"),
        Node::Start(id) | Node::End(id) => format!("entry {id:.8}"),
    };
    let mut steps = Vec::from_iter(cycle.iter().map(name));
    steps.dedup();
    if steps.len() > STEPS_SHOWN {
        steps.splice(STEPS_SHOWN / 2..steps.len() - STEPS_SHOWN / 2, ["…".into()]);
    }
    let chain = if let [alone] = &steps[..] { format!("{alone} → itself") } else { steps.join(" → ") };
    Err(Error::invalid(format!("That would form a cycle, in which each waits for the next: {chain}"))
        .hint("Nothing was changed."))
}

/// The shortest way of one step or more, with both its ends.
fn path<'a>(dependencies: &'a Dependencies, from: Node<'a>, to: Node<'a>) -> Option<Vec<Node<'a>>> {
    let edges = edges(dependencies);
    let (mut reached_from, mut queue) = (HashMap::new(), VecDeque::from([from]));
    while let Some(node) = queue.pop_front() {
        for next in edges.get(&node).into_iter().flatten() {
            if *next == to {
                let back = std::iter::successors(Some(node), |node| (*node != from).then(|| reached_from[node]));
                return Some(Vec::from_iter(back).into_iter().rev().chain([to]).collect());
            }
            reached_from.entry(*next).or_insert_with(|| {
                queue.push_back(*next);
                node
            });
        }
    }
    None
}

/// Tasks that neither block nor are blocked can be left out: a way through one is a way through its entry.
fn edges(Dependencies { blockers, entries_of_tasks, links }: &Dependencies) -> HashMap<Node<'_>, Vec<Node<'_>>> {
    let mut edges = HashMap::<_, Vec<_>>::new();
    let mut add = |from, to| edges.entry(from).or_default().push(to);
    for (task, blocker) in blockers {
        add(Node::Task(task), Node::Task(blocker));
    }
    for (task, entry) in entries_of_tasks {
        add(Node::Task(task), Node::Start(entry));
        add(Node::End(entry), Node::Task(task));
    }
    for (source, target) in links {
        add(Node::Start(source), Node::End(target));
        add(Node::End(source), Node::Start(source));
    }
    edges
}
