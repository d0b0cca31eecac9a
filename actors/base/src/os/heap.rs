//! The memory that this process has freed.

/// Gives it back to the system. Unlike other allocators, glibc's keeps what lies between blocks that are in use.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
