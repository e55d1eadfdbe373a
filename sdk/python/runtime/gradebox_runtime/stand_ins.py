"""Modules that this build of Python lacks. Each can be imported, and fails when it is used."""

import errno
import hashlib
import hmac
import importlib
import os
import sys
from enum import IntEnum
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from .filesystem import descriptors
from .refusals import refuse
from .unavailable import Package

# For each module, the classes and functions that libraries name when they are imported.
_UNUSABLE = {
    "_pyrepl": "",
    "_pyrepl.utils": "disp_str gen_colors",
    "_ssl": "",
    "bz2": "BZ2Compressor BZ2Decompressor BZ2File compress decompress open",
    "ctypes": """
        ARRAY Array BigEndianStructure CDLL CFUNCTYPE LittleEndianStructure POINTER PyDLL Structure
        Union addressof byref cast create_string_buffer create_unicode_buffer get_errno memmove
        memset pointer py_object string_at
    """,
    "ctypes.util": "",
    "fcntl": "ioctl",
    "lzma": "LZMACompressor LZMADecompressor LZMAFile compress decompress open",
    "mmap": "mmap",
    "readline": "",
    "resource": "getrusage prlimit",
    "ssl": """
        MemoryBIO Options SSLObject SSLSession SSLSocket VerifyFlags VerifyMode
        get_default_verify_paths get_server_certificate
    """,
    "termios": "",
}

# These modules are there, but lack functions that libraries import by name.
_LACKING = {
    "hashlib": "scrypt",
    "os": "getloadavg killpg mkfifo setsid statvfs waitstatus_to_exitcode",
    "shutil": "disk_usage",
}

_C_SIZES = {
    1: "bool byte char int8 ubyte uint8",
    2: "int16 short uint16 ushort",
    4: "float int int32 uint uint32 wchar",
    8: "char_p double int64 long longlong size_t ssize_t uint64 ulong ulonglong void_p wchar_p",
    16: "longdouble",
}

_LIMITS = "CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS"


