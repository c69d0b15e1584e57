/*
 * The runtime's side of starting a process in a container: what create, exec and restore have in common. The
 * child's side is in container/child. A launch goes through these calls:
 *
 *   launch_check      before anything is made
 *   launch_spawn      clones the child, which soon waits for MESSAGE_GO
 *   launch_go         lets it set itself up
 *   launch_receive    with launch_answer, for each of its requests, until it says MESSAGE_READY
 *   launch_publish    tells the caller its pid
 *   launch_answer     lets it go on to its program
 *   launch_finish     or, after a failure at any step, launch_abort
 */
#pragma once

#include "config/plan.h"
#include "container/container.h"
#include "container/launch/channel.h"
#include "container/state/status.h"

#define SECCOMP_REMEDY "linux.seccomp must allow read, write, close, capget, capset and execve"

/* The child gets a copy of this with the clone. */
struct launch {
	struct container *container;
	const struct launch_options *options;
	const struct process_plan *process;
	enum status status; /* of the container; STATUS_CREATING means that the child is its init */
	bool in_user_namespace;

	struct seccomp_filter filter;
	bool starts_outside; /* the runtime will move the child into its cgroups: see launch_spawn */
	int channel;         /* each process holds its own end */
	struct child child;
};
#define LAUNCH_EMPTY .channel = -1, .child = CHILD_NONE

/* Adds the variables of socket activation to a process, before it is planned. */
void launch_add_listen_variables(struct oci_arena *arena, const struct launch_options *options,
				 struct oci_process *process);

/* For the child: closes all but the count descriptors in keep, and those that the caller passes on. */
int launch_close_own_fds(const struct launch *launch, const int *keep, size_t count);

/* Checks the options against the process. Makes nothing. */
int launch_check(const struct launch *launch, struct error *err);

/* Call it once the filter has been built. The stored config stays as it is, so exec is not watched. */
void launch_watch_calls(struct launch *launch);

/* Makes the child: it calls launch_clone with cgroup, and launch_follow_fork if the child forks again. */
typedef int launch_attempt(void *context, int cgroup, struct error *err);

/*
 * Makes the child in the given cgroups. The quick way is for it to be born there, or to enter them itself,
 * but a child that forks again takes two pids for a moment. If a pids limit leaves no room, a second attempt
 * starts it outside, and we move it in. That is slow, but the kernel allows it even at the limit.
 */
int launch_spawn(struct launch *launch, const struct cgroup_entry *cgroups, launch_attempt *attempt,
		 void *context, struct error *err);

/*
 * Like fork, this returns 0 in the child, which then has its streams on descriptors 0 to 2. namespaces are
 * clone flags, and cgroup is a v2 folder for the child to be born in, or -1.
 */
pid_t launch_clone(struct launch *launch, int namespaces, int cgroup, struct error *err);

/* Waits for the child's process_fork_again, and makes the new process the launch's child. */
int launch_follow_fork(struct launch *launch, struct error *err);

/* Sends MESSAGE_GO, with the v1 cgroups that the child is to enter. */
int launch_go(struct launch *launch, const struct cgroup_entry *cgroups, struct error *err);

/*
 * Waits for the child's next request. A terminal or a seccomp listener that arrives meanwhile is passed on to
 * whoever is to have it. If the child has failed or died, so does this call.
 */
int launch_receive(struct launch *launch, struct message *message, struct error *err);

/* The same, but it fails unless the request is of this type. */
int launch_await(struct launch *launch, enum message_type type, struct message *message, struct error *err);

/* Sends MESSAGE_DONE, with fd unless that is -1. */
int launch_answer(struct launch *launch, int fd, struct error *err);

/* Sends a terminal to the console socket. If there is none, it takes *master for the supervisor to relay. */
int launch_take_terminal(struct launch *launch, int *master, struct error *err);

/* Finds the uid that the process's user has in the runtime's own user namespace. */
int launch_find_owner(const struct launch *launch, uid_t *owner, struct error *err);

/* Lets that owner open those of the streams that are pipes as /dev/stdout and so on. */
int launch_give_pipes(const struct launch *launch, uid_t owner, struct error *err);

/* Tells the caller about the process, through the pidfd sockets and the pid file. */
int launch_publish(const struct launch *launch, struct error *err);

/* Removes the pid file again, when a later step has failed. */
void launch_unpublish(const struct launch *launch);

/* Ends a launch that has succeeded, and moves its process to *child. */
void launch_finish(struct launch *launch, struct child *child);

/* Ends a launch that has failed. It kills and reaps the process, if there is one. */
void launch_abort(struct launch *launch);
