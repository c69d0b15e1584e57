"""Known differences in mounts, masks and device nodes; see known.py."""

from difference import Rules

ROWS: Rules = {}
