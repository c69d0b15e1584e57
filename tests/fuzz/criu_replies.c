/*
 * What CRIU answers over its socket, and the log from which the cause of a failure is taken. The input is a
 * series of replies, each after one byte that gives its length. A length of 0 ends them, and the rest is the
 * log.
 */
#include <sys/mman.h>
#include <sys/socket.h>

#include "checkpoint/criu/criu.h"
#include "sys/fd.h"
#include "tests/fuzz/fuzz.h"

/* All replies are sent before the first is read, so they have to fit into the socket's queue. */
enum { MOST_REPLIES = 8 };

/* Returns the rest of the input. */
static struct oci_text send_replies(struct oci_arena *arena, int socket, struct oci_text input)
{
	for (size_t i = 0; i < MOST_REPLIES && input.length; i++) {
		size_t length = (uint8_t)*input.bytes;
		input = (struct oci_text){ input.bytes + 1, input.length - 1 };
		if (!length || length > input.length)
			break;
		/* The runtime reads a reply from a large buffer. In a copy of its exact size, an overrun
		 * shows. */
		struct oci_text exact = { memcpy(oci_alloc(arena, length, 1), input.bytes, length), length };
		rpc_read_reply(arena, exact, &(struct rpc_reply){ 0 });

		ssize_t sent = send(socket, input.bytes, length, 0);
		assert(sent == (ssize_t)length);
		input = (struct oci_text){ input.bytes + length, input.length - length };
	}
	return input;
}

/* Refuses one kind of event, as a failing hook would. */
static int on_event(void *context, const struct rpc_reply *event, int *fd, struct error *err)
{
	bool *refused = context;
	assert(!*refused && event->type == RPC_NOTIFY && event->pid >= 0 && *fd < 0);
	*refused = strcmp(event->event, "setup-namespaces") == 0;
	return *refused ? fail(err, ERROR_HOOK_FAILED, "refused") : 0;
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	int ends[2];
	int paired = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
	struct criu criu = {
		.arena = arena,
		.program = "criu",
		.log_path = "log",
		.log = memfd_create("log", 0),
		.socket = ends[0],
		.peer = ends[1],
	};
	assert(paired == 0 && criu.log >= 0);
	struct oci_text log = send_replies(arena, criu.peer, input);
	int written = fd_write_all(criu.log, log.bytes, log.length);
	assert(written == 0);

	bool refused = false;
	struct error err = { 0 };
	int result =
		criu_call(&criu, RPC_RESTORE, &(struct protobuf_writer){ arena }, on_event, &refused, &err);
	if (refused)
		assert(result < 0 && err.code == ERROR_HOOK_FAILED);
	else
		assert(result == 0 || err.code == ERROR_CRIU_FAILED);
	criu_close(&criu);
}
