import os
import random
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import cleat
from support import PATIENCE, Case, is_running, sandboxes, sleeper, wait_until


class Threads(Case):
    def test_kill_and_close_wake_every_blocked_call(self):
        for end in "kill", "close", "close the sandbox":
            with self.subTest(end), ThreadPoolExecutor(4) as pool, cleat.Sandbox() as box:
                process = box.spawn(sleeper())
                calls = [pool.submit(call) for call in (process.wait, process.communicate) * 2]
                wait_until(lambda calls=calls, process=process: process.stdin.closed and calls[-1].running())
                getattr(process, end, box.close)()
                results = [call.result(PATIENCE) for call in calls]
                self.assert_killed(results[0])
                self.assertEqual(results, [results[0], (b"", b"")] * 2)

    def test_closing_a_sandbox_ends_a_run(self):
        command = sleeper()
        with ThreadPoolExecutor(1) as pool:
            with cleat.Sandbox() as box:
                running = pool.submit(box.run, command)
                wait_until(lambda: is_running(command))
            self.assert_killed(running.result(PATIENCE))

    def test_a_sandbox_outlives_the_thread_that_opened_it(self):
        with ThreadPoolExecutor(1) as pool:
            box = pool.submit(cleat.Sandbox).result()
        with box:
            self.assertEqual(box.run(["true"]).exit_code, 0)

    def test_each_thread_gets_its_own_output(self):
        with cleat.Sandbox() as box, ThreadPoolExecutor(16) as pool:
            inputs = [os.urandom(number * 1000) for number in range(100)]
            outputs = pool.map(lambda data: box.run(["cat"], input=data).stdout, inputs)
            self.assertTrue(list(outputs) == inputs)

    def test_calls_race_with_closes(self):
        with ThreadPoolExecutor(16) as pool:
            for _ in range(20):
                self.race(pool)
        self.assertEqual(sandboxes(), [])

    def race(self, pool):
        box = cleat.Sandbox()
        process = box.spawn(sleeper())
        calls = [box.close, process.close, process.kill, process.wait, process.poll, process.communicate]
        calls = [*calls, lambda: box.run(["true"]), lambda: box.spawn(sleeper())] * 2
        random.shuffle(calls)
        for future in [pool.submit(call) for call in calls]:
            if error := future.exception(PATIENCE):
                self.assertEqual(getattr(error, "code", error), "sandbox-closed")
        self.assert_killed(process.wait())


class Fork(Case):
    def assert_prints(self, code, expected):
        code = "import cleat, os, sys, threading\n" + textwrap.dedent(code)
        # Python 3.12 warns of every fork beside a thread.
        command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", code]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual((done.stdout, done.stderr, done.returncode), (expected, "", 0))

    def test_a_child_can_use_a_sandbox_and_its_exit_ends_nothing(self):
        code = """
            unclosed = cleat.Sandbox()
            with cleat.Sandbox() as box, cleat.spawn(["cat"]) as process:
                if not os.fork():
                    box.run(["sh", "-c", "echo child >/tmp/note"])
                    try:
                        process.communicate()
                    except RuntimeError:
                        sys.exit(7)
                print(os.waitstatus_to_exitcode(os.wait()[1]), box.run(["cat", "/tmp/note"]).stdout)
                print(process.communicate(b"alive")[0], unclosed.run(["true"]).exit_code)
            unclosed.close()
        """
        self.assert_prints(code, "7 b'child\\n'\nb'alive' 0\n")

    def test_children_do_not_hold_the_pipes_of_other_threads_open(self):
        code = """
            import asyncio, cleat.aio
            outputs = set()
            def work():
                for _ in range(20):
                    outputs.add(box.run(["cat"], input=b"whole").stdout)
                    outputs.add(asyncio.run(cleat.aio.run(["cat"], input=b"whole")).stdout)
                    outputs.add(box.run(["head", "-c", "5"], input=b"whole" * 100000).stdout)
            gate, opener = os.pipe()
            with cleat.Sandbox() as box:
                worker = threading.Thread(target=work)
                worker.start()
                children = 0
                while worker.is_alive() and children < 100:
                    if not os.fork():
                        os.close(opener)
                        os.read(gate, 1)
                        os._exit(0)
                    children += 1
                    worker.join(0.002)
                worker.join()
            os.close(opener)
            print(outputs, {os.wait()[1] for _ in range(children)})
        """
        self.assert_prints(code, "{b'whole'} {0}\n")
