/*
 * The one line between the runtime and a process that it is setting up. The child asks and the runtime
 * answers; a failure at any point is MESSAGE_ERROR, and if the runtime dies the child's next read ends it.
 *
 *   child                           runtime
 *   MAP_IDS          ->  <- DONE    for a new user namespace
 *   FORKED(pid)      ->             if another process carries on, in a pid or time namespace
 *                        <- GO      the pid is recorded and the limits are set; v1 cgroup files attached
 *   PLACED           ->  <- DONE    if priorities or network devices wait for that; a routing socket attached
 *   OPEN_SOURCE(n)   ->  <- DONE    a mount's source that the child may not reach, attached to the answer
 *   IDMAP(n)         ->  <- DONE    a detached mount attached
 *   KEPT_FLAGS(n)    ->  <- DONE    for a warning: a mount has flags that its options could not change
 *   RUN_HOOKS        ->  <- DONE    prestart and createRuntime
 *   OPEN_OUTPUT(n)   ->  <- DONE    the createContainer hooks' file for that stream, attached to the answer
 *   TERMINAL         ->             the master side attached
 *   LISTENER         ->             seccomp's notify descriptor attached
 *   LISTENER(fd)     ->  <- DONE    in place of that, if sendmsg would itself notify: the runtime fetches it
 *   READY            ->  <- DONE    fully confined; the answer is the commit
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
	MESSAGE_ENDED, /* from a tiny init, long after: the program's wait status */
	MESSAGE_OPEN_OUTPUT,
};

struct message {
	enum message_type type;
	int value;
	uint64_t detail; /* OPEN_SOURCE: an enum rootfs_need. KEPT_FLAGS: the flags. Otherwise 0 */
	size_t fd_count;
	int fds[CGROUP_MAX_HIERARCHIES];
};
void message_close(struct message *message);
#define scoped_message __attribute__((cleanup(message_close))) struct message

/* The one descriptor of a message, or -1. */
int message_fd(const struct message *message);

/* With no descriptors these use only write and read, which is all that a seccomp filter need allow. */
int channel_send(int channel, enum message_type type, int value, const int *fds, size_t count,
		 struct error *err);
int channel_receive(int channel, bool with_fds, struct message *message, struct error *err);

void channel_send_error(int channel, const struct error *err);

/* Sends a request, with fd unless that is -1, and waits for DONE. *answer, if given, takes its descriptor. */
int channel_ask(int channel, enum message_type type, int value, int fd, int *answer, struct error *err);

/* The same for a request with a detail, and no descriptor. */
int channel_ask_about(int channel, enum message_type type, int value, uint64_t detail, int *answer,
		      struct error *err);