class _Module(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        # tarfile tries each kind of compression in turn, and skips one that it cannot import.
        if name.endswith("File") and sys._getframe(1).f_globals.get("__name__") == "tarfile":
            raise AttributeError(name)
        return super().__getattribute__(name)


class _NativeCode(Package):
    def refuse(self, what: str) -> NoReturn:
        refuse(f"`{what}` needs native code that the sandbox's Python does not have")


_NATIVE_CODE = _NativeCode("python", {"modules": []})


def unusable(module: str, name: str, **attributes: object) -> type:
    """Returns a class whose call ends the grade, unless a package makes it as it is imported."""

    def call(_cls: type, /, *args: object, **kwargs: object) -> object:
        return _NATIVE_CODE.call(f"{module}.{name}", sys._getframe(1), [*args, *kwargs.values()])

    return type(name, (), {"__new__": call, "__module__": module, **attributes})


class _Library:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return unusable("ctypes", name)


def _ctypes() -> dict[str, Any]:
    kinds = {
        f"c_{name}": unusable("ctypes", f"c_{name}", _size=size)
        for size, names in _C_SIZES.items()
        for name in names.split()
    }
    return kinds | {
        "sizeof": lambda kind: getattr(kind, "_size", None) or unusable("ctypes", "sizeof")(),
        "ArgumentError": type("ArgumentError", (Exception,), {"__module__": "ctypes"}),
        **dict.fromkeys(("cdll", "pydll", "pythonapi"), _Library()),
    }


def _resource() -> dict[str, Any]:
    """A limit is kept and not enforced, since the sandbox has its own."""
    limits: dict[int, tuple[int, ...]] = {}
    return {f"RLIMIT_{name}": number for number, name in enumerate(_LIMITS.split())} | {
        "RLIM_INFINITY": -1,
        "RUSAGE_SELF": 0,
        "RUSAGE_CHILDREN": -1,
        "error": OSError,
        "getpagesize": lambda: 4096,
        "getrlimit": lambda kind: limits.get(kind, (-1, -1)),
        "setrlimit": lambda kind, pair: limits.update({kind: tuple(pair)}),
    }


def _fcntl() -> dict[str, Any]:
    """No other process can hold a lock on a file, so taking one always succeeds."""
    numbers = {"LOCK_SH": 1, "LOCK_EX": 2, "LOCK_NB": 4, "LOCK_UN": 8, "FD_CLOEXEC": 1}
    numbers |= {"F_GETFD": 1, "F_SETFD": 2, "F_GETFL": 3, "F_SETFL": 4}

    def fcntl(file: Any, command: int, argument: Any = 0, /) -> int:
        fd = file if isinstance(file, int) else file.fileno()
        opened = descriptors.get(fd)
        if command == numbers["F_GETFL"]:
            access = os.O_RDONLY * opened.can_read | os.O_WRONLY * opened.can_write
            return access | os.O_APPEND * opened.appends
        if command == numbers["F_GETFD"]:
            return int(not descriptors.get_inheritable(fd))
        if command == numbers["F_SETFL"]:
            opened.appends = bool(argument & os.O_APPEND)
        elif command != numbers["F_SETFD"]:
            _NATIVE_CODE.refuse("fcntl.fcntl")
        return 0

    return numbers | {"fcntl": fcntl} | dict.fromkeys(("flock", "lockf"), lambda *_: None)


def _readline() -> dict[str, Any]:
    """Lines are edited only at a terminal, so these settings have nothing to act on."""
    settings = """
        add_history clear_history get_completer parse_and_bind read_history_file set_auto_history
        set_completer set_completer_delims set_history_length set_startup_hook write_history_file
    """
    return {"backend": "readline"} | dict.fromkeys(settings.split(), lambda *_: None)


def _termios() -> dict[str, Any]:
    """No descriptor is a terminal, as when a program's output is piped."""
    error = type("error", (Exception,), {"__module__": "termios"})

    def fail(*_: object) -> NoReturn:
        raise error(errno.ENOTTY, "Inappropriate ioctl for device")

    functions = "tcdrain tcflow tcflush tcgetattr tcgetwinsize tcsendbreak tcsetattr tcsetwinsize"
    numbers = {"TCSANOW": 0, "TCSADRAIN": 1, "TCSAFLUSH": 2, "TCIFLUSH": 0, "ICANON": 2, "ECHO": 8}
    return numbers | {"error": error} | dict.fromkeys(functions.split(), fail)


class _SslContext:
    """HTTP libraries set one up long before they connect, some of them as they are imported."""

    check_hostname = post_handshake_auth = False
    options = verify_flags = verify_mode = 0
    wrap_bio = unusable("ssl", "SSLContext.wrap_bio")
    wrap_socket = unusable("ssl", "SSLContext.wrap_socket")

    def __init__(self, *_: object, **__: object) -> None:
        pass

    load_cert_chain = load_default_certs = load_verify_locations = __init__
    set_alpn_protocols = set_ciphers = set_default_verify_paths = __init__


def _ssl() -> dict[str, Any]:
    error = type("SSLError", (OSError,), {"__module__": "ssl"})
    kinds = ("CertVerification", "EOF", "Syscall", "WantRead", "WantWrite", "ZeroReturn")
    names = [f"SSL{kind}Error" for kind in kinds]
    errors = {name: type(name, (error,), {"__module__": "ssl"}) for name in names}
    makers = ["SSLContext", "create_default_context", "_create_default_https_context"]
    makers += ["_create_stdlib_context", "_create_unverified_context"]
    options = {"OP_NO_SSLv2": 0, "OP_NO_SSLv3": 1 << 25, "OP_NO_COMPRESSION": 1 << 17}
    return (
        errors
        | options
        | dict.fromkeys(makers, _SslContext)
        | {
            "SSLError": error,
            "CertificateError": errors["SSLCertVerificationError"],
            "CERT_NONE": 0,
            "CERT_OPTIONAL": 1,
            "CERT_REQUIRED": 2,
            "HAS_NEVER_CHECK_COMMON_NAME": False,
            "HAS_SNI": False,
            "OPENSSL_VERSION": "none",
            "OPENSSL_VERSION_INFO": (0, 0, 0, 0, 0),
            "OPENSSL_VERSION_NUMBER": 0,
            "PROTOCOL_TLS": 2,
            "PROTOCOL_TLS_CLIENT": 16,
            "PROTOCOL_TLS_SERVER": 17,
            "TLSVersion": IntEnum("TLSVersion", {"TLSv1_2": 771, "TLSv1_3": 772}),
            "Purpose": SimpleNamespace(SERVER_AUTH="serverAuth", CLIENT_AUTH="clientAuth"),
        }
    )


def _pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None
) -> bytes:
    """Follows RFC 8018. CPython takes this function from OpenSSL, which this build lacks."""
    keyed = hmac.new(bytes(memoryview(password)), digestmod=hash_name)
    length = keyed.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError("the iterations and the key length must be greater than 0")
    key = b""
    while len(key) < length:
        block, total = bytes(memoryview(salt)) + (len(key) // keyed.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            step = keyed.copy()
            step.update(block)
            block = step.digest()
            total ^= int.from_bytes(block)
        key += total.to_bytes(keyed.digest_size)
    return key[:length]


def install() -> None:
    vars(hashlib).update(pbkdf2_hmac=_pbkdf2_hmac)
    for name, members in _LACKING.items():
        lacking = {member: unusable(name, member) for member in members.split()}
        vars(importlib.import_module(name)).update(lacking)
    usable = {
        "ctypes": _ctypes(),
        "ctypes.util": {"find_library": lambda _: None},
        "fcntl": _fcntl(),
        "lzma": {"LZMAError": type("LZMAError", (Exception,), {"__module__": "lzma"})}
        | {"FORMAT_AUTO": 0, "FORMAT_XZ": 1, "FORMAT_ALONE": 2, "FORMAT_RAW": 3},
        "mmap": {"ACCESS_READ": 1, "ACCESS_WRITE": 2, "ACCESS_COPY": 3, "PAGESIZE": 4096},
        "readline": _readline(),
        "resource": _resource(),
        "ssl": _ssl(),
        "termios": _termios(),
    }
    for name, members in _UNUSABLE.items():
        module = _Module(name, "A stand-in for a module that needs native code.")
        vars(module).update({member: unusable(name, member) for member in members.split()})
        vars(module).update(usable.get(name, {}), __spec__=ModuleSpec(name, None))
        sys.modules[name] = module
        parent, _, child = name.rpartition(".")
        if parent:
            vars(sys.modules[parent]).update({child: module, "__path__": []})
