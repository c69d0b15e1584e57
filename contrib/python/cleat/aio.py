"""The forms of run, spawn and Sandbox for asyncio. Cancelling a call that starts or awaits a command kills it.

Starting, copying and closing use the loop's default executor. Waiting takes no thread.
"""

from __future__ import annotations

import asyncio
import io
import os
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from subprocess import DEVNULL, PIPE, TimeoutExpired
from typing import Any, TypeVar

from ._command import PATIENCE, Command
from ._kept import COPY_LIMIT, Kept
from ._library import Text, library
from ._result import Result
from ._streams import READ_SIZE, Choices, Stream, choices_for_run, input_bytes, read_rest

__all__ = ["Process", "Sandbox", "run", "spawn"]

_Made = TypeVar("_Made")


async def _finish_in_thread(function: Callable[[], None]) -> None:
    """The shield keeps a cancellation from dropping a call that is still in the executor's queue."""
    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, function))


async def _make_in_thread(make: Callable[[], _Made], undo: Callable[[_Made], Awaitable[None]]) -> _Made:
    """A thread cannot be stopped, so a cancellation waits for what it makes, and undoes that."""
    making = asyncio.get_running_loop().run_in_executor(None, make)
    try:
        return await asyncio.shield(making)
    except asyncio.CancelledError:
        await asyncio.wait([making])
        if not making.exception():
            await undo(making.result())
        raise


class Process:
    """As cleat.Process, for one event loop. The pipes are asyncio's streams."""

    def __init__(self, command: Command) -> None:
        self.args: list[str] = command.args
        self.stdin: asyncio.StreamWriter | None = None
        self.stdout: asyncio.StreamReader | None = None
        self.stderr: asyncio.StreamReader | None = None
        self._command = command
        self._transports: list[asyncio.BaseTransport] = []
        self._outputs: list[tuple[io.BufferedReader, asyncio.ReadTransport, asyncio.StreamReader]] = []
        self._exchanging: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Process:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def poll(self) -> Result | None:
        """Returns how the command has ended, or None if it still runs."""
        return self._command.poll()

    async def wait(self, timeout: float | None = None) -> Result:
        """Waits for the end. After TimeoutExpired the command runs on, but a cancellation kills it."""
        try:
            has_ended = await self._await_end(timeout)
        except asyncio.CancelledError:
            self.kill()
            raise
        if not has_ended:
            raise TimeoutExpired(self.args, timeout or 0)
        return self._command.result()

    async def communicate(self, input: bytes | None = None, timeout: float | None = None) -> tuple[bytes, bytes]:
        """Sends the input and closes stdin, waits as wait does, and returns what came from stdout and stderr."""
        self._send(input)
        if not self._exchanging:
            self._exchanging = asyncio.create_task(self._exchange())
        try:
            await asyncio.wait([self._exchanging], timeout=timeout)
        except asyncio.CancelledError:
            self.kill()
            raise
        if not self._exchanging.done():
            raise TimeoutExpired(self.args, timeout or 0)
        await self._exchanging
        result = self._command.result()
        return result.stdout, result.stderr

    def send_signal(self, number: int) -> None:
        """Sends any signal but SIGSTOP and SIGRTMAX to the command's first process."""
        self._command.send_signal(number)

    def kill(self) -> None:
        """Kills the command's whole tree, with what it has left in the background. It does not wait."""
        self._command.kill()

    def resize(self, rows: int, columns: int) -> None:
        """Sets the size of the terminal of a command with tty=True."""
        self._command.resize(rows, columns)

    async def close(self) -> None:
        """Kills the command if it has not ended, waits for that, and closes its pipes. wait still works afterwards."""
        if self._command.is_inherited():
            return
        try:
            if not self._command.has_ended():
                self.kill()
                await self._await_end(PATIENCE)
            if self._exchanging and self._command.has_ended():
                await asyncio.wait([self._exchanging])
        finally:
            for transport in self._transports:
                transport.close()
        await _finish_in_thread(self._command.release)

    async def _connect(self) -> None:
        streams, loop = self._command.streams, asyncio.get_running_loop()
        if streams.stdin:
            protocol = asyncio.StreamReaderProtocol(asyncio.StreamReader())
            transport, _ = await loop.connect_write_pipe(lambda: protocol, streams.stdin)
            self._transports.append(transport)
            self.stdin = asyncio.StreamWriter(transport, protocol, None, loop)
        if streams.stdout:
            self.stdout = await self._connect_reader(streams.stdout)
        if streams.stderr:
            self.stderr = await self._connect_reader(streams.stderr)

    async def _connect_reader(self, pipe: io.BufferedReader) -> asyncio.StreamReader:
        reader = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), pipe
        )
        self._transports.append(transport)
        self._outputs.append((pipe, transport, reader))
        return reader

    async def _await_end(self, timeout: float | None) -> bool:
        pointer = self._command.pointer
        if pointer is None or self._command.has_ended():
            return True
        loop = asyncio.get_running_loop()
        ended = loop.create_future()
        # A loop has room for one reader of each descriptor, so every waiter takes a copy.
        descriptor = os.dup(library().process_fd(pointer))
        try:
            loop.add_reader(descriptor, lambda: None if ended.done() else ended.set_result(None))
            await asyncio.wait([ended], timeout=timeout)
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)
        return ended.done()

    def _send(self, input: bytes | None) -> None:
        if input is not None and (data := input_bytes(input)):
            if not self.stdin or self._exchanging:
                raise ValueError("input needs a stdin that is a PIPE, and can be given only once")
            # The pipe is closed already if the command has closed its input, or has ended.
            if not self.stdin.is_closing():
                self.stdin.write(data)
        if self.stdin:
            self.stdin.close()

    async def _exchange(self) -> None:
        await asyncio.gather(
            self._collect(self.stdout, self._command.captured_stdout),
            self._collect(self.stderr, self._command.captured_stderr),
            self._end_output_with_command(),
        )

    async def _end_output_with_command(self) -> None:
        await self._await_end(None)
        for pipe, transport, reader in self._outputs:
            if not transport.is_closing():
                reader.feed_data(read_rest(pipe))
                transport.close()

    async def _collect(self, reader: asyncio.StreamReader | None, captured: io.BytesIO) -> None:
        while reader and (data := await reader.read(READ_SIZE)):
            captured.write(data)


