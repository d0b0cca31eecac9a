//! What a command line visibly does, read by a real shell parser and without running it.
//!
//! A line is followed as a shell would: through lists, pipes, subshells, loops, functions, substitutions, `cd`,
//! variables, `sh -c` and launchers such as `sudo`. Every branch counts as taken. What a script or another program does
//! inside is not visible, and neither is a word that only running the line would tell.

mod git;
mod inline_scripts;
mod launchers;
mod line;
mod options;
mod package_managers;
mod scope;
mod syntax;
mod walk;
mod word;
mod writes;

pub use self::git::GitCommand;
pub use self::line::Line;
pub use self::options::Options;
pub use self::word::Word;
pub use self::writes::Write;
