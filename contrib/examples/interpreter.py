#!/usr/bin/env python3
"""A code interpreter: an HTTP service that runs strangers' Python, each request in a sandbox of its own.

    $ python3 interpreter.py --port 8000 &
    $ curl localhost:8000/run --json '{"code": "print(6 * 7)"}'
    {"outcome": "exited", "exit_code": 0, "stdout": "42\\n", "stderr": "", "files": {}}

A request may also list "files" that the code writes. Each comes back in base64, or as null if it cannot be had.
The service has no authentication and no TLS, so put a proxy with those in front before you change --host.
"""

from __future__ import annotations

import argparse
import base64
import json
import socket
import sys
import tempfile
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import cleat

MAX_CONNECTIONS = 64
MAX_SANDBOXES = 4
MAX_REQUEST_BYTES = 1 << 20
MAX_FILES = 8
MAX_FILE_BYTES = 1 << 20
SANDBOX_LIMITS: dict[str, Any] = {"memory": "128M", "pids": 32, "output_limit": "1M"}


def interpret(code: bytes, names: list[str], timeout: str) -> dict[str, object]:
    with cleat.Sandbox(**SANDBOX_LIMITS) as box:
        result = box.run(["python3", "-"], input=code, timeout=timeout)
        return {
            "outcome": result.outcome,
            "exit_code": result.exit_code,
            "stdout": result.stdout.decode(errors="replace"),
            "stderr": result.stderr.decode(errors="replace"),
            "files": {name: fetch(box, name) for name in names},
        }


def fetch(box: cleat.Sandbox, name: str) -> str | None:
    """The code may have made the name a link, a FIFO or a huge file. copy_out refuses all of those."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        try:
            box.copy_out(name, copy, limit=MAX_FILE_BYTES)
            return base64.b64encode(copy.read_bytes()).decode()
        except (cleat.Error, ValueError):
            return None


def parse(body: bytes) -> tuple[bytes, list[str]]:
    request = json.loads(body)
    if not isinstance(request, dict) or not isinstance(request.get("code"), str):
        raise ValueError('the request must be an object with a string "code"')
    names = request.get("files", [])
    if not isinstance(names, list) or len(names) > MAX_FILES or not all(isinstance(name, str) for name in names):
        raise ValueError(f'"files" must be a list of at most {MAX_FILES} names')
    return request["code"].encode(), names


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10  # seconds for which a client may be silent

    def do_POST(self) -> None:
        status, answer = self.answer()
        body = json.dumps(answer).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self) -> tuple[HTTPStatus, dict[str, object]]:
        try:
            length = int(self.headers.get("Content-Length", 0))
            if not 0 <= length <= MAX_REQUEST_BYTES:
                return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": f"send at most {MAX_REQUEST_BYTES} bytes"}
            code, names = parse(self.rfile.read(length))
        except (ValueError, RecursionError) as error:
            return HTTPStatus.BAD_REQUEST, {"error": str(error)}
        if self.path != "/run":
            return HTTPStatus.NOT_FOUND, {"error": "post to /run"}
        # A browser sends this type to another site only with that site's consent.
        if self.headers.get_content_type() != "application/json":
            return HTTPStatus.UNSUPPORTED_MEDIA_TYPE, {"error": "send application/json"}
        try:
            with self.server.sandboxes:
                return HTTPStatus.OK, interpret(code, names, self.server.code_timeout)
        except cleat.Error as error:
            self.log_error("%s", error)
            return HTTPStatus.INTERNAL_SERVER_ERROR, {"error": error.code}


class Server(ThreadingHTTPServer):
    """Beyond MAX_CONNECTIONS, a client waits in the kernel's queue, where it costs no thread."""

    request_queue_size = socket.SOMAXCONN

    def __init__(self, host: str, port: int, code_timeout: str) -> None:
        super().__init__((host, port), Handler)
        self.code_timeout = code_timeout
        self.connections = threading.Semaphore(MAX_CONNECTIONS)
        self.sandboxes = threading.Semaphore(MAX_SANDBOXES)

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.acquire()
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        super().shutdown_request(request)
        self.connections.release()


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs Python code for HTTP clients, in cleat's sandbox.")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen at (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--timeout", default="10s", help="the time for each request's code (default: %(default)s)")
    arguments = parser.parse_args()
    try:
        cleat.check(**SANDBOX_LIMITS)
        cleat.validate(timeout=arguments.timeout)
        with Server(arguments.host, arguments.port, arguments.timeout) as server:
            print(f"listening at http://{arguments.host}:{server.server_port}/run", flush=True)
            server.serve_forever()
    except (cleat.Error, OSError) as error:
        sys.exit(f"interpreter: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
