//! The extension in which the index remembers the tree of each folder.

use bstr::ByteSlice;

pub const NAME: &[u8; 4] = b"TREE";

/// The extension without the trees of the folders that `has_changed`. It is given their paths with a closing slash, or
/// the empty path for the top.
pub fn forgetting(mut data: &[u8], id_bytes: usize, has_changed: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let (mut kept, mut path) = (Vec::with_capacity(data.len()), Vec::new());
    // A folder is followed by those in it. For each that is not finished: its path's length, and how many are to come.
    let mut open = Vec::<(usize, usize)>::new();
    while !data.is_empty() {
        let (name, rest) = data.split_once_str("\0")?;
        let (counts, rest) = rest.split_once_str("\n")?;
        let (files, folders) = counts.split_once_str(" ")?;
        let rest = if files.starts_with(b"-") { rest } else { rest.get(id_bytes..)? };
        while open.pop_if(|(_, to_come)| *to_come == 0).is_some() {}
        if let Some((length, to_come)) = open.last_mut() {
            *to_come -= 1;
            path.truncate(*length);
            path.extend(name.iter().chain(b"/"));
        }
        open.push((path.len(), folders.to_str().ok()?.parse().ok()?));
        if has_changed(&path) {
            kept.extend([name, b"\0-1 ", folders, b"\n"].concat());
        } else {
            kept.extend_from_slice(&data[..data.len() - rest.len()]);
        }
        data = rest;
    }
    Some(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folders_above_a_change_are_forgotten() {
        let before = b"\x004 2\nIDa\x002 1\nIDb\x001 0\nIDb\x00-1 1\nc\x001 0\nID";
        let after = forgetting(before, 2, |folder| b"b/c/file".starts_with(folder)).unwrap();
        assert_eq!(after.as_bstr(), "\0-1 2\na\x002 1\nIDb\x001 0\nIDb\0-1 1\nc\0-1 0\n");
        assert_eq!(forgetting(&before[..6], 2, |_| false), None);
    }
}
