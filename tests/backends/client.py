"""Usage: client.py BACKEND ISOLATION

Uses that backend through the library, in an empty folder. It prints nothing unless something is wrong.
"""

import sys
from pathlib import Path

import cleat

BACKEND, ISOLATION = sys.argv[1:]
BYTES = bytes(range(256)) * 1000


def expect(actual, expected):
    assert actual == expected, f"expected {expected!r:.200}, not {actual!r:.200}"


cleat.validate(backend=BACKEND)
cleat.check(backend=BACKEND)
if ISOLATION != "hardware":
    for call in cleat.validate, cleat.check:
        try:
            call(backend=BACKEND, require_isolation="hardware")
        except cleat.Error as error:
            expect((error.code, error.field), ("isolation-unavailable", "requireIsolation"))
        else:
            sys.exit("a backend that is too weak was accepted")

result = cleat.run(["sh", "-c", "cat; echo warning >&2; exit 3"], input=BYTES, backend=BACKEND)
expect((result.exit_code, result.stderr, result.report["isolation"]), (3, b"warning\n", ISOLATION))
expect(result.stdout, BYTES)

with cleat.Sandbox(backend=BACKEND) as box:
    Path("given").write_bytes(BYTES)
    box.copy_in("given", "/tmp/given")
    expect(box.run(["cp", "/tmp/given", "/tmp/made"]).report["isolation"], ISOLATION)
    box.copy_out("/tmp/made", "taken")
    expect(Path("taken").read_bytes(), BYTES)

    with box.spawn(
        ["sh", "-c", 'until [ "$(stty size)" = "50 132" ]; do sleep 0.1; done'], tty=True, timeout=60
    ) as shell:
        shell.resize(rows=50, columns=132)
        expect(shell.wait().exit_code, 0)

    with box.spawn(["sleep", "1000"]) as sleeper:
        sleeper.kill()
        expect(sleeper.wait().signal, 9)
