//! The notice for a change that turns a file which parsed into one which does not.

use super::check::Check;
use super::languages::Language;
use crate::access::Access;
use crate::naming::notice_names;
use crate::node::Step;
use crate::notebook;
use crate::write::Draft;

impl Access {
    /// Tells the author which files the change has left with a syntax error. It blocks.
    pub fn notice_syntax_errors(&self, draft: &Draft) {
        let (mut check, mut broken) = (Check::new(), Vec::new());
        for Step { path, before, after } in draft.steps() {
            let is_edit = [before, after].iter().all(|node| node.is_some_and(|node| node.is_file()));
            let (before, after) = (draft.content(*before), draft.content(*after));
            let line = match Language::of_path(path) {
                _ if !is_edit => None,
                Some(_) if !self.door.is_secret(path) => check.broken_line(path, before, after),
                _ => notebook::is_notebook(path).then(|| notebook::broken_line(before, after)).flatten(),
            };
            broken.extend(line.map(|line| format!("{}:{line}", self.door.show(path))));
        }
        notice_names(&self.notices, "After this change there is a syntax error near", broken.into_iter());
        if check.skipped > 0 && draft.steps().len() > 1 {
            self.notices.add(format!("{} of the changed files were not checked for syntax errors.", check.skipped));
        }
    }
}
