/* Device nodes: linux.devices, the default ones, and the standard links in /dev. */
#pragma once

#include <sys/stat.h>

#include "libocispec/arena.h"
#include "libocispec/config.h"
#include "sys/error.h"
#include "sys/host.h"

struct device_plan {
	const char *path;
	mode_t mode; /* type and permissions */
	dev_t number;
	uid_t uid;
	gid_t gid;
	bool listed;
	bool particular; /* the config gives its mode or owner */
	bool foreign;    /* it lies in a foreign /dev, where a node of ours would outlive the container */
};

struct devices_plan {
	struct OCI_LIST(struct device_plan) listed;
	bool foreign_dev;         /* /dev is somebody else's: it gets nothing from us */
	bool dev_reaches_host;    /* and what is mounted in it would show on the host */
	bool runtime_makes_nodes; /* for a user namespace, which can make none */
};

int devices_plan(struct oci_arena *arena, const struct oci_linux *spec, const struct host *host,
		 struct devices_plan *plan, struct error *err);

/* The listed devices and then the default ones. Null past the end. */
const struct device_plan *devices_at(const struct devices_plan *plan, size_t index);

struct device_site {
	int root;
	const char *label; /* SELinux's, or null */
	bool in_user_namespace;
	int (*ask)(const void *context, size_t index, struct error *err); /* for devices_make_for's result */
	const void *context;
};

/* Before the root is entered, as nodes that we may not make are bound from the host. */
int devices_create(const struct devices_plan *plan, const struct device_site *site, struct error *err);

/* Binds a terminal on /dev/console. */
int devices_bind_console(const struct devices_plan *plan, int root, int terminal, struct error *err);

/* The rest is in devices_host.c: nodes that come from outside the container. */

/* Binds a node for the device at index on target, which is in the folder dir. */
int devices_bind(const struct devices_plan *plan, size_t index, const struct device_site *site, int dir,
		 int target, struct error *err);

/* The host's node for this device, at path or under another name. */
int devices_open_host(const char *path, mode_t type, dev_t number, struct error *err);

/* In the runtime: a detached tmpfs with just this node, whose owner is in the user namespace of pid. */
int devices_make_for(const struct device_plan *device, int proc, pid_t pid, struct error *err);

bool devices_match(const struct statx *st, mode_t type, dev_t number);
