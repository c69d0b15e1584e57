/*
 * What is stored about a container, as state.json. A later release reads what this one wrote, under running
 * containers: add members with a harmless zero, and for anything else raise the version and migrate.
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

	/* Init. The start time tells it from a later process with its pid. Both are 0 until it exists. */
	int32_t pid;
	uint64_t start_time;
	const char *boot_id; /* the boot in which it was created; null or empty if that is unknown */

	uint32_t namespaces; /* CLONE_NEW* flags of those that it has apart from the runtime */
	uint32_t already_in; /* and of those that a path named, but that create was in already */
	bool owns_pids;      /* it is the first process of its pid namespace: its end is everyone's */
	bool chrooted;       /* its root is not that of its mount namespace */
	bool keeps_keyring;
	bool has_late_hooks;       /* poststart or poststop: only then do start and delete read the config */
	const char *notify_socket; /* where start relays sd_notify messages to, or null */
	bool rootless_cgroups;
	bool deleted;               /* all that is left of it is this record, and its poststop hooks to run */
	bool devices_updated;       /* its device rules may no longer be the config's */
	struct oci_strings streams; /* what init got as 0 to 2, if not a terminal: see checkpoint/streams.h */
	struct cgroup_record cgroup;
	struct rdt_record rdt;
};

extern const struct oci_schema record_schema;

/* After a reboot, the pid and the cgroups that a record names are either gone or someone else's. */
bool record_is_from_earlier_boot(const struct record *record, const struct host *host);

/* Reads nothing but the version, and so reads a record of any release. */
extern const struct oci_schema record_version_schema;
