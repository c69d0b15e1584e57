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

/*
 * A row of the table, which is sorted by major and then minor number. The first row that matches a device
 * decides, and the last row matches every device.
 */
struct cgroup_device {
	uint32_t major, minor;
	unsigned allowed;
};

/* Pure. Makes the table, as if a rule that denies everything came first, and the default devices last. */
int cgroup_devices_reduce(struct oci_arena *arena, const struct oci_device_rules *rules,
			  struct cgroup_devices *table, const struct log *log, struct error *err);
/* Returns the access bits that the table allows. Pass DEVICE_ANY for a number that no rule names. */
unsigned cgroup_devices_verdict(const struct cgroup_devices *table, uint32_t major, uint32_t minor);

/* Returns three access bits as "rwm", or a part of it. */
const char *cgroup_devices_letters(unsigned access);
