import signal
import subprocess
import sys

import cleat
from support import PATIENCE, Case, detached, is_running, sleeper, wait_until


class Process(Case):
    def test_a_conversation_needs_no_flush(self):
        with cleat.spawn(["cat"]) as process:
            self.assertEqual(process.args, ["cat"])
            for line in b"one\n", b"two\n":
                process.stdin.write(line)
                self.assertEqual(process.stdout.readline(), line)
            self.assertIsNone(process.poll())
            process.stdin.close()
            result = process.wait()
        self.assertEqual(result.exit_code, 0)
        self.assertEqual((process.poll(), process.wait()), (result, result))
        self.assertTrue(process.stdout.closed and process.stderr.closed)

    def test_a_wait_that_is_over_leaves_the_command_running(self):
        with cleat.spawn(["cat"]) as process:
            for timeout in -1, 0, 0.02:
                with self.assertRaises(subprocess.TimeoutExpired):
                    process.wait(timeout)
            self.assertEqual(process.communicate(b"alive", timeout=1e12), (b"alive", b""))

    def test_communicate_loses_nothing_to_a_timeout_or_to_the_buffer(self):
        script = "trap 'wc -c; exit' USR1; printf 'one\\ntwo\\n'; while :; do sleep 0.01; done"
        with cleat.spawn(["sh", "-c", script]) as process:
            self.assertEqual(process.stdout.readline(), b"one\n")
            with self.assertRaises(cleat.TimeoutExpired):
                process.communicate(b"x" * 1000000, timeout=0.05)
            with self.assertRaisesRegex(ValueError, "only once"):
                process.communicate(b"more")
            process.send_signal(signal.SIGUSR1)
            self.assertEqual(process.communicate(), (b"two\n1000000\n", b""))
            self.assertEqual(process.wait().stdout, b"two\n1000000\n")

    def test_endless_output_does_not_outlast_a_timeout(self):
        with cleat.spawn(["yes"]) as process, self.assertRaises(cleat.TimeoutExpired):
            process.communicate(timeout=0.001)

    def test_kill_ends_the_tree_even_with_full_pipes(self):
        left = sleeper()
        with cleat.spawn(["sh", "-c", f"{detached(left)} yes"]) as process:
            wait_until(lambda: is_running(left))
            process.kill()
            self.assert_killed(process.wait(PATIENCE))
            self.assertFalse(is_running(left))

    def test_leaving_the_block_kills_before_it_closes_the_input(self):
        with cleat.spawn(["cat"]) as process:
            pass
        self.assert_killed(process.poll())
        process.kill()
        process.send_signal(signal.SIGTERM)
        process.close()

    def test_signals(self):
        with cleat.spawn(sleeper()) as process:
            with self.assert_error("invalid-value"):
                process.send_signal(signal.SIGSTOP)
            with self.assertRaises(ValueError):
                process.send_signal((1 << 32) + signal.SIGKILL)
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait().signal, signal.SIGTERM)

    def test_a_pipeline(self):
        with cleat.spawn(["echo", "piped"]) as first:
            self.assertEqual(cleat.run(["tr", "a-z", "A-Z"], stdin=first.stdout).stdout, b"PIPED\n")

    def test_none_is_the_callers_stream(self):
        code = "import cleat; cleat.run(['tee', '/dev/stderr'], stdin=None, stdout=None, stderr=None)"
        done = subprocess.run([sys.executable, "-c", code], input=b"mine", capture_output=True)
        self.assertEqual((done.stdout, done.stderr), (b"mine", b"mine"))

    def test_a_terminal_can_be_resized(self):
        script = "trap 'stty size >&2; exit' WINCH; stty size; while :; do sleep 0.01; done"
        with cleat.spawn(["sh", "-c", script], tty=True, rows=30) as process:
            self.assertIsNone(process.stderr)
            self.assertEqual(process.stdout.readline(), b"30 80\r\n")
            process.resize(50, 132)
            self.assertEqual(process.stdout.readline(), b"50 132\r\n")
