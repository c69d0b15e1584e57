/*
 * Device rules. For each kind of access, the last rule that matches a device decides. The rules are first
 * reduced to a table of verdicts, and both cgroup versions are fed from that table, so they agree.
 */
#pragma once

#include <linux/bpf.h>

#include "cgroup/cgroup.h"

#define DEVICES_FIELD "linux.resources.devices"
#define DEVICE_ANY UINT32_MAX

/* Access bits are the kernel's (BPF_DEVCG_ACC_*): three for block devices, then three for character ones. */
enum { DEVICE_ACCESS = 7, DEVICE_BLOCK_SHIFT = 0, DEVICE_CHAR_SHIFT = 3, DEVICE_EVERYTHING = 077 };
enum { DEVICE_MINOR_BITS = 20, DEVICE_MAJOR_BITS = 12, DEVICE_PTS_MAJOR = 136 };

/* A table is sorted. The first row that matches a device decides, and the last matches every device. */
struct cgroup_device {
	uint32_t major, minor;
	unsigned allowed;
};

/* Pure. Starts by denying everything, and ends by allowing the default devices. */
int cgroup_devices_reduce(struct oci_arena *arena, const struct oci_device_rules *rules,
			  struct cgroup_devices *table, const struct log *log, struct error *err);
/* DEVICE_ANY stands for a number that no rule names. */
unsigned cgroup_devices_verdict(const struct cgroup_devices *table, uint32_t major, uint32_t minor);

/* v1 has a default, and exceptions to it, but no exceptions to those. */
struct cgroup_exception {
	char type;
	uint32_t major, minor;
	unsigned access;
};
struct cgroup_device_list {
	bool allow_by_default;
	struct OCI_LIST(struct cgroup_exception) exceptions;
};

/* Pure. Fails if no list gives the table's verdicts. */
int cgroup_devices_v1_list(struct oci_arena *arena, const struct cgroup_devices *table,
			   struct cgroup_device_list *list, struct error *err);
/* Pure. Reads devices.list, which does not show the exceptions to "allow by default". */
struct cgroup_device_list cgroup_devices_v1_parse(struct oci_arena *arena, const char *text);
/* "rwm" or a part of it. */
const char *cgroup_devices_letters(unsigned access);
/* Running processes keep, throughout, what both the old and the new rules allow. */
int cgroup_devices_v1_change(struct oci_arena *arena, const struct cgroup_record *record,
			     const struct cgroup_devices *table, struct error *err);
/* For a cgroup in which nothing runs. */
int cgroup_devices_v1_set(struct oci_arena *arena, const char *folder, const struct cgroup_devices *table,
			  struct error *err);

struct cgroup_program OCI_LIST(struct bpf_insn);

/* Pure. */
struct cgroup_program cgroup_devices_bpf_compile(struct oci_arena *arena, const struct cgroup_devices *table);
/* Also takes away our earlier program, unless the cgroup is new. */
int cgroup_devices_bpf_set(struct oci_arena *arena, const char *folder, bool is_new,
			   const struct cgroup_devices *table, struct error *err);
