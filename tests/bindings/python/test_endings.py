import gc
import random
import signal
import subprocess
import sys
import time
import warnings

import cleat
from support import PATIENCE, Case, is_running, sandboxes, sleeper, wait_until


def start_program(code, command):
    prelude = f"import cleat, cleat.aio, asyncio, sys, threading; command = {command!r}\n"
    return subprocess.Popen(
        [sys.executable, "-c", prelude + code], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


class CtrlC(Case):
    def test_it_ends_a_program_and_its_command(self):
        for code in (
            "cleat.run(command, input=bytes(1 << 20))",
            "with cleat.Sandbox() as box: box.run(command)",
            "with cleat.Sandbox('named') as box: box.spawn(command).stdout.read()",
            "asyncio.run(cleat.aio.run(command))",
        ):
            command = sleeper()
            with self.subTest(code), start_program(code, command) as program:
                wait_until(lambda command=command: is_running(command))
                program.send_signal(signal.SIGINT)
                self.assertEqual(program.wait(PATIENCE), -signal.SIGINT)
                wait_until(lambda: not sandboxes())
                self.assertFalse(is_running(command))

    def interrupt_after(self, seconds):
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, signal.default_int_handler))
        signal.setitimer(signal.ITIMER_REAL, seconds)

    def test_it_kills_the_command_of_a_program_that_goes_on(self):
        with cleat.Sandbox() as box:
            for method in cleat.Process.wait, cleat.Process.communicate:
                with self.subTest(method), box.spawn(sleeper()) as process:
                    with self.assertRaises(KeyboardInterrupt):
                        self.interrupt_after(0.2)
                        method(process)
                    self.assert_killed(process.wait(PATIENCE))

    def test_it_gets_through_at_any_moment(self):
        command = sleeper()
        with warnings.catch_warnings(), cleat.Sandbox() as box:
            # Between the start and the `with` in run, only the finalizer can kill the command.
            warnings.simplefilter("ignore", ResourceWarning)
            for run in cleat.run, box.run:
                start = time.monotonic()
                run(["true"])
                duration = time.monotonic() - start
                for _ in range(40):
                    with self.assertRaises(KeyboardInterrupt):
                        self.interrupt_after(random.uniform(1e-5, 1.5 * duration))
                        run(["true"])
                        run(command, timeout=PATIENCE)
                    self.assertFalse(is_running(command))


class Forgotten(Case):
    def test_a_sandbox_that_is_collected(self):
        box = cleat.Sandbox()
        process = box.spawn(sleeper())
        with self.assertWarnsRegex(ResourceWarning, box.id):
            del box
            gc.collect()
        self.assert_killed(process.poll())
        self.assertEqual(sandboxes(), [])

    def test_a_command_that_is_collected(self):
        command = sleeper()
        with self.assertWarnsRegex(ResourceWarning, command[1]):
            cleat.spawn(command)
            gc.collect()
        self.assertFalse(is_running(command))

    def test_a_command_that_has_ended_needs_no_close_and_its_pipe_stays_readable(self):
        process = cleat.spawn(["echo", "late"])
        stdout = process.stdout
        process.wait()
        del process
        self.assertEqual(stdout.read(), b"late\n")

    def test_the_end_of_the_program(self):
        for code in (
            "process = cleat.spawn(command)",
            "box = cleat.Sandbox(); box.spawn(command)",
            "box = cleat.Sandbox(); threading.Thread(target=box.run, args=[command], daemon=True).start()",
        ):
            command = sleeper()
            with self.subTest(code), start_program(f"{code}; sys.stdin.read()", command) as program:
                wait_until(lambda command=command: is_running(command))
                self.assertIn("was not closed", program.communicate(timeout=PATIENCE)[1])
                self.assertEqual(program.returncode, 0)
                wait_until(lambda: not sandboxes())
                self.assertFalse(is_running(command))

    def test_a_program_that_is_killed(self):
        command = sleeper()
        with start_program("cleat.Sandbox().run(command)", command) as program:
            wait_until(lambda: is_running(command))
            program.kill()
        wait_until(lambda: not sandboxes())
        self.assertFalse(is_running(command))
