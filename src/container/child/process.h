/* The child's side of starting a process in a container: the steps that create, exec and restore share. */
#pragma once

#include "container/launch/launch.h"

struct process_entry {
	const struct launch *launch;
	int gate;                      /* to wait at before the program runs, or -1 */
	const struct oci_hooks *hooks; /* startContainer runs after the gate; null with no gate */
	bool traceable;                /* see process_set_traceable */
};

/* Sends the error to the runtime, and exits. */
_Noreturn void process_fail(const struct launch *launch, const struct error *err);

/*
 * Says whether other processes of the same user may trace this one, and open its descriptors through /proc.
 * Until execve it is a copy of the runtime, so the container must not. Every change of user resets this.
 */
int process_set_traceable(bool traceable, struct error *err);

/* Returns in a new process, which is in the pid and time namespaces that were entered. The old one exits. */
int process_fork_again(const struct launch *launch, struct error *err);

/* Waits for MESSAGE_GO, and joins the cgroups that come with it. */
int process_await_go(const struct launch *launch, struct error *err);

/* Starts a session, with a terminal if the plan has one, which is then on 0 to 2. */
int process_open_session(const struct launch *launch, int root, struct error *err);

/*
 * The last steps, inside the container's root. The process gives up all that it is not to have, says
 * MESSAGE_READY, waits at the gate if there is one, and executes the program.
 */
_Noreturn void process_confine_and_exec(const struct process_entry *entry);
