/*
 * A backend builds the walls that a plan asks for. It keeps no time, copies no stream and writes no report:
 * the keeper does those, in the same way for every backend. All of this runs in the keeper.
 */
#pragma once

#include "container/container.h"
#include "sandbox/plan.h"
#include "supervise/job.h"

struct sandbox_opening {
	struct streams streams;
	bool measures;    /* the ending is to have the CPU time and the peak of memory */
	const char *name; /* the id that a kept sandbox is to have, or null for a unique one */
	const int *desk;  /* a socket that is to listen at DESK_SOCKET, or null; keeper_open sets it */
};

/* How commands get into a kept sandbox. All of it stays the backend's. */
struct sandbox_entrance {
	const char *id;
	int folder;         /* the sandbox's own in the state folder */
	int socket;         /* on which its init takes commands: see inside/order.h */
	struct child *init; /* with the sandbox's cgroups and mounts */
	const char *top;    /* where the view is among those mounts: "" or a folder */
};

/*
 * probe comes first. It is followed by describe, or by open, spawn and close. box is what probe has returned.
 * An error about an option has that option's policy key as its path: see sandbox_blame_option.
 */
struct sandbox_backend {
	const char *name;
	enum sandbox_isolation isolation;
	/*
	 * Null unless commands run under another kernel: see guest/guest.h. Even a one-off command is then
	 * sent in through the entrance, and spawn returns the job of the whole, once the guest has booted.
	 */
	const struct guest_kind *guest;

	/*
	 * Looks at the host, and works out how to give it this plan. It creates nothing, so there may be no
	 * further call. Returns the backend's own record of the sandbox, from rt's arena, or null.
	 */
	void *(*probe)(const struct sandbox_backend *backend, struct runtime *rt,
		       const struct sandbox_plan *plan, struct error *err);

	/* What would be run, for --print-config. */
	const char *(*describe)(void *box);

	/* Builds the sandbox, but runs nothing in it. After a failure nothing is left. */
	int (*open)(void *box, const struct sandbox_opening *opening, struct error *err);

	/* Once it is open. The command of a kept sandbox is an init that runs other commands. */
	struct sandbox_entrance (*entrance)(void *box);

	/* Refuses such a command if it asks for what the backend cannot enforce. It may be null. */
	int (*vet)(const void *box, const struct sandbox_plan *command, struct error *err);

	/* Puts an error with which such a command could not start in the terms of that command's plan. */
	void (*reword)(const void *box, const struct sandbox_plan *plan, struct error *err);

	/*
	 * Starts the command, and returns it as a job that has begun, or null. The job's workload
	 * (supervise/limits.h) has the backend's functions that kill the command and give its usage. Anything
	 * else that the backend has to wait for, it adds to loop.
	 */
	struct job *(*spawn)(void *box, struct loop *loop, struct error *err);

	/* Ends whatever still runs, and removes all that open has made. A failure is logged as a warning. */
	void (*close)(void *box);
};
