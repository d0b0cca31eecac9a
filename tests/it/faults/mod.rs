//! Faults that cut across the features: kills, a full disk, and input that is mangled or odd.

#[cfg(target_os = "linux")]
mod full_disk;
mod kills;
mod mangled;
mod mangler;
mod team;
