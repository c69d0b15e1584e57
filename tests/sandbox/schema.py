"""Usage: schema.py keys|verdicts CLEAT... Prints each way in which the policy's JSON Schema and cleat disagree."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

CONTRIB = Path(__file__).parents[2] / "contrib"
SCHEMA = json.loads((CONTRIB / "policy.schema.json").read_text(encoding="utf-8"))
FLAGS_WITHOUT_KEY = {"help", "in", "keep", "policy", "preset", "printConfig", "report"}
KEYS_WITHOUT_FLAG = {"$schema", "command", "version"}
DESCRIPTOR = os.open(os.devnull, os.O_RDONLY)  # cleat refuses to pass one that is not open

# Every key is tried with every value, so a new key needs no cases of its own.
VALUES: list[Any] = [
    *(True, False, -1, 0, 1, 2, 4, 0.5, 1 << 20, 1 << 22, 1 << 64),
    *("", "x", "0", "0-1", "0s", "1.5", ".5s", "1m30s", "2 s", "64M", "1.5GiB", "64Mi", "host", "namespaces"),
    *([], [""], [1], [DESCRIPTOR], [str(DESCRIPTOR)], [True], ["A"], ["A=b"], ["=b"]),
    *({}, {"A": "b", "B": True}, {"A": 1}, {"A": False}, {"A": None}, {"A=": "b"}, {"": "b"}),
]
# The network's keys have a syntax of their own, which is tried with those alone.
RULES = [
    *("a.test.", "*.a.test:22,443", "_a.2b", "localhost:5432", "192.0.2.1:22", "10.0.0.0/8:22", "2001:db8::1"),
    *("2001:db8::/32:22", "[::1]:22", "*", "a*.test", "127.1", "a.test:", "a.test:1-2", "https://a.test", "a b"),
]
PORTS = ["8080:80", "localhost:8080:80", "0.0.0.0:8080:80", "[::1]:8080:80", "a.test:8080:80", "8080:80/udp"]
OWN_VALUES: dict[str, list[Any]] = {
    "allow": [[rule] for rule in RULES],
    "publish": [[ports] for ports in PORTS],
    "upstreamProxy": ["http://p.test", "HTTP://u:p@[::1]:3128/", "p.test:3128", "http://", "http://p.test/x.pac"],
}
# These codes say that the policy itself is wrong. Any other refusal is about this host, or about its files.
WRONG = {"invalid-value", "missing-value", "unknown-key"}


def check_keys(cleat: list[str]) -> Iterator[str]:
    usage = subprocess.run([*cleat, "sandbox", "--help"], check=True, capture_output=True, text=True).stdout
    flags = re.findall(r"^ +(?:-\w, )?--([a-z-]+)", usage, re.MULTILINE)
    keys = {re.sub("-(.)", lambda match: match[1].upper(), flag) for flag in flags}
    for key in sorted((keys - FLAGS_WITHOUT_KEY | KEYS_WITHOUT_FLAG) ^ set(SCHEMA["properties"])):
        yield f"{key} is only in one of SANDBOX_OPTIONS and contrib/policy.schema.json"


def cleat_accepts(cleat: list[str], policy: dict[str, Any]) -> bool:
    # The missing file fails the plan once the values have been read, so nothing runs.
    words = ["sandbox", "--policy", "-", "--report", "/dev/stdout", "--rw", "/absent/file", "--", "true"]
    result = subprocess.run(
        [*cleat, *words], input=json.dumps(policy), check=False, pass_fds=[DESCRIPTOR], capture_output=True, text=True
    )
    error = json.loads(result.stdout)["error"]
    return error["code"] not in WRONG and error["path"] != "version"


def is_beyond_schema(key: str, value: Any) -> bool:
    """A pattern cannot work out how much a string comes to, and an empty path is refused as a missing file."""
    kind = SCHEMA["properties"].get(key, {}).get("$ref", "").rpartition("/")[2]
    return (kind, value) in [("memory", "0"), ("time", 1 << 64), ("path", ""), ("paths", [""])]


def check_verdicts(cleat: list[str]) -> Iterator[str]:
    Draft202012Validator.check_schema(SCHEMA)
    validator = Draft202012Validator(SCHEMA)
    for key in [*SCHEMA["properties"], "unknown"]:
        for value in VALUES + OWN_VALUES.get(key, []):
            valid = validator.is_valid({key: value})
            if valid != cleat_accepts(cleat, {key: value}) and not is_beyond_schema(key, value):
                yield f"only {'the schema' if valid else 'cleat'} accepts {json.dumps({key: value})}"
    for preset in CONTRIB.glob("presets/*.json"):
        for error in validator.iter_errors(json.loads(preset.read_text(encoding="utf-8"))):
            yield f"{preset.name}: {error.message}"


if __name__ == "__main__":
    for line in {"keys": check_keys, "verdicts": check_verdicts}[sys.argv[1]](sys.argv[2:]):
        print(line)
