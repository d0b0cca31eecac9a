//! Showing a file: a page of its text or an image, with its secrets hidden.

mod built_in;
mod excerpt;
mod file;
mod page;
pub mod picture;

pub use page::{Content, Image, Page, Window};
