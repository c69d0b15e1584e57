/* Device nodes: linux.devices, the default ones, and the standard links in /dev. */
#pragma once

#include <sys/stat.h>

#include "libocispec/arena.h"
#include "libocispec/config.h"
#include "sys/error.h"

struct device_plan {
	const char *path;
	mode_t mode; /* type and permissions */
	dev_t number;
	uid_t uid;
	gid_t gid;
	bool listed;
	bool foreign; /* it lies in a foreign /dev, where a node of ours would outlive the container */
};

struct devices_plan {
	struct OCI_LIST(struct device_plan) listed;
	bool foreign_dev; /* /dev is somebody else's: it gets nothing from us */
};

int devices_plan(struct oci_arena *arena, const struct oci_linux *spec, struct devices_plan *plan,
		 struct error *err);

/* Before the root is entered, as nodes that we may not make are bound from the host. */
int devices_create(const struct devices_plan *plan, int root, struct error *err);

/* Binds a terminal on /dev/console. */
int devices_bind_console(int root, int terminal, struct error *err);

/* The host's node at path, checked to be the device that it should be. */
int devices_open_host(const char *path, mode_t type, dev_t number, struct error *err);
