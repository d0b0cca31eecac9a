//! Paths and names as the bytes that the disk and git hold, which need not be UTF-8. Nothing here copies.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

#[inline]
pub fn bytes_of(path: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    path.as_ref().as_bytes()
}

#[inline]
pub fn into_bytes(path: impl Into<OsString>) -> Vec<u8> {
    path.into().into_vec()
}

#[inline]
pub fn as_name(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

#[inline]
pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(as_name(bytes))
}

#[inline]
pub fn into_path(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}
