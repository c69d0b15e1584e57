/*
 * Device nodes: linux.devices, the default ones, and the standard links in /dev. devices_plan and devices_at
 * are pure. The other functions apply the plan in the process that builds the root, unless they say
 * otherwise.
 */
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
	bool listed;            /* in linux.devices, as against a default device */
	bool has_mode_or_owner; /* the config gives one of them */
	bool wants_own_node;    /* the host's node would not have them: see ANNOTATION_OWN_DEVICES */
	bool in_foreign_dev;    /* a node made there would outlive the container */
};

struct devices_plan {
	struct OCI_LIST(struct device_plan) listed;
	bool foreign_dev;         /* /dev is a bind mount or a devtmpfs, so nothing is added to it */
	bool dev_reaches_host;    /* a mount made in /dev would show on the host */
	bool runtime_makes_nodes; /* the runtime can make nodes for a user namespace, which cannot */
};

int devices_plan(struct oci_arena *arena, const struct oci_config *config, const struct host *host,
		 struct devices_plan *plan, struct error *err);

/* The listed devices and then the default ones. Null past the end. */
const struct device_plan *devices_at(const struct devices_plan *plan, size_t index);

/* Where the nodes go, and how to ask the runtime for one. */
struct device_site {
	int root;
	const char *label; /* the SELinux label for nodes, or null */
	bool in_user_namespace;
	int (*ask)(const void *context, size_t index, struct error *err); /* calls devices_make_for */
	const void *context;
};

/* Call this before the root is entered: a node that we may not make is bound from the host. */
int devices_create(const struct devices_plan *plan, const struct device_site *site, struct error *err);

/* Binds a terminal on /dev/console. */
int devices_bind_console(const struct devices_plan *plan, int root, int terminal, struct error *err);

/* The rest is in devices_host.c: nodes that come from outside the container. */

/* Binds a node for the device at index on target, which is in the folder dir. */
int devices_bind(const struct devices_plan *plan, size_t index, const struct device_site *site, int dir,
		 int target, struct error *err);

/* Opens the host's node for this device, which may be at path or have another name. */
int devices_open_host(const char *path, mode_t type, dev_t number, struct error *err);

/*
 * In the runtime. Returns a detached tmpfs that holds only this node. The uid and gid in device are those of
 * the user namespace of pid.
 */
int devices_make_for(const struct device_plan *device, int proc, pid_t pid, struct error *err);

/* Whether st describes the node with this type and number. */
bool devices_match(const struct statx *st, mode_t type, dev_t number);
