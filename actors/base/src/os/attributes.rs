//! Carrying a file's rights and extended attributes over to the file that replaces it.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{XattrFlags, fgetxattr, fgetxattr_query, flistxattr, flistxattr_query, fremovexattr, fsetxattr};
use rustix::io::Result;

use super::exact;

const ACL: &[u8] = b"system.posix_acl_access";
/// These vouch for the old content, so a write in place would not keep them either.
const OF_CONTENT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];

/// On Linux the ACL is among them. What the process or the file system may not set is left out.
pub fn copy_extended(from: &Path, to: &File) {
    let Ok(from) = exact::open_file(from) else { return };
    let Some(list) = whole(flistxattr_query(&from), |buffer| flistxattr(&from, buffer)) else { return };
    let names = list.split(|byte| *byte == 0).filter(|name| !name.is_empty() && !OF_CONTENT.contains(name));
    if !names.clone().any(|name| name == ACL) {
        // A new file takes its folder's default ACL, which may admit more than the old file did.
        _ = fremovexattr(to, ACL);
    }
    for name in names {
        if let Some(value) = whole(fgetxattr_query(&from, name), |buffer| fgetxattr(&from, name, buffer)) {
            _ = fsetxattr(to, name, &value, XattrFlags::empty());
        }
    }
}

/// Gives a new file its mode, and the owner of the file that it replaces.
pub fn set_rights(file: &File, mode: u32, replaced: Option<&Metadata>) -> io::Result<()> {
    let made = file.metadata()?;
    if let Some(old) = replaced.filter(|old| (old.uid(), old.gid()) != (made.uid(), made.gid())) {
        // Only root may give a file away, but a member of its group may keep the group.
        _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    if made.mode() != mode || mode & 0o6000 != 0 {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

fn whole(size: Result<usize>, read: impl FnOnce(&mut [u8]) -> Result<usize>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; size.ok()?];
    if !bytes.is_empty() {
        let length = read(&mut bytes).ok()?;
        bytes.truncate(length);
    }
    Some(bytes)
}
