//! Taking memory from the system, and giving it back.

pub use memmap2::MmapMut as LargeBuffer;

/// Zeroed bytes, in huge pages where the system has them, which take a third of the time to fill.
pub fn large_buffer(length: usize) -> std::io::Result<LargeBuffer> {
    let buffer = LargeBuffer::map_anon(length)?;
    #[cfg(target_os = "linux")]
    let _ = buffer.advise(memmap2::Advice::HugePage);
    Ok(buffer)
}

/// Gives freed memory back to the system. Unlike other allocators, glibc's keeps what lies between blocks that are in use.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and may be called from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
