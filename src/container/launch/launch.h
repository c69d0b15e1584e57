/* The runtime's side of starting a process in a container: what create and exec have in common. */
#pragma once

#include "config/plan.h"
#include "container/container.h"
#include "container/launch/channel.h"
#include "container/state/status.h"

#define SECCOMP_REMEDY "linux.seccomp must allow read, write, close, capget, capset and execve"

struct launch {
	struct container *container;
	const struct launch_options *options;
	const struct process_plan *process;
	enum status status; /* of the container, as a seccomp agent is told */
	bool in_user_namespace;

	struct seccomp_filter filter;
	int channel; /* each process holds its own end */
	struct child child;
};
#define LAUNCH_EMPTY .channel = -1, .child = CHILD_NONE

/* Adds the variables of socket activation to a process, before it is planned. */
void launch_announce_fds(struct oci_arena *arena, const struct launch_options *options,
			 struct oci_process *process);

/* Checks the options against the process. Makes nothing. */
int launch_check(const struct launch *launch, struct error *err);

/* Like fork: 0 in the child. cgroup is as for task_clone. */
pid_t launch_clone(struct launch *launch, int namespaces, int cgroup, struct error *err);

/*
 * The next message that is the caller's to deal with. Descriptors for the caller's caller are passed on here,
 * and a child that has died is an error.
 */
int launch_receive(struct launch *launch, struct message *message, struct error *err);

/* Sends a terminal to the console socket, or takes *master to relay it. */
int launch_take_terminal(struct launch *launch, int *master, struct error *err);

/* Fails unless the message is of this type. */
int launch_expect(const struct message *message, enum message_type type, struct error *err);

/* Waits for MESSAGE_FORKED: the first child has ended, and another carries on. */
int launch_adopt(struct launch *launch, struct error *err);

/* Sends a message, and on failure finds out what became of the child. */
int launch_send(struct launch *launch, enum message_type type, const int *fds, size_t count,
		struct error *err);

/* Puts the child in cgroups from outside. That is slow, but no limit of processes forbids it. */
int launch_move_in(const struct launch *launch, const struct cgroup_entry *cgroups, struct error *err);

/* Lets the child go on, into the v1 cgroups given. */
int launch_go(struct launch *launch, const struct cgroup_entry *cgroups, struct error *err);

/* What we call the user of the process. */
int launch_find_owner(const struct launch *launch, uid_t *owner, struct error *err);

/* Lets owner, from launch_find_owner, open those of the streams that are pipes as /dev/stdout and so on. */
int launch_give_pipes(const struct launch *launch, uid_t owner, struct error *err);

/* Tells the caller about the process: the pidfd socket and the pid file. */
int launch_publish(const struct launch *launch, struct error *err);

/* Hands the process over. */
void launch_finish(struct launch *launch, struct child *child);

/* Ends the process, if there is one. */
void launch_abort(struct launch *launch);

/* The first descriptor that is not the caller's gift to the process. */
int launch_first_own_fd(const struct launch *launch);
