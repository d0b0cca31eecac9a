//! Every call that is particular to a platform. A port to another one would change this folder alone.

pub mod durable;
pub mod exact;
pub mod sqlite_file;
pub mod umask;
