import errno
import os
import pickle
import socket
import warnings
from datetime import timedelta
from pathlib import Path

import cleat
from support import PATIENCE, Case, sandboxes


class Keywords(Case):
    def test_arguments_stay_text(self):
        words = ['"; $(id) \\', "two\nlines", "é😀", "", Path("a b"), b"bytes"]
        r = cleat.run(("printf", "%s\\0", *words))
        self.assertEqual(r.stdout.split(b"\0")[:-1], [os.fsencode(word) for word in words])

    def test_paths_come_alone_or_in_any_collection(self):
        Path("file").write_text("shared")
        for paths in "file", b"file", Path("file"), ["file"], (Path("file"),), Path().glob("f*"):
            with self.subTest(paths):
                self.assertEqual(cleat.run(["cat", Path("file").resolve()], ro=paths).stdout, b"shared")
        self.assertEqual(cleat.run(["cat", "/f"], ro_try=["absent", "file:/f"]).stdout, b"shared")

    def test_variables_come_as_a_mapping_or_as_for_the_flag(self):
        os.environ["PASSED"] = "on"
        show = ["sh", "-c", 'echo "$A,$B,$C,$PASSED"']
        variables = {"A": 'x="y"', "B": 3, "C": Path("/c"), "PASSED": True}
        self.assertEqual(cleat.run(show, env=variables).stdout, b'x="y",3,/c,on\n')
        self.assertEqual(cleat.run(show, env=["A=1", "PASSED"]).stdout, b"1,,,on\n")
        self.assertEqual(cleat.run(show, env="A=1").stdout, b"1,,,\n")

    def test_numbers_times_and_none(self):
        self.assertEqual(cleat.run(["sh", "-c", "ulimit -n"], open_files=17, memory=None).stdout, b"17\n")
        self.assertEqual(cleat.run(["sleep", "100"], timeout=timedelta(milliseconds=20)).outcome, "timeout")

    def test_one_descriptor_needs_no_list(self):
        with open("passed", "wb") as file:
            os.set_inheritable(file.fileno(), True)
            cleat.run(["bash", "-c", f"echo hello >&{file.fileno()}"], pass_fd=file.fileno())
        self.assertEqual(Path("passed").read_text(), "hello\n")


class Network(Case):
    def listen(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        listener.settimeout(PATIENCE)
        return listener, listener.getsockname()[1]

    def accept(self, listener):
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as stream:
            connection.settimeout(PATIENCE)
            return stream.readline()

    def test_allow_opens_one_port_and_the_report_has_what_was_refused(self):
        listener, port = self.listen()
        command = ["bash", "-c", f"echo hello >/dev/tcp/localhost/{port}; : </dev/tcp/refused.test/80"]
        with cleat.Sandbox(allow=[f"localhost:{port}"]) as box:
            for r in box.run(command), cleat.run(command, allow=f"localhost:{port}"):
                self.assertEqual(self.accept(listener), b"hello\n")
                self.assertEqual([(d["kind"], d["target"]) for d in r.report["denied"]], [("network", "refused.test")])

    def test_publish_leads_to_a_server_inside(self):
        listener, port = self.listen()
        listener.close()
        code = "import socket; s = socket.create_server(('', 8000)); print(flush=True); s.accept()[0].send(b'inside')"
        with cleat.Sandbox(publish=f"{port}:8000") as box, box.spawn(["python3", "-c", code]) as server:
            server.stdout.readline()
            with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
                self.assertEqual(connection.recv(6, socket.MSG_WAITALL), b"inside")

    def test_upstream_proxy_is_asked_for_the_connection(self):
        listener, port = self.listen()
        command = ["bash", "-c", "cat </dev/tcp/203.0.113.2/80"]
        with cleat.spawn(command, allow="203.0.113.2", upstream_proxy=f"http://127.0.0.1:{port}"):
            self.assertEqual(self.accept(listener), b"CONNECT 203.0.113.2:80 HTTP/1.1\r\n")


class Refusals(Case):
    def test_wrong_types(self):
        for command in "ls -l", b"ls", Path("ls"), None:
            with self.subTest(command), self.assertRaisesRegex(TypeError, "must be a list"):
                cleat.run(command)
        for keyword, value in ("input", "text"), ("memory", object()), ("stdout", "out.txt"), ("command", ["id"]):
            with self.subTest(keyword), self.assertRaisesRegex(TypeError, keyword):
                cleat.run(["true"], **{keyword: value})

    def test_keywords_of_subprocess_say_what_to_do_instead(self):
        for keyword, hint in ("text", "decode"), ("capture_output", "by default"), ("shell", '"sh", "-c"'):
            with self.subTest(keyword), self.assertRaisesRegex(TypeError, hint):
                cleat.run(["true"], **{keyword: True})

    def test_what_would_change_its_meaning_on_the_way(self):
        with self.assertRaisesRegex(ValueError, "colon"):
            cleat.validate(rw=[Path("/usr:/mnt")])
        with self.assertRaisesRegex(ValueError, "null"):
            cleat.Sandbox.attach("a\0b")
        with self.assertRaisesRegex(ValueError, "stdout"):
            cleat.run(["true"], stdout=(1 << 32) + 1)
        with self.assertRaisesRegex(ValueError, "stdin"):
            cleat.run(["true"], stdin=cleat.STDOUT)
        with self.assertRaisesRegex(ValueError, "not both"):
            cleat.run(["true"], stdin=0, input=b"")
        for word in "a\0b", b"\xff":
            with self.subTest(word), self.assertRaises(cleat.Error) as caught:
                cleat.run(["echo", word])
            self.assertEqual(caught.exception.kind, "config")

    def test_an_error_has_its_parts(self):
        with self.assert_error("path-unusable") as caught:
            cleat.validate(ro="/absent")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(
            (error.code, error.kind, error.operation, error.errno, error.field),
            ("path-unusable", "config", "validate", errno.ENOENT, "ro"),
        )
        self.assertIn("/absent", error.message)

    def test_cleat_judges_the_keywords(self):
        with self.assert_error("unknown-key") as caught:
            cleat.run(["true"], cpu_tim=1)
        error = caught.exception
        self.assertEqual((error.field, error.errno), ("cpuTim", None))
        self.assertIn("cpuTime", error.remedy)
        self.assertEqual(str(error), f"{error.message}; {error.remedy}")

    def test_a_command_that_cannot_start(self):
        with self.assert_error("program-not-found"):
            cleat.run(["no-such-program"])
        with self.assert_error("missing-value"):
            cleat.run([])

    def test_check_and_validate(self):
        self.assertIsNone(cleat.check())
        self.assertIsNone(cleat.check(preset="judge"))
        self.assertIsNone(cleat.validate(rw=".", timeout=1))
        with self.assert_error("isolation-unavailable"):
            cleat.check(require_isolation="hardware", backend="namespaces")


class Warnings(Case):
    CONFLICT = {"ro": ".", "rw": "."}

    def test_each_comes_once_and_names_the_caller(self):
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            cleat.run(["true"], **self.CONFLICT)
            with cleat.Sandbox(**self.CONFLICT) as box:
                box.run(["true"])
        self.assertEqual([(each.category, each.filename) for each in seen], [(cleat.SandboxWarning, __file__)] * 2)
        self.assertIn("ro wins", str(seen[0].message))

    def test_one_that_is_raised_leaves_no_sandbox(self):
        with self.assertRaises(cleat.SandboxWarning):
            cleat.Sandbox("warned", **self.CONFLICT)
        self.assertEqual(sandboxes(), [])
