/* Works out a container's status. It is never stored, but read from the kernel each time. */
#pragma once

#include "container/state/store.h"
#include "libocispec/state.h"

enum status { STATUS_CREATING, STATUS_CREATED, STATUS_RUNNING, STATUS_PAUSED, STATUS_STOPPED };

/* Sets container->pidfd to init, or to -1 if it has ended or does not exist yet. */
int container_find_init(struct container *container, struct error *err);

/* Also sets container->pidfd, as container_find_init does. */
int container_status(struct container *container, enum status *status, struct error *err);

/*
 * For a container whose init has ended. Returns 1 if other processes of it may remain in its cgroup, 0 if
 * none can or the cgroup is now another container's, or -1.
 */
int container_may_have_leftovers(const struct container *container, struct error *err);

/* Calls store_open and container_status, and refuses action if the container is creating or stopped. */
int container_open_live(struct container *container, enum store_access access, const char *action,
			enum status *status, struct error *err);

/*
 * Says that the container is in the wrong status for action, and returns -1. If it is paused, the remedy is
 * to resume it. A caller that has a better one calls suggest afterwards.
 */
int status_refuse(const struct container *container, enum status status, const char *action,
		  struct error *err);

struct oci_state container_describe(const struct container *container, enum status status);
