"""Times `true` in a kept sandbox beside a plain spawn that captures output, in turns, as commands.c does from C.

Usage: commands.py ROUNDS
Prints for each way: its name, and the median and p95 of wall time in ms.
"""

import subprocess
import sys
import time

import cleat

COMMAND = ["/usr/bin/true"]
WARM_UP_ROUNDS = 5


def main(rounds: int) -> None:
    with cleat.Sandbox() as sandbox:
        ways = {
            "spawn": lambda: subprocess.run(COMMAND, capture_output=True, check=False).returncode,
            "kept": lambda: sandbox.run(COMMAND, timeout=10).exit_code,
        }
        samples: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(WARM_UP_ROUNDS + rounds):
            for name, way in ways.items():
                # Each leaves the kernel some work to finish.
                time.sleep(0.001)
                start = time.perf_counter()
                if way() != 0:
                    sys.exit(f"{name} has failed")
                samples[name].append((time.perf_counter() - start) * 1000)
    for name, times in samples.items():
        ordered = sorted(times[WARM_UP_ROUNDS:])
        print(name, ordered[rounds // 2], ordered[rounds * 95 // 100])


if __name__ == "__main__":
    main(int(sys.argv[1]))
