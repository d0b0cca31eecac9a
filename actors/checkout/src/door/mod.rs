//! The one door to the disk: it turns a caller's path into a confined [`Place`], and says which files are secret.
//!
//! Only this folder can make a `Place`, and it checks each one that it makes.

mod enter;
mod missing;
mod place;
mod protection;
mod resolve;
mod rules;
mod secrets;
mod stream;

pub use place::Place;
pub use rules::{Confinement, Door};
pub(crate) use stream::{Measured, PIECE_BYTES};