async def _discard(command: Command) -> None:
    await Process(command).close()
    command.streams.close()


async def _start(make: Callable[[], Command]) -> Process:
    process = Process(await _make_in_thread(make, _discard))
    try:
        await process._connect()
    except BaseException:
        await process.close()
        raise
    return process


async def _run_to_end(make: Callable[[], Command], input: bytes | None) -> Result:
    async with await _start(make) as process:
        await process.communicate(input)
        return await process.wait()


async def run(
    args: Sequence[Text],
    *,
    input: bytes | None = None,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    stderr: Stream = PIPE,
    **options: object,
) -> Result:
    """As cleat.run."""
    choices = choices_for_run(input, stdin, stdout, stderr)
    return await _run_to_end(lambda: Command(args, choices, options), input)


async def spawn(
    args: Sequence[Text], *, stdin: Stream = PIPE, stdout: Stream = PIPE, stderr: Stream = PIPE, **options: object
) -> Process:
    """As cleat.spawn."""
    return await _start(lambda: Command(args, Choices(stdin, stdout, stderr), options))


async def _leave(kept: Kept) -> None:
    await _finish_in_thread(kept.leave)


class Sandbox:
    """As cleat.Sandbox. It is opened by `async with Sandbox(...) as box`, or by `box = await Sandbox(...)`."""

    def __init__(self, name: str | None = None, **options: object) -> None:
        self._name = name
        self._options: Mapping[str, object] | None = options
        self._opened: Kept | None = None

    @classmethod
    def attach(cls, name: str) -> Sandbox:
        """As cleat.Sandbox.attach, once it is awaited or entered."""
        sandbox = cls(name)
        sandbox._options = None
        return sandbox

    def __await__(self) -> Generator[Any, None, Sandbox]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Sandbox:
        if not self._opened:
            kept = await _make_in_thread(lambda: Kept(self._name, self._options), _leave)
            self._opened = kept
        return self

    async def __aexit__(self, *exception: object) -> None:
        await _leave(self._kept)

    @property
    def _kept(self) -> Kept:
        if not self._opened:
            raise RuntimeError("the sandbox is not open yet: await it, or enter it with `async with`")
        return self._opened

    @property
    def id(self) -> str:
        """The id in `cleat list`. That is the sandbox's name, if it has one."""
        return self._kept.id

    async def run(
        self,
        args: Sequence[Text],
        *,
        input: bytes | None = None,
        stdin: Stream = DEVNULL,
        stdout: Stream = PIPE,
        stderr: Stream = PIPE,
        **options: object,
    ) -> Result:
        """As cleat.Sandbox.run."""
        choices = choices_for_run(input, stdin, stdout, stderr)
        return await _run_to_end(lambda: self._kept.start(args, choices, options), input)

    async def spawn(
        self,
        args: Sequence[Text],
        *,
        stdin: Stream = PIPE,
        stdout: Stream = PIPE,
        stderr: Stream = PIPE,
        **options: object,
    ) -> Process:
        """As cleat.Sandbox.spawn."""
        return await _start(lambda: self._kept.spawn(args, Choices(stdin, stdout, stderr), options))

    async def copy_in(self, host_path: Text, sandbox_path: Text) -> None:
        """As cleat.Sandbox.copy_in. A cancellation does not stop a copy that has begun."""
        await asyncio.to_thread(self._kept.copy_in, host_path, sandbox_path)

    async def copy_out(self, sandbox_path: Text, host_path: Text, limit: int = COPY_LIMIT) -> None:
        """As cleat.Sandbox.copy_out. A cancellation does not stop a copy that has begun."""
        await asyncio.to_thread(self._kept.copy_out, sandbox_path, host_path, limit)

    async def close(self) -> None:
        """As cleat.Sandbox.close."""
        await _finish_in_thread(self._kept.close)

    async def detach(self) -> None:
        """As cleat.Sandbox.detach."""
        await _finish_in_thread(self._kept.detach)
