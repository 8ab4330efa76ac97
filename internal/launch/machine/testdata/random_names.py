"""Opens random names for reading, in a tree of links that it makes, and prints what comes of each.

Usage: random_names.py SEED COUNT
"""
import ctypes
import errno
import fcntl
import os
import random
import sys

# A confined process has no capabilities, so the control gives up its own.
ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())

STEPS = 5
top = os.getcwd() + "/up" * (2 * STEPS)  # so that no name leaves the project
os.makedirs(top + "/a/a")
os.chdir(top)
for name in "f", "a/f", "a/a/f":
    with open(name, "w") as file:
        file.write(name)
for link, target in {"l": "a/a", "a/l": "../f", "a/a/l": top + "/a", "gone": "nothing", "loop": "loop", "a/dot": "."}.items():
    os.symlink(target, link)
os.mkdir("shut", 0o600)
os.mkfifo("a/pipe")
top_fd = os.open(".", os.O_RDONLY)

draw = random.Random(int(sys.argv[1]))
NAMES = ["a", "a", "a", "l", "l", "f", "..", "..", ".", "", "gone", "loop", "dot", "shut", "pipe", "nothing"]
for _ in range(int(sys.argv[2])):
    rest = "/".join(draw.choice(NAMES) for _ in range(draw.randint(1, STEPS))).lstrip("/")
    flags = sum(flag for flag in (os.O_NOFOLLOW, os.O_DIRECTORY, os.O_NONBLOCK) if draw.random() < 0.25)
    if "pipe" in rest:
        flags |= os.O_NONBLOCK
    start, folder = draw.choice([("", None), ("", top_fd), (top + "/", None)])
    try:
        fd = os.open(start + rest, flags, dir_fd=folder)
        result = os.path.relpath(os.readlink(f"/proc/self/fd/{fd}"), top), fcntl.fcntl(fd, fcntl.F_GETFL) & (os.O_NONBLOCK | os.O_ACCMODE)
        os.close(fd)
    except OSError as error:
        result = errno.errorcode[error.errno]
    print(repr(rest), bool(start), flags, result)
