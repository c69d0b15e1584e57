import gc
import os
import signal
from pathlib import Path

import cleat
from support import Case, command_line, detached, is_running, sandboxes, sleeper, wait_until


class Sandbox(Case):
    def test_the_second_example(self):
        Path("Makefile").write_text("all:\n\techo built >app\n")
        with cleat.Sandbox(rw=["."]) as box:
            box.run(["make"])
            shell = box.spawn(["bash"], tty=True)
            shell.stdin.write(b"test -t 0 && echo $(cat app)-$((6 * 7))\n")
            self.assertTrue(any(b"built-42" in line for line in shell.stdout))
        self.assert_killed(shell.wait())
        self.assertEqual(Path("app").read_text(), "built\n")

    def test_files_and_processes_last_until_the_close(self):
        left, dropped = sleeper(), sleeper()
        with cleat.Sandbox(env={"A": "kept"}) as box:
            self.assertEqual(sandboxes(), [box.id])
            box.run(["sh", "-c", f"echo $A >/tmp/note; {detached(left)}"])
            box.spawn(dropped)
            gc.collect()
            self.assertEqual(box.run(["cat", "/tmp/note"]).stdout, b"kept\n")
            wait_until(lambda: is_running(left) and is_running(dropped))
        self.assertFalse(is_running(left) or is_running(dropped))
        self.assertEqual(sandboxes(), [])
        box.close()
        with self.assert_error("sandbox-closed"):
            box.run(["true"])

    def test_commands_that_have_ended_are_not_hoarded(self):
        with cleat.Sandbox() as box:
            counts = set()
            for _ in range(5):
                box.spawn(["true"]).wait()
                counts.add(len(os.listdir("/proc/self/fd")))
            self.assertEqual(len(counts), 1)

    def test_kill_reaches_what_an_ended_command_has_left(self):
        left = sleeper()
        with cleat.Sandbox() as box, box.spawn(["sh", "-c", detached(left)]) as process:
            process.wait()
            wait_until(lambda: is_running(left))
            process.kill()
            wait_until(lambda: not is_running(left))

    def test_a_limit_ends_one_command_and_widening_is_refused(self):
        with cleat.Sandbox() as box:
            self.assertEqual(box.run(sleeper(), timeout="20ms").outcome, "timeout")
            with self.assert_error("unsafe-request") as caught:
                box.run(["true"], ro_try="/")
            self.assertEqual(caught.exception.field, "roTry")
            self.assertEqual(box.run(["true"]).exit_code, 0)

    def test_an_idle_sandbox_closes(self):
        with cleat.Sandbox(idle_timeout=0.05) as box:
            wait_until(lambda: not sandboxes())
            with self.assert_error("sandbox-closed"):
                box.run(["true"])

    def test_a_killed_keeper_is_an_error_each_time(self):
        with cleat.Sandbox() as box:
            with box.spawn(sleeper()) as process:
                os.kill(int(Path(f"/proc/self/task/{os.getpid()}/children").read_text()), signal.SIGKILL)
                with self.assert_error("sandbox-closed"):
                    process.communicate()
            with self.assert_error("sandbox-closed"):
                process.poll()
        command_line("sandbox", "--", "true")
        self.assertEqual(sandboxes(), [])

    def test_a_command_in_a_paused_sandbox_can_be_closed(self):
        with cleat.Sandbox(pids=16) as box, box.spawn(sleeper()) as process:
            command_line("pause", box.id)
        self.assert_killed(process.wait())

    def test_copies(self):
        data = os.urandom(100000)
        Path("in").write_bytes(data)
        with cleat.Sandbox() as box:
            box.copy_in(Path("in"), "/tmp/new/file")
            box.run(["ln", "-s", "new/file", "link"])
            for name, limit in ("new/file", len(data) - 1), ("link", len(data)):
                with self.subTest(name), self.assertRaises(cleat.Error) as caught:
                    box.copy_out(name, "out", limit=limit)
                self.assertEqual((caught.exception.operation, Path("out").exists()), ("copy_out", False))
            with self.assertRaises(ValueError):
                box.copy_out("new/file", "out", limit=-1)
            with self.assertRaisesRegex(TypeError, "limit must be an integer"):
                box.copy_out("new/file", "out", limit="1M")
            box.copy_out("new/file", Path("out"))
        self.assertEqual(Path("out").read_bytes(), data)


class Names(Case):
    def test_a_block_removes_only_what_it_has_made(self):
        with cleat.Sandbox("dev") as box:
            with cleat.Sandbox.attach("dev") as guest:
                guest.run(["sh", "-c", "echo visited >/tmp/note"])
            with self.assert_error("sandbox-closed"):
                guest.run(["true"])
            with self.assert_error("container-exists"):
                cleat.Sandbox("dev")
            self.assertEqual((guest.id, box.run(["cat", "/tmp/note"]).stdout), ("dev", b"visited\n"))
        with self.assert_error("container-not-found"):
            cleat.Sandbox.attach("dev")

    def test_one_stays_until_it_is_closed(self):
        cleat.Sandbox("dropped")
        with cleat.Sandbox("detached") as box:
            box.detach()
        for name in "dropped", "detached":
            self.assertEqual(command_line("sandbox", "--in", name, "--", "echo", "here"), "here\n")
            cleat.Sandbox.attach(name).close()
        self.assertEqual(sandboxes(), [])

    def test_nobody_could_find_one_without_a_name_so_detach_closes_it(self):
        box = cleat.Sandbox()
        box.detach()
        self.assertEqual(sandboxes(), [])
