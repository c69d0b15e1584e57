import os
import pickle
import signal
from pathlib import Path

import cleat
from support import Case, detached, is_running, sleeper

M = 1 << 20


def zeros(size):
    return ["head", "-c", str(size), "/dev/zero"]


class Run(Case):
    def test_the_first_example(self):
        r = cleat.run(["python3", "-"], input=b"print(1)", timeout="2s", memory="64M")
        self.assertEqual((r.outcome, r.exit_code, r.signal, r.stdout, r.stderr), ("exited", 0, None, b"1\n", b""))
        self.assertTrue(0 < r.wall_seconds < 2 and 0 < r.cpu_seconds < 2, r)
        self.assertTrue(M < r.max_rss_bytes < 64 * M, r)
        self.assertEqual(r.peak_memory_bytes, r.report["peakMemoryBytes"])
        self.assertEqual((r.report["isolation"], r.report["denied"]), ("namespaces", []))
        self.assertEqual(pickle.loads(pickle.dumps(r)), r)

    def test_requests_through_the_doctor_are_in_the_report(self):
        script = (
            "import socket; s = socket.socket(socket.AF_UNIX); s.connect('/run/cleat/socket');"
            "s.send(b'request\\thost\\texample.com\\twhy not\\n'); s.recv(99)"
        )
        options = {"doctor": True, "expect": "port:80", "permit": "debugging", "why": True}
        expected = [{"kind": "host", "target": "example.com", "reason": "why not", "count": 1}]
        self.assertEqual(cleat.run(["python3", "-c", script], **options).report["requests"], expected)
        with cleat.Sandbox(**options) as box:
            self.assertEqual(box.run(["python3", "-c", script]).report["requests"], expected)
            self.assertEqual(box.run(["true"]).report["requests"], [])

    def test_a_command_that_fails_is_a_result(self):
        r = cleat.run(["sh", "-c", "echo out; echo err >&2; exit 137"])
        self.assertEqual((r.outcome, r.exit_code, r.stdout, r.stderr), ("exited", 137, b"out\n", b"err\n"))
        r = cleat.run(["sh", "-c", "kill -USR1 $$"])
        self.assertEqual((r.outcome, r.exit_code, r.signal), ("signaled", None, signal.SIGUSR1))

    def test_limits_are_outcomes(self):
        left = sleeper()
        self.assertEqual(cleat.run(["sh", "-c", f"{detached(left)} sleep 100"], timeout=0.1).outcome, "timeout")
        self.assertFalse(is_running(left))
        self.assertEqual(cleat.run(["sh", "-c", "while :; do :; done"], cpu_time="50ms").outcome, "cpu-limit")
        self.assertEqual(cleat.run(["python3", "-c", "'a' * 10**8"], memory="32M").outcome, "memory-limit")

    def test_bytes_pass_unchanged_through_all_three_streams_at_once(self):
        data = os.urandom(3 * M)
        r = cleat.run(["tee", "/dev/stderr"], input=bytearray(data))
        self.assertTrue(r.stdout == data and r.stderr == data)

    def test_input_is_empty_by_default_and_need_not_be_read(self):
        self.assertEqual(cleat.run(["wc", "-c"]).stdout, b"0\n")
        self.assertEqual(cleat.run(["wc", "-c"], input=b"").stdout, b"0\n")
        self.assertEqual(cleat.run(["head", "-c", "1"], input=b"x" * M).stdout, b"x")

    def test_streams_can_be_files_and_descriptors(self):
        Path("in").write_bytes(b"text\n")
        with open("in", "rb") as stdin, open("out", "wb") as out:
            r = cleat.run(["sh", "-c", "cat; echo err >&2"], stdin=stdin, stdout=out.fileno(), stderr=cleat.STDOUT)
        self.assertEqual((r.stdout, r.stderr, Path("out").read_bytes()), (b"", b"", b"text\nerr\n"))
        r = cleat.run(["sh", "-c", "echo out; echo err >&2"], stdout=cleat.DEVNULL)
        self.assertEqual((r.stdout, r.stderr), (b"", b"err\n"))

    def test_sigchld_may_be_ignored(self):
        self.addCleanup(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertEqual(cleat.run(["sh", "-c", "exit 3"]).exit_code, 3)


class OutputLimit(Case):
    def assert_cut(self, result, size):
        self.assertEqual((result.outcome, result.report["outcome"]), ("output-limit", "output-limit"))
        self.assertEqual(len(result.stdout) + len(result.stderr), size)

    def test_the_default_counts_both_streams(self):
        self.assert_cut(cleat.run(["sh", "-c", "cat /dev/zero >&2 & cat /dev/zero"]), 64 * M)

    def test_the_default_is_exact(self):
        self.assertEqual(cleat.run(zeros(64 * M)).outcome, "exited")
        self.assert_cut(cleat.run(zeros(64 * M + 1)), 64 * M)

    def test_the_keyword_lowers_and_raises_it(self):
        self.assert_cut(cleat.run(["yes"], output_limit=5), 5)
        self.assert_cut(cleat.run(["cat", "/dev/zero"], output_limit="65M"), 65 * M)

    def test_a_preset_and_a_policy_keep_their_limits(self):
        Path("policy.json").write_text('{"outputLimit": 10}')
        self.assert_cut(cleat.run(["yes"], policy="policy.json"), 10)
        self.assert_cut(cleat.run(["cat", "/dev/zero"], preset="judge"), 16 * M)

    def test_a_policy_raises_it(self):
        Path("policy.json").write_text('{"outputLimit": "65M"}')
        self.assert_cut(cleat.run(["cat", "/dev/zero"], policy="policy.json"), 65 * M)

    def test_there_is_no_default_for_spawn_or_where_nothing_is_captured(self):
        self.assertEqual(cleat.run(zeros(65 * M), stdout=cleat.DEVNULL, stderr=cleat.STDOUT).outcome, "exited")
        with cleat.spawn(zeros(65 * M)) as process:
            self.assertEqual(len(process.communicate()[0]), 65 * M)

    def test_a_sandbox_sets_it_for_its_commands(self):
        for limit, size in (None, 64 * M), (7, 7), ("65M", 65 * M):
            with self.subTest(limit), cleat.Sandbox(output_limit=limit) as box:
                self.assert_cut(box.run(["cat", "/dev/zero"]), size)
