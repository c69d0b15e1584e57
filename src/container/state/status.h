/* A container's status is never stored. It is read from the kernel each time. */
#pragma once

#include "config/hooks.h"
#include "container/state/store.h"
#include "libocispec/state.h"

enum status { STATUS_CREATING, STATUS_CREATED, STATUS_RUNNING, STATUS_PAUSED, STATUS_STOPPED };

/* Sets container->pidfd to init, or to -1 if it has ended or does not exist yet. */
int container_find_init(struct container *container, struct error *err);

/* Finds init, too. */
int container_status(struct container *container, enum status *status, struct error *err);

/* Once init has ended: 1 if what is in the container's cgroup is its own, 0 if not, or -1. */
int container_may_have_leftovers(const struct container *container, struct error *err);

/* store_open, for an action that needs init to be there. */
int container_open_live(struct container *container, enum store_access access, const char *action,
			enum status *status, struct error *err);

const char *status_name(enum status status);

/* Says that the container is in the wrong status for action. Returns -1. */
int status_refuse(const struct container *container, enum status status, const char *action,
		  struct error *err);

struct oci_state container_describe(const struct container *container, enum status status);

/* For the hooks that run on the host, in the bundle. */
int container_run_hooks(const struct container *container, const struct oci_hooks *hooks, enum hook_kind kind,
			enum status status, struct error *err);
