"""Runs each Python example of a page as a program. It has to print the comments that follow its calls of print."""

import re
import subprocess
import sys
from pathlib import Path

examples = re.findall(r"^```python\n(.*?)^```$", Path(sys.argv[1]).read_text(), re.MULTILINE | re.DOTALL)
assert examples
for example in examples:
    expected = re.findall(r"print\(.*\)  # (.*)", example)
    printed = subprocess.check_output([sys.executable, "-c", f"import cleat\n{example}"], text=True).splitlines()
    assert expected and printed == expected, f"{example}\nprinted {printed}"
