/* The child's side of starting a process in a container: what create and exec have in common. */
#pragma once

#include "container/launch/launch.h"

struct process_entry {
	const struct launch *launch;
	int gate;                      /* to wait at before the program runs, or -1 */
	const struct oci_hooks *hooks; /* startContainer runs after the gate; null with no gate */
	bool traceable;                /* see process_hide */
};

/* Sends the error to the runtime, and exits. */
_Noreturn void process_fail(const struct launch *launch, const struct error *err);

/*
 * Keeps other processes from tracing us and from our descriptors in /proc. Every change of user undoes it.
 * An unprivileged runtime would shut itself out too, so its init stays traceable while it is alone.
 */
int process_hide(bool traceable, struct error *err);

/* Carries on in a new process, in the pid and time namespaces that were entered. The old one exits. */
int process_fork_over(const struct launch *launch, struct error *err);

/* Waits for MESSAGE_GO, and joins the cgroups that come with it. */
int process_await_go(const struct launch *launch, struct error *err);

/* Starts a session, with a terminal if the plan has one, which is then on 0 to 2. */
int process_open_session(const struct launch *launch, int root, struct error *err);

/* Inside the container's root: gives up all that the process is not to have, then executes the program. */
_Noreturn void process_enter(const struct process_entry *entry);
