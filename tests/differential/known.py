"""
The differences that are meant. Each rule is named by its row in docs/compatibility.md, which gives the reason.
A rule checks the case and both values as narrowly as it can, so that it hides no other difference.
"""

import known_cgroups
import known_files
import known_process
from difference import Scene

ROWS = known_files.ROWS | known_cgroups.ROWS | known_process.ROWS


def explain(scene: Scene) -> str | None:
    return next((row for row, applies in ROWS.items() if applies(scene)), None)
