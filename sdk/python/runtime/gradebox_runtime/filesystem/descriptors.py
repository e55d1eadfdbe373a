"""File descriptors, and the functions of `os` that take one."""

import errno
import itertools
import os
import stat
from collections.abc import Buffer, Callable
from dataclasses import dataclass
from typing import Any

from .. import account
from ..refusals import refuse
from . import tree
from .tree import File, Folder, Node, error


@dataclass
class OpenFile:
    node: Node
    can_read: bool
    can_write: bool
    appends: bool = False
    position: int = 0
    # If this is set, it gets what is written, and the file stays empty.
    sink: Callable[[bytes], None] | None = None


table: dict[int, OpenFile] = {}

# The permissions that a new file or folder does not get.
creation_mask = 0o022

_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2} | {
    f"{folder}/{number}": number for folder in ("/dev/fd", "/proc/self/fd") for number in range(3)
}


def get(fd: int) -> OpenFile:
    if fd not in table:
        raise error(errno.EBADF)
    return table[fd]


def refuse_dir_fd(*given: int | None) -> None:
    if any(fd is not None for fd in given):
        refuse("`dir_fd` is not supported; give the whole path")


def _add(opened: OpenFile) -> int:
    fd = next(number for number in itertools.count() if number not in table)
    table[fd] = opened
    return fd


def open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    refuse_dir_fd(dir_fd)
    full = tree.absolute(path)
    if full in _STREAMS:
        return dup(_STREAMS[full])
    if full == "/dev/null":
        return _add(OpenFile(File(), True, True, sink=lambda _: None))
    access = flags & os.O_RDWR
    can_read, can_write = access != os.O_WRONLY, access in (os.O_WRONLY, os.O_RDWR)
    try:
        node = tree.find(path, "create" if flags & (os.O_TRUNC | os.O_EXCL) else "open")
    except FileNotFoundError:
        if not flags & os.O_CREAT:
            raise
        folder, name = tree.place(path)
        node = folder.entries[name] = File()
        node.mode = mode & 0o777 & ~creation_mask
        node.touch()
    else:
        if flags & os.O_CREAT and flags & os.O_EXCL:
            raise error(errno.EEXIST, path)
        needed = stat.S_IRUSR * can_read | stat.S_IWUSR * can_write
        if node.mode & needed != needed:
            raise error(errno.EACCES, path)
    if isinstance(node, Folder) and can_write:
        raise error(errno.EISDIR, path)
    if isinstance(node, File):
        if flags & os.O_DIRECTORY:
            raise error(errno.ENOTDIR, path)
        if can_write and flags & os.O_TRUNC:
            node.edit().clear()
    return _add(OpenFile(node, can_read, can_write, bool(flags & os.O_APPEND)))


def close(fd: int) -> None:
    get(fd)
    del table[fd]


def dup(fd: int, /) -> int:
    return _add(get(fd))


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    table[fd2] = get(fd)
    return fd2


def _file(opened: OpenFile, is_allowed: bool) -> File:
    if not is_allowed:
        raise error(errno.EBADF)
    if not isinstance(opened.node, File):
        raise error(errno.EISDIR)
    return opened.node


def pread(fd: int, length: int, offset: int, /) -> bytes:
    opened = get(fd)
    if length < 0 or offset < 0:
        raise error(errno.EINVAL)
    return bytes(_file(opened, opened.can_read).content()[offset : offset + length])


def read(fd: int, length: int, /) -> bytes:
    opened = get(fd)
    data = pread(fd, length, opened.position)
    opened.position += len(data)
    return data


def readinto(fd: int, buffer: Buffer, /) -> int:
    view = memoryview(buffer).cast("B")
    data = read(fd, len(view))
    view[: len(data)] = data
    return len(data)


def pwrite(fd: int, data: Buffer, offset: int, /) -> int:
    opened, written = get(fd), bytes(memoryview(data))
    if opened.sink:
        opened.sink(written)
    else:
        content = _file(opened, opened.can_write).edit()
        if offset > len(content):
            content += bytes(offset - len(content))
        content[offset : offset + len(written)] = written
    return len(written)


def write(fd: int, data: Buffer, /) -> int:
    opened = get(fd)
    if opened.appends:
        lseek(fd, 0, os.SEEK_END)
    length = pwrite(fd, data, opened.position)
    opened.position += length
    return length


def lseek(fd: int, position: int, whence: int, /) -> int:
    opened = get(fd)
    if whence == os.SEEK_CUR:
        position += opened.position
    elif whence == os.SEEK_END:
        position += len(_file(opened, True).content())
    if position < 0 or whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
        raise error(errno.EINVAL)
    opened.position = position
    return position


def ftruncate(fd: int, length: int, /) -> None:
    opened = get(fd)
    if length < 0 or not opened.can_write:
        raise error(errno.EINVAL)
    content = _file(opened, True).edit()
    content[length:] = bytes(max(length - len(content), 0))


def fsync(fd: Any) -> None:
    get(fd if isinstance(fd, int) else fd.fileno())


def isatty(_fd: int, /) -> bool:
    return False


def fstat(fd: int) -> os.stat_result:
    return status(get(fd).node)


def status(node: Node) -> os.stat_result:
    if isinstance(node, File):
        kind, size = stat.S_IFREG, len(node.content())
    else:
        kind, size = stat.S_IFDIR, 4096
    extra: dict[str, float] = {"st_blksize": 4096, "st_blocks": (size + 511) // 512}
    for name in ("st_atime", "st_mtime", "st_ctime"):
        extra |= {name: node.modified, f"{name}_ns": int(node.modified * 1e6) * 1000}
    fields = (
        kind | node.mode,
        node.inode,
        1,
        1,
        account.ID,
        account.ID,
        size,
        *[int(node.modified)] * 3,
    )
    return os.stat_result(fields, extra)


def get_blocking(fd: int, /) -> bool:
    get(fd)
    return True


def get_inheritable(fd: int, /) -> bool:
    get(fd)
    return fd <= 2


def _set_flag(fd: int, _value: bool, /) -> None:
    """No read here can block, and no other program can inherit a descriptor."""
    get(fd)


def closerange(low: int, high: int, /) -> None:
    for fd in [fd for fd in table if low <= fd < high]:
        close(fd)


def umask(mask: int, /) -> int:
    global creation_mask
    before, creation_mask = creation_mask, mask & 0o777
    return before


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(open, close, dup, dup2, pread, read, readinto, pwrite, write, lseek, ftruncate),
        *(fsync, isatty, fstat, get_blocking, get_inheritable, closerange, umask),
    )
} | {"fdatasync": fsync, "set_blocking": _set_flag, "set_inheritable": _set_flag}
