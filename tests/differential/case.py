"""What the suite passes around: a case to run, and the facts that came of it."""

from typing import Any

# A case is plain JSON, so that it can be printed, saved and reduced. Only "config" is required.
#   config      config.json; the witness's probes are added to process.args when it runs
#   host        how the machine is laid out: see machine.py
#   caller      "user" for an unprivileged one, "podman" for root of that user's namespace; else root
#   foreground  true for `run`, in place of `create` and `start`
#   flags       for `create` or `run`
#   update      resources for `update`
#   exec        {"flags": [...], "ending": ...} or {"process": {...}, "ending": ...}
#   commands    further commands on the running container, such as ["pause", "resume"]
#   kill        the signal with which `kill` ends it; else the witness ends as its arguments say
Json = dict[str, Any]

# From a name such as "mount /data flags" to what was seen.
Facts = dict[str, str]

WITNESS = "/bin/witness"
HOOK_LOG = "/hooks/log"
USER = 1000
SUBORDINATE = 100000
