/* Enforces a table of device verdicts on cgroup v2, which takes it as an eBPF program. */
#pragma once

#include "cgroup/devices/devices.h"

struct cgroup_program OCI_LIST(struct bpf_insn);

/* Pure. */
struct cgroup_program cgroup_devices_bpf_compile(struct oci_arena *arena, const struct cgroup_devices *table);

/* Attaches the table's program. Unless the cgroup is new, it then detaches any earlier one of cleat's. */
int cgroup_devices_bpf_set(struct oci_arena *arena, const char *folder, bool is_new,
			   const struct cgroup_devices *table, struct error *err);
