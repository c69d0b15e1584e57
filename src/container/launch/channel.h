/*
 * The socket between the runtime and a child that it is setting up. Mostly the child asks and the runtime
 * answers. A child that fails sends MESSAGE_ERROR, and one that finds the runtime gone exits. The messages
 * come in this order, each only if it is needed, except for GO and READY:
 *
 *   child                           runtime
 *   MAP_IDS          ->  <- DONE    write the id maps of the child's new user namespace
 *   FORKED(pid)      ->             the child exits, and this process carries on in its place
 *                        <- GO      the pid is recorded and the limits are set; v1 cgroup files are attached
 *   PLACED           ->  <- DONE    the child is in its cgroups: set its priorities, and move its network
 *                                   devices; a routing socket is attached for those
 *   OPEN_SOURCE(n)   ->  <- DONE    open what the child may not reach for its root; attached to the answer
 *   IDMAP(n)         ->  <- DONE    map the ids of the attached mount
 *   KEPT_FLAGS(n)    ->  <- DONE    warn that a mount has flags that its options could not change
 *   RUN_HOOKS        ->  <- DONE    run the prestart and createRuntime hooks
 *   OPEN_OUTPUT(n)   ->  <- DONE    open the createContainer hooks' file for stream n; attached to the answer
 *   TERMINAL         ->             the terminal's master side is attached
 *   LISTENER         ->             seccomp's notify descriptor is attached
 *   LISTENER(fd)     ->  <- DONE    in place of that, if the filter would stop sendmsg: fetch the descriptor
 *   READY            ->  <- DONE    the child is fully confined; once answered, it outlives the runtime
 */
#pragma once

#include <stddef.h>

#include "cgroup/cgroup.h"
#include "sys/error.h"

enum message_type {
	MESSAGE_CLOSED, /* never sent: the other side has gone */
	MESSAGE_ERROR,
	MESSAGE_DONE,
	MESSAGE_MAP_IDS,
	MESSAGE_FORKED,
	MESSAGE_GO,
	MESSAGE_PLACED,
	MESSAGE_OPEN_SOURCE,
	MESSAGE_IDMAP,
	MESSAGE_KEPT_FLAGS,
	MESSAGE_RUN_HOOKS,
	MESSAGE_TERMINAL,
	MESSAGE_LISTENER,
	MESSAGE_READY,
	MESSAGE_ENDED, /* from a tiny init, long after: the program's wait status. It may come twice */
	MESSAGE_OPEN_OUTPUT,
};

struct message {
	enum message_type type;
	int value;
	uint64_t detail; /* OPEN_SOURCE: an enum rootfs_need. KEPT_FLAGS: the flags. ENDED: the largest RSS */
	size_t fd_count;
	int fds[CGROUP_MAX_HIERARCHIES];
};
void message_close(struct message *message);
#define scoped_message __attribute__((cleanup(message_close))) struct message

/* The one descriptor of a message, or -1. */
int message_fd(const struct message *message);

/* Fails unless the message is of this type. */
int message_expect(const struct message *message, enum message_type type, struct error *err);

/* With no descriptors these use only write and read, which is all that a seccomp filter need allow. */
int channel_send(int channel, enum message_type type, int value, const int *fds, size_t count,
		 struct error *err);
int channel_receive(int channel, bool with_fds, struct message *message, struct error *err);

/* max_rss is in bytes. */
void channel_send_ended(int channel, int status, uint64_t max_rss);

void channel_send_error(int channel, const struct error *err);

/* Sends a request, with fd unless that is -1, and waits for DONE. *answer, if given, takes its descriptor. */
int channel_ask(int channel, enum message_type type, int value, int fd, int *answer, struct error *err);

/* The same for a request with a detail, and no descriptor. */
int channel_ask_about(int channel, enum message_type type, int value, uint64_t detail, int *answer,
		      struct error *err);
