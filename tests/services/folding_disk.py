"""Mounts a folder as a disk that keeps each name's spelling but ignores case and normal form, as a Mac's does.

Usage: folding_disk.py STORE MOUNT. It serves until it is unmounted.
"""

import os
import sys
import unicodedata

import mfusepy

STAT_FIELDS = ["st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size"]


def folded(name):
    return unicodedata.normalize("NFD", name.casefold())


class FoldingDisk(mfusepy.Operations):
    use_ns = True

    def __init__(self, store):
        self.store = store

    def real(self, path):
        at = self.store
        for name in filter(None, path.split("/")):
            stored = os.listdir(at) if os.path.isdir(at) else []
            at = os.path.join(at, next((other for other in stored if folded(other) == folded(name)), name))
        return at

    def init_with_config(self, conn_info, config):
        # The kernel takes each spelling for a file of its own, so it must remember none.
        config.entry_timeout = config.attr_timeout = config.negative_timeout = 0
        config.use_ino = config.hard_remove = 1

    def getattr(self, path, fh=None):
        stat = os.lstat(self.real(path)) if path else os.fstat(fh)
        times = {name: getattr(stat, f"{name}_ns") for name in ["st_atime", "st_mtime", "st_ctime"]}
        return {name: getattr(stat, name) for name in STAT_FIELDS} | times

    def readdir(self, path, fh):
        entries = os.scandir(self.real(path))
        return [(entry.name, {"st_ino": entry.inode(), "st_mode": os.lstat(entry).st_mode}, 0) for entry in entries]

    def rename(self, old, new):
        source, target = self.real(old), self.real(new)
        if source == target:
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def open(self, path, flags):
        return os.open(self.real(path), flags)

    def create(self, path, mode, flags=None):
        return os.open(self.real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)

    def truncate(self, path, length, fh=None):
        os.truncate(self.real(path), length)

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)

    def rmdir(self, path):
        os.rmdir(self.real(path))

    def unlink(self, path):
        os.unlink(self.real(path))

    def chmod(self, path, mode):
        os.chmod(self.real(path), mode)

    def utimens(self, path, times=None):
        os.utime(self.real(path), **({"ns": times} if times else {}))

    def symlink(self, path, target):
        os.symlink(target, self.real(path))

    def readlink(self, path):
        return os.readlink(self.real(path))

    def link(self, path, existing):
        os.link(self.real(existing), self.real(path))


if __name__ == "__main__":
    mfusepy.FUSE(FoldingDisk(sys.argv[1]), sys.argv[2], foreground=True, nothreads=True)
