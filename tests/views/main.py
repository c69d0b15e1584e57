"""Builds each seed's tree, runs probe.py on it in a sandbox, compares with the model, and writes TAP."""

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from case import TOP, Case, generate
from model import Model, Refused, Unmodelled, shown_at

HOME = Path(TOP).parent
USER = 61000
CALLERS = {"root": (0, 0), "user": (USER, USER), "root-in-users-folder": (0, USER)}  # the caller, the files' owner
PROBE = Path(__file__).with_name("probe.py").read_text()


def parse_seeds(text: str) -> list[int]:
    ranges = (part.partition("-") for part in text.split(","))
    return [seed for first, _, last in ranges for seed in range(int(first), int(last or first) + 1)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/views/run", description=__doc__)
    parser.add_argument("seeds", type=parse_seeds, nargs="?", default=[0], help="such as 7 or 0-4999 or 3,10-20")
    parser.add_argument("--caller", action="append", choices=CALLERS, help="the default is each of them")
    return parser.parse_args()


def draw(seed: int) -> tuple[Case, Model | Refused]:
    dice = random.Random(seed)
    while True:
        case = generate(dice)
        try:
            return case, Model(case)
        except Refused as refusal:
            return case, refusal
        except Unmodelled:
            continue


@contextlib.contextmanager
def build(case: Case, owner: int) -> Iterator[None]:
    for folder in [*case.folders, *case.mounts]:
        os.mkdir(folder)
    first_names: dict[str, str] = {}
    for path, text in case.files.items():
        if first_names.setdefault(text, path) == path:
            Path(path).write_text(text)
        else:
            os.link(first_names[text], path)
    for path, target in case.links.items():
        os.symlink(target, path)
    for path in [*case.folders, *case.files, *case.links]:
        os.lchown(path, owner, owner)
    for point, source in case.mounts.items():
        subprocess.run(["mount", "--bind", source, point], check=True)
    try:
        yield
    finally:
        for line in Path("/proc/self/mountinfo").read_text().splitlines():
            if line.split()[4].startswith(TOP):  # the command may have moved it
                subprocess.run(["umount", line.split()[4]], check=True)
        shutil.rmtree(TOP)


def write_options(case: Case) -> tuple[list[str], str]:
    flags: list[str] = []
    policy: dict[str, list[str]] = {}
    for option in case.options:
        if option.is_flag:
            flags += [f"--{option.kind}{'-try' * option.skips_absent}", option.value()]
        else:
            policy.setdefault(option.kind + "Try" * option.skips_absent, []).append(option.value())
    return flags, json.dumps(policy)


def run_probe(case: Case, caller: int, paths: list[str]) -> subprocess.CompletedProcess[str]:
    flags, policy = write_options(case)
    command = [str(HOME / "cleat"), "--root", str(HOME / f"state-{caller}"), "sandbox", "--policy", "-", *flags]
    command += ["--", "/usr/bin/python3", "-IS", "-c", PROBE, *paths]
    return subprocess.run(
        command,
        input=policy,
        capture_output=True,
        text=True,
        cwd="/",
        user=caller,
        group=caller,
        extra_groups=[],
        timeout=600,
    )


def identify(path: str) -> object:
    """What a name stands for, and where it leads."""
    return os.path.lexists(path) and (os.lstat(path).st_ino, os.path.exists(path) and os.stat(path).st_ino)


def read(fd: int) -> object:
    return sorted(os.listdir(fd)) if os.path.isdir(fd) else os.pread(fd, 100, 0)


def find_unchangeable(case: Case, model: Model, expected: dict[str, str]) -> list[str]:
    """The files and folders of the host that are writable under none of their names."""
    places = [path for path, description in expected.items() if description.split()[1] == "rw"]
    writable = {case.real(shown_at(model.shares, path) or "") for path in places}
    texts = {case.files[path] for path in writable if path in case.files}
    return [p for p in [*case.folders, *case.files] if p not in writable and case.files.get(p) not in texts]


def compare(case: Case, model: Model, caller: int) -> Iterator[str]:
    expected = model.expect()
    names = {guard.path: identify(guard.path) for guard in model.guards}
    links = {link: os.lstat(link).st_ino for link in model.denied_links}
    with contextlib.ExitStack() as stack:
        fds = {path: os.open(path, os.O_RDONLY) for path in find_unchangeable(case, model, expected)}
        for fd in fds.values():
            stack.callback(os.close, fd)
        contents = {path: read(fd) for path, fd in fds.items()}
        result = run_probe(case, caller, [share.destination for share in model.shares])
        yield from (f"{path} has been changed" for path, fd in fds.items() if read(fd) != contents[path])
    if result.returncode:
        yield f"cleat exits with {result.returncode}: {result.stderr.strip()}"
        return
    yield from (f"{path} has been replaced" for path, before in names.items() if identify(path) != before)
    for link, inode in links.items():
        if not os.path.islink(link) or os.lstat(link).st_ino != inode:
            yield f"the link {link} has been replaced"
    seen = dict(line.split("\t") for line in result.stdout.splitlines())
    for path in sorted(seen.keys() | expected.keys()):
        if seen.get(path) != expected.get(path):
            yield f"{path} is {seen.get(path)!r}, but should be {expected.get(path)!r}"


def check_refusal(case: Case, refusal: Refused, caller: int) -> Iterator[str]:
    result = run_probe(case, caller, [])
    if result.returncode != 125:
        yield f"cleat exits with {result.returncode}, but should refuse: {refusal}"
    elif not re.search(r"^cleat: (?!warning).*\b(ro|rw|deny)(Try)?\b", result.stderr, re.MULTILINE):
        yield f"cleat should blame an option, as {refusal}: {result.stderr.strip()}"


def describe(case: Case) -> Iterator[str]:
    flags, policy = write_options(case)
    yield f"flags: {' '.join(flags)}"
    yield f"policy: {policy}"
    for name in ("folders", "files", "links", "mounts"):
        yield f"{name}: {getattr(case, name)}"


def try_seeds(seeds: list[int], name: str, outcomes: Counter[str]) -> list[str]:
    caller, owner = CALLERS[name]
    notes = []
    for seed in seeds:
        case, model = draw(seed)
        with build(case, owner):
            refused = isinstance(model, Refused)
            faults = list(
                compare(case, model, caller) if isinstance(model, Model) else check_refusal(case, model, caller)
            )
        outcomes["failed" if faults else "refused" if refused else "agreed"] += 1
        if faults:
            notes.append(f"seed {seed} fails; to repeat it: tests/views/run --caller {name} {seed}")
            notes += [f"  {line}".replace(TOP, "$TOP") for line in [*faults, *describe(case)]]
    return notes


def main() -> int:
    arguments = parse_arguments()
    callers = arguments.caller or list(CALLERS)
    outcomes: Counter[str] = Counter()
    os.umask(0o022)
    print(f"1..{len(callers)}")
    # The tree needs a filesystem with idmapped mounts. The bind mount gives it the same path in every run.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        os.chmod(scratch, 0o755)
        cleat = Path(os.environ["CLEAT"]).read_bytes()
        subprocess.run(["mount", "--bind", scratch, "/var/tmp"], check=True)
        try:
            HOME.mkdir()
            HOME.chmod(0o1777)
            (HOME / "cleat").write_bytes(cleat)
            (HOME / "cleat").chmod(0o755)
            for number, name in enumerate(callers, 1):
                notes = try_seeds(arguments.seeds, name, outcomes)
                print(f"{'not ok' if notes else 'ok'} {number} {len(arguments.seeds)} random views, as {name}")
                print("".join(f"# {note}\n" for note in notes), end="", flush=True)
        finally:
            subprocess.run(["umount", "--lazy", "/var/tmp"], check=True)
    print(f"# {dict(outcomes)}")
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
