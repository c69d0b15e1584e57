"""What the tests of the Python package share."""

import gc
import itertools
import os
import subprocess
import tempfile
import time
import unittest
from contextlib import contextmanager, suppress
from pathlib import Path

import cleat

PATIENCE = 30
_numbers = itertools.count()


def sleeper():
    """A command that does not end, and that no other test runs."""
    return ["sleep", f"{os.getpid() + 1000}.{next(_numbers)}"]


def detached(command):
    """A script that starts the command in a session of its own, in the background."""
    return f"setsid {' '.join(command)} </dev/null >/dev/null 2>&1 &"


def is_running(command):
    wanted = "".join(f"{word}\0" for word in command).encode()
    for path in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if Path("/proc", path, "cmdline").read_bytes() == wanted:
                return True
    return False


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition did not come true"
        time.sleep(0.01)


def command_line(*args):
    return subprocess.check_output([os.environ["CLEAT_PROGRAM"], *args], text=True)


def sandboxes():
    return command_line("list", "-q").split()


def descriptors():
    return len(os.listdir("/proc/self/fd"))


class Case(unittest.TestCase):
    """Each test starts in an empty folder, and fails if it leaves a descriptor or a child."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=os.getcwd())
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.addCleanup(self.assert_nothing_left, descriptors())

    def assert_nothing_left(self, descriptors_before):
        gc.collect()
        self.assertEqual(descriptors(), descriptors_before)
        with self.assertRaises(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)

    def assert_killed(self, result):
        self.assertEqual((result.outcome, result.exit_code, result.signal), ("signaled", None, 9))

    @contextmanager
    def assert_error(self, code):
        with self.assertRaises(cleat.Error) as caught:
            yield caught
        self.assertEqual(caught.exception.code, code, caught.exception)
