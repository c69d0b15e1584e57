"""Runs the seeds, on several workers that each have a tests/isolate of their own, and writes TAP."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import compare
import generate
import known
import machine
import observe
from case import Json
from difference import Difference

TOP = Path(__file__).resolve().parents[2]
MOST_SHOWN = 80


def parse_seeds(text: str) -> list[int]:
    ranges = (part.partition("-") for part in text.split(","))
    return [seed for first, _, last in ranges for seed in range(int(first), int(last or first) + 1)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tests/differential/run [--guest v2|v1 | --crun]",
        description="Runs generated configs under cleat ($CLEAT, or a new build) and runc, and compares the effects.",
        epilog="--guest runs in a QEMU guest. --crun also asks crun about each config that cleat and runc refuse.",
    )
    parser.add_argument("seeds", type=parse_seeds, nargs="?", default=[0], help="such as 7 or 0-4999 or 3,10-20")
    parser.add_argument("--area", action="append", choices=generate.AREAS, help="change only this part of the configs")
    parser.add_argument("--case", type=Path, help="run the case in this file, such as a reduced one")
    parser.add_argument("--reduce", type=int, default=1, metavar="N", help="reduce each worker's first N failures (1)")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="the number of workers (1)")
    parser.add_argument("--print", action="store_true", help="print the cases, and run nothing")
    parser.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    return parser.parse_args()


def make_case(arguments: argparse.Namespace, seed: int) -> Json:
    if arguments.case:
        return dict(json.loads(arguments.case.read_text()))
    return generate.case(seed, arguments.area, observe.is_v2())


def describe(differences: list[Difference]) -> Iterator[str]:
    for difference in differences[:MOST_SHOWN]:
        yield f"{difference.key}\n    cleat: {difference.ours}\n    runc:  {difference.theirs}"
    if len(differences) > MOST_SHOWN:
        yield f"and {len(differences) - MOST_SHOWN} more"


def work(arguments: argparse.Namespace) -> None:
    """Writes one line of JSON for each seed."""
    names = [name for name in ("CLEAT", "PEER", "WITNESS", "SECOND_PEER") if os.environ.get(name)]
    programs = machine.Programs(*(os.path.realpath(os.environ[name]) for name in names))
    to_reduce = arguments.reduce
    for seed in arguments.seeds[arguments.worker :: arguments.jobs]:
        case = make_case(arguments, seed)
        verdict = compare.judge(case, programs)
        notes = list(describe(verdict.unlisted))
        if verdict.unlisted and to_reduce > 0:
            to_reduce -= 1
            notes.append(f'reduced to what "{verdict.unlisted[0].key}" needs; save this line in a file for --case:')
            notes.append(json.dumps(compare.reduce(case, verdict.unlisted, programs)))
        result = {"seed": seed, "notes": notes, "listed": list(verdict.listed), "refusal": verdict.refusal}
        print(json.dumps(result), flush=True)


def results(arguments: argparse.Namespace) -> Iterator[Json]:
    command = [str(TOP / "tests/isolate"), sys.executable, "-B", *sys.argv]
    workers = [
        subprocess.Popen([*command, f"--worker={number}"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        for number in range(arguments.jobs)
    ]
    for turn in range(len(arguments.seeds)):
        output = workers[turn % arguments.jobs].stdout
        assert output
        yield json.loads(output.readline() or sys.exit("a worker has died"))
    if any(worker.wait() for worker in workers):
        sys.exit("a worker has failed to clean up")


def report(arguments: argparse.Namespace) -> bool:
    manual = (TOP / "docs/compatibility.md").read_text()
    if missing := [row for row in known.ROWS if f"\n| {row} |" not in manual]:
        sys.exit(f"docs/compatibility.md has no row for: {', '.join(missing)}")

    areas = "".join(f" --area {area}" for area in arguments.area or [])
    listed: Counter[str] = Counter()
    failed = refused = 0
    print(f"1..{len(arguments.seeds)}")
    for number, result in enumerate(results(arguments), 1):
        failed += bool(result["notes"])
        refused += bool(result["refusal"])
        listed.update(result["listed"])
        skip = f" # skip runc {result['refusal'][-200:]}" if result["refusal"] and not result["notes"] else ""
        name = arguments.case or f"seed {result['seed']}{areas}"
        print(f"{'not ok' if result['notes'] else 'ok'} {number} {name}{skip}")
        for line in "\n".join(result["notes"]).splitlines():
            print(f"#   {line}")
        sys.stdout.flush()
    for row, count in listed.most_common():
        print(f"# listed: {row} ({count})")
    print(
        f"# cases: {len(arguments.seeds)}; refused by runc: {refused}; with a difference that is not listed: {failed}"
    )
    # A broken machine, on which runc starts next to nothing, must not pass for agreement.
    return not failed and (len(arguments.seeds) < 20 or refused < len(arguments.seeds) / 2)


def main() -> None:
    arguments = parse_arguments()
    if arguments.print:
        for seed in arguments.seeds:
            print(json.dumps(make_case(arguments, seed)))
    elif arguments.worker is not None:
        work(arguments)
    elif not report(arguments):
        sys.exit(1)


main()
