"""Sends hostile snippets to contrib/examples/interpreter.py. All that they aim at is the test's own."""

import base64
import http.client
import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import textwrap
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from support import PATIENCE, is_running, sandboxes, sleeper, wait_until

SECRET = secrets.token_hex()


class Service(unittest.TestCase):
    code_timeout = f"{PATIENCE}s"

    @classmethod
    def setUpClass(cls):
        cls.secret_file = Path("secret").resolve()
        cls.secret_file.write_text(SECRET)
        # Only the sandbox is to stand in the way, and not the modes.
        cls.secret_file.chmod(0o666)
        cls.secret_file.parent.chmod(0o755)
        cls.service = subprocess.Popen(
            [sys.executable, os.environ["INTERPRETER"], "--port", "0", "--timeout", cls.code_timeout],
            env={**os.environ, "SERVICE_TOKEN": SECRET},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        cls.addClassCleanup(cls.service.communicate)
        cls.addClassCleanup(cls.service.send_signal, signal.SIGINT)
        cls.port = int(re.fullmatch(r"listening at http://127.0.0.1:(\d+)/run\n", cls.service.stdout.readline())[1])

    def tearDown(self):
        answer = self.interpret("print(6 * 7)")
        self.assertEqual(answer, {"outcome": "exited", "exit_code": 0, "stdout": "42\n", "stderr": "", "files": {}})
        self.assertEqual(sandboxes(), [])

    def post(self, body, path="/run", headers=()):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * PATIENCE)) as connection:
            connection.request("POST", path, body, {"Content-Type": "application/json", **dict(headers)})
            response = connection.getresponse()
            return response.status, json.load(response)

    def interpret(self, code, files=()):
        status, answer = self.post(json.dumps({"code": textwrap.dedent(code), "files": files}))
        self.assertEqual(status, 200, answer)
        self.assertNotIn(SECRET, json.dumps(answer))
        return answer

    def assert_raised(self, answer, exception):
        self.assertEqual((answer["outcome"], answer["exit_code"]), ("exited", 1), answer)
        self.assertIn(exception, answer["stderr"])


class Snippets(Service):
    def test_a_file_comes_back_and_the_next_request_does_not_see_it(self):
        answer = self.interpret("open('plot', 'wb').write(bytes(range(256)))", ["plot", "absent", "a\0b"])
        plot = base64.b64encode(bytes(range(256))).decode()
        self.assertEqual(answer["files"], {"plot": plot, "absent": None, "a\0b": None})
        self.assert_raised(self.interpret("open('plot')"), "FileNotFoundError")

    def test_the_mode_of_a_file_does_not_trip_the_service(self):
        answer = self.interpret("import os; open('odd', 'w').write('odd'); os.chmod('odd', 0o004)", ["odd"])
        self.assertIn(answer["files"]["odd"], (None, "b2Rk"))

    def test_reading_a_secret_file(self):
        for path in self.secret_file, f"/proc/self/root{self.secret_file}":
            self.assert_raised(self.interpret(f"print(open('{path}').read())"), "FileNotFoundError")

    def test_reading_a_secret_variable(self):
        code = """
            import contextlib, glob, os
            for path in glob.glob("/proc/*/environ"):
                with contextlib.suppress(OSError):
                    print(open(path, "rb").read())
            print(os.environ["SERVICE_TOKEN"])
        """
        answer = self.interpret(code)
        self.assert_raised(answer, "KeyError")
        self.assertIn("HOME=/tmp", answer["stdout"])

    def test_link_escapes(self):
        code = f"""
            import os
            os.symlink("{self.secret_file}", "file")
            os.symlink("{self.secret_file.parent}", "folder")
            os.mkfifo("fifo")
            open("large", "wb").truncate(1 << 40)
            print(open("file").read())
        """
        names = ["file", "folder/secret", "fifo", "large", str(self.secret_file), f"../..{self.secret_file}"]
        answer = self.interpret(code, names)
        self.assert_raised(answer, "FileNotFoundError")
        self.assertEqual(answer["files"], dict.fromkeys(names))

    def test_the_network(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            answer = self.interpret(f"import socket; socket.create_connection({listener.getsockname()})")
            self.assert_raised(answer, "ConnectionRefusedError")
            listener.setblocking(False)
            self.assertRaises(BlockingIOError, listener.accept)

    def test_a_fork_flood(self):
        command = sleeper()
        code = f"""
            import os
            for count in range(500):
                print(count, flush=True)
                if not os.fork():
                    os.setsid()
                    os.execvp("sleep", {command})
        """
        answer = self.interpret(code)
        self.assert_raised(answer, "BlockingIOError")
        self.assertIn(int(answer["stdout"].split()[-1]), range(20, 32))
        self.assertFalse(is_running(command))

    def test_a_memory_flood(self):
        self.assertEqual(self.interpret("[b'x' * 2**20 for _ in range(512)]")["outcome"], "memory-limit")

    def test_a_flood_of_files(self):
        code = "file = open('fill', 'wb')\nfor _ in range(512): file.write(bytes(2**20))"
        self.assert_raised(self.interpret(code), "No space left")

    def test_an_output_flood(self):
        answer = self.interpret("while True: print('x' * 1000)")
        self.assertEqual((answer["outcome"], len(answer["stdout"])), ("output-limit", 1 << 20))

    def test_only_four_run_at_a_time_and_none_sees_another(self):
        commands = [sleeper() for _ in range(5)]
        with ThreadPoolExecutor(5) as pool:
            answers = [pool.submit(self.interpret, f"import os; os.execvp('sleep', {each})") for each in commands[:3]]
            wait_until(lambda: sum(map(is_running, commands)) == 3)
            seen = self.interpret("import glob\nfor path in glob.glob('/proc/*/comm'): print(open(path).read())")
            self.assertIn("python3", seen["stdout"])
            self.assertNotIn("sleep", seen["stdout"])
            answers += [pool.submit(self.interpret, f"import os; os.execvp('sleep', {each})") for each in commands[3:]]
            for left in range(5, 0, -1):
                wait_until(lambda left=left: sum(map(is_running, commands)) == min(left, 4))
                self.end_one(commands)
            self.assertEqual({answer.result()["outcome"] for answer in answers}, {"signaled"})

    def end_one(self, commands):
        command = next(filter(is_running, commands))
        os.kill(int(subprocess.check_output(["pgrep", "-xf", " ".join(command)])), signal.SIGKILL)
        wait_until(lambda: not is_running(command))

    def test_bad_requests(self):
        for body in "", "{", "[]", '{"code": 1}', '{"code": "\\ud800"}', '{"code": "", "files": "a"}', "[" * 100000:
            self.assertEqual(self.post(body)[0], 400, body[:40])
        self.assertEqual(self.post("", headers={"Content-Length": "many"})[0], 400)
        self.assertEqual(self.post("", headers={"Content-Length": str(1 << 30)})[0], 413)
        self.assertEqual(self.post('{"code": ""}', path="/")[0], 404)
        self.assertEqual(self.post('{"code": ""}', headers={"Content-Type": "text/plain"})[0], 415)


class Time(Service):
    code_timeout = "1s"

    def test_an_endless_loop(self):
        self.assertEqual(self.interpret("while True: pass")["outcome"], "timeout")
