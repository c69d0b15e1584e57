/*
 * The record: what is stored about a container, as state.json. cleat may be upgraded while containers run, so
 * a later release has to read it. A new member must mean the old behaviour when it is zero. For any other
 * change, raise the version and convert older records.
 */
#pragma once

#include "cgroup/cgroup.h"
#include "config/rdt.h"

enum { RECORD_VERSION = 1 };

struct record {
	uint32_t version;
	const char *oci_version; /* the config's; earlier releases take a record without it for damaged */
	const char *bundle, *rootfs, *created;
	struct oci_map annotations;

	/*
	 * The container's first process, init. The start time tells it from a later process with the same
	 * pid. Both are 0 until it exists.
	 */
	int32_t pid;
	uint64_t start_time;
	const char *boot_id; /* the boot in which it was created; null or empty if that is unknown */

	uint32_t namespaces; /* CLONE_NEW* flags of the namespaces that it does not share with create */
	uint32_t
		already_in; /* flags of those that the config names by path, and that create was in already */
	bool owns_pids;     /* init is pid 1 of its pid namespace, so all other processes end with it */
	bool chrooted;      /* its root is not that of its mount namespace */
	bool keeps_keyring; /* --no-new-keyring */
	bool has_late_hooks; /* it has poststart or poststop hooks, so start and delete read the config */
	const char *notify_socket; /* where start relays sd_notify messages to, or null */
	bool rootless_cgroups;     /* it could go without the cgroups that create might not make */
	bool kept;                 /* it is a kept sandbox: see keeper_lock.h */
	bool deleted;         /* delete has removed all but this folder, and has the poststop hooks to run */
	bool devices_updated; /* its device rules may no longer be the config's */
	struct oci_strings streams; /* what init got as 0 to 2, if not a terminal: see checkpoint/streams.h */
	struct cgroup_record cgroup;
	struct rdt_record rdt;
};

extern const struct oci_schema record_schema;

/* After a reboot, the pid and the cgroups that a record names are either gone or someone else's. */
bool record_is_from_earlier_boot(const struct record *record, const struct host *host);

/* Reads nothing but the version, and so reads a record of any release. */
extern const struct oci_schema record_version_schema;
