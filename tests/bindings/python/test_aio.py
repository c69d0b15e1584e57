import asyncio
import functools
import os
import signal
from pathlib import Path

import cleat
from cleat import aio
from support import PATIENCE, Case, is_running, sandboxes, sleeper, wait_until


def in_loop(test):
    @functools.wraps(test)
    def run(self):
        # Debug mode would report any step that a busy machine has made slow.
        asyncio.run(asyncio.wait_for(test(self), PATIENCE), debug=False)

    return run


async def started(command):
    await asyncio.to_thread(wait_until, lambda: is_running(command))


class Aio(Case):
    async def cancel(self, task):
        task.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await task

    @in_loop
    async def test_run(self):
        data = os.urandom(1 << 20)
        r = await aio.run(["tee", "/dev/stderr"], input=data)
        self.assertTrue((r.exit_code, r.stdout, r.stderr) == (0, data, data))
        self.assertEqual((await aio.run(["head", "-c", "1"], input=data)).stdout, data[:1])
        r = await aio.run(["cat", "/dev/zero"])
        self.assertEqual((r.outcome, len(r.stdout)), ("output-limit", 64 << 20))
        with self.assert_error("program-not-found"):
            await aio.run(["no-such-program"])

    @in_loop
    async def test_more_commands_wait_at_once_than_the_executor_has_threads(self):
        script = "touch /tmp/$0; until test -e /tmp/go; do sleep 0.2; done; echo $0"
        async with aio.Sandbox() as box:
            runs = asyncio.gather(*(box.run(["sh", "-c", script, str(number)]) for number in range(34)))
            await box.run(["sh", "-c", "until test $(ls /tmp | wc -l) = 34; do sleep 0.02; done; touch /tmp/go"])
            self.assertEqual([int(r.stdout) for r in await runs], list(range(34)))

    @in_loop
    async def test_the_loop_runs_during_a_slow_start(self):
        os.mkfifo("policy")
        running = asyncio.create_task(aio.run(["printenv", "A"], policy="policy"))
        with await asyncio.to_thread(open, "policy", "w") as policy:
            policy.write('{"env": ["A=late"]}')
        self.assertEqual((await running).stdout, b"late\n")

    @in_loop
    async def test_streams_timeouts_and_signals(self):
        script = "trap 'echo end; exit 3' TERM; head -n 1; echo middle; while :; do sleep 0.01; done"
        async with await aio.spawn(["sh", "-c", script]) as process:
            process.stdin.write(b"hello\n")
            await process.stdin.drain()
            self.assertEqual(await process.stdout.readline(), b"hello\n")
            self.assertEqual(await process.stdout.read(1), b"m")
            for method in process.wait, process.communicate:
                with self.assertRaises(cleat.TimeoutExpired):
                    await method(timeout=0.02)
            self.assertIsNone(process.poll())
            process.send_signal(signal.SIGTERM)
            first, second, output = await asyncio.gather(process.wait(), process.wait(), process.communicate())
        self.assertEqual((first.exit_code, second.exit_code, output), (3, 3, (b"iddle\nend\n", b"")))

    @in_loop
    async def test_a_terminal_ends_with_its_sandbox(self):
        script = "trap 'stty size' WINCH; stty size; while :; do sleep 0.01; done"
        async with aio.Sandbox() as box:
            shell = await box.spawn(["sh", "-c", script], tty=True)
            self.assertEqual(await shell.stdout.readline(), b"24 80\r\n")
            shell.resize(50, 132)
            self.assertEqual(await shell.stdout.readline(), b"50 132\r\n")
            waiting = asyncio.create_task(shell.wait())
        self.assert_killed(await waiting)

    @in_loop
    async def test_names_and_copies(self):
        Path("in").write_text("copied")
        with self.assertRaisesRegex(RuntimeError, "await it"):
            await aio.Sandbox().run(["true"])
        box = await aio.Sandbox("dev")
        await box.copy_in("in", "file")
        await box.detach()
        async with aio.Sandbox.attach("dev") as guest:
            await guest.copy_out("file", "out")
        self.assertEqual((guest.id, sandboxes(), Path("out").read_text()), ("dev", ["dev"], "copied"))
        await (await aio.Sandbox.attach("dev")).close()
        self.assertEqual(sandboxes(), [])

    @in_loop
    async def test_cancelling_a_run_kills(self):
        async with aio.Sandbox() as box:
            for run in aio.run, box.run:
                command = sleeper()
                task = asyncio.create_task(run(command, input=bytes(1 << 20)))
                await started(command)
                await self.cancel(task)
                self.assertFalse(is_running(command))

    @in_loop
    async def test_cancelling_a_wait_kills(self):
        for method in aio.Process.wait, aio.Process.communicate:
            async with await aio.spawn(sleeper()) as process:
                task = asyncio.create_task(method(process))
                await asyncio.sleep(0)
                await self.cancel(task)
                self.assert_killed(await process.wait())

    @in_loop
    async def test_cancelling_a_start_leaves_nothing(self):
        for start in aio.run(sleeper()), aio.spawn(sleeper()), aio.Sandbox(), aio.Sandbox("named"):
            task = asyncio.ensure_future(start)
            await asyncio.sleep(0)
            await self.cancel(task)
            self.assertEqual(sandboxes(), [])
