"""Models of Python's library, by dotted name. Only what is listed here is ever called on a script's behalf."""

import sys

from forensics.replay.programs.python.library import (
    archives,
    arguments,
    containers,
    files,
    folders,
    formats,
    functions,
    network,
    path_names,
    patterns,
    processes,
    system,
    text,
)
from forensics.replay.programs.python.machine import Library, words

_FAMILIES = (
    *(archives, arguments, containers, files, folders, formats, functions),
    *(network, path_names, patterns, processes, system, text),
)
FUNCTIONS: Library = {name: model for each in _FAMILIES for name, model in each.FUNCTIONS.items()}
PROPERTIES: Library = {name: model for each in _FAMILIES for name, model in getattr(each, "PROPERTIES", {}).items()}
MODULES = frozenset(name.partition(".")[0] for name in FUNCTIONS)
_THIRD_PARTIES = ("requests", "httpx", "aiohttp", "urllib3", "yaml", "toml", "tomli", "tomli_w", "dotenv", "tqdm")

# Methods that show an unknown value to be a path, and those that put something into it.
PATH_ONLY = words(
    "unlink rmdir read_text read_bytes write_text write_bytes touch mkdir glob rglob iterdir symlink_to rename open"
)
MUTATORS = words("append add extend update insert setdefault write attach set_content add_attachment")

# Whatever of these has no model changes no file and sends nothing.
_HARMLESS_MODULES = words(
    """__future__ abc argparse array ast base64 binascii bisect builtins bz2 calendar cmath codecs collections
    colorsys concurrent configparser contextlib copy csv dataclasses datetime decimal difflib dis email enum errno
    fcntl fnmatch fractions functools gc getopt getpass glob graphlib grp gzip hashlib heapq hmac html inspect io
    ipaddress itertools json keyword locale logging lzma math mimetypes numbers operator platform plistlib pprint pwd
    queue quopri random re reprlib resource secrets select shlex signal site ssl stat statistics string struct sys
    sysconfig textwrap threading time timeit token tokenize tomllib traceback types typing unicodedata uuid warnings
    weakref xml zlib zoneinfo yaml toml tomli dotenv tqdm packaging"""
)
_HARMLESS_PREFIXES = words(
    """os.path. os.get os.uname os.cpu_count os.urandom os.umask os.isatty os.strerror os.chmod os.chown os.utime
    os.fsync os.close os.fstat os.kill os.times os.environ. shutil.which shutil.disk_usage shutil.get_ shutil.copymode
    shutil.copystat shutil.chown urllib.parse. urllib.error. urllib.request.HTTP urllib.request.ProxyHandler
    urllib.request.install_opener http.HTTPStatus http.cookie socket.get socket.inet_ socket.setdefaulttimeout
    importlib.metadata. importlib.util.find_spec subprocess.list2cmdline requests.auth. requests.exceptions.
    asyncio.sleep asyncio.gather asyncio.create_task asyncio.wait asyncio.to_thread asyncio.Semaphore asyncio.Lock
    requests.utils. zipfile.is_zipfile zipfile.ZipInfo tarfile.is_tarfile tarfile.TarInfo"""
)


def knows(name: str) -> bool:
    return name in FUNCTIONS or name in PROPERTIES


def is_method(name: str) -> bool:
    return knows(name) and not is_standard(name) and name.partition(".")[0] not in _THIRD_PARTIES


def is_harmless(name: str) -> bool:
    return name.partition(".")[0] in _HARMLESS_MODULES or name.startswith(_HARMLESS_PREFIXES)


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names
