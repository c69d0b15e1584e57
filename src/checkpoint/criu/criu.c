#include "checkpoint/criu/criu.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/task.h"
#include "sys/text/strings.h"
#include "sys/unix_socket.h"

/* Engines call us with no PATH, or with one that lacks sbin. */
#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { MAX_REPLY = 8192 };

const bool criu_built = true;

void criu_close(struct criu *criu)
{
	fd_drop(&criu->log);
	fd_drop(&criu->socket);
	fd_drop(&criu->peer);
}

int criu_find(struct criu *criu, const char *search_path, struct error *err)
{
	criu->search_path = NULL;
	const char *all = oci_format(criu->arena, "%s:" SYSTEM_PATH, search_path ? search_path : "");
	struct oci_strings folders = strings_split(criu->arena, all, ":");
	for_each(item, folders) {
		const char *folder = *item;
		/* CRIU would search a relative folder from where it stands, perhaps the container's root. */
		if (*folder != '/')
			continue;
		criu->search_path = criu->search_path
					    ? oci_format(criu->arena, "%s:%s", criu->search_path, folder)
					    : folder;
		const char *program = oci_format(criu->arena, "%s/criu", folder);
		if (!criu->program && access(program, X_OK) == 0)
			criu->program = program;
	}
	if (criu->program)
		return 0;
	suggest(err, "install the criu package, or add its folder to PATH");
	return fail(err, ERROR_NO_CRIU, "checkpoints need CRIU, which is not installed");
}

int criu_open(struct criu *criu, int work, const char *log_path, struct error *err)
{
	criu->log_path = log_path;
	criu->log = openat(work, basename(log_path),
			   O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (criu->log < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot write %s", log_path);
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a socket pair");
	criu->socket = ends[0];
	criu->peer = ends[1];
	return 0;
}

/* Returns only on failure, with errno set. */
static int exec_program(const struct criu *criu)
{
	if (fcntl(criu->peer, F_SETFD, 0) < 0)
		return -1;
	/* This way the log also gets whatever CRIU prints before it has opened that file itself. */
	if (dup2(criu->log, STDOUT_FILENO) < 0 || dup2(criu->log, STDERR_FILENO) < 0)
		return -1;
	if (setenv("PATH", criu->search_path, true) < 0)
		return -1;
	if (task_reset_signals() < 0)
		return -1;
	return execl(criu->program, "criu", "swrk", oci_format(criu->arena, "%d", criu->peer), NULL);
}

int criu_exec(const struct criu *criu, const int *passed, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (fcntl(passed[i], F_SETFD, 0) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot pass a descriptor to CRIU");
	exec_program(criu);
	return fail_errno(err, ERROR_NO_CRIU, "cannot run %s", criu->program);
}

/* Returns the cause in a line of the log such as "(00.01) Error (criu/net.c:10): cause", or null. */
static const char *find_cause(const char *line)
{
	const char *place = strstr(line, "Error (");
	const char *cause = place ? strstr(place, "): ") : NULL;
	/* CRIU logs these two errors while it probes the host, and carries on. */
	if (!cause || strstr(cause, "RLIMIT_NOFILE for self") || strstr(cause, "Unable to create tun"))
		return NULL;
	return cause + strlen("): ");
}

/* Reports the first error in CRIU's log, because the later ones only follow from it. */
static int fail_in_criu(struct criu *criu, struct error *err)
{
	char line[1024];
	const char *cause = NULL;
	FILE *log = lseek(criu->log, 0, SEEK_SET) < 0 ? NULL : fdopen(criu->log, "r");
	while (log && !cause && fgets(line, sizeof(line), log))
		cause = find_cause(line);
	if (log) {
		criu->log = -1;
		fclose(log);
	}
	suggest(err, "see %s", criu->log_path);
	if (!cause)
		return fail(err, ERROR_CRIU_FAILED, "CRIU failed");
	return fail(err, ERROR_CRIU_FAILED, "CRIU failed: %.*s", (int)strcspn(cause, "\n"), cause);
}

static int send_request(const struct criu *criu, struct oci_text request, struct error *err)
{
	/*
	 * EPIPE means that CRIU has died. The next receive_reply finds that too, and takes the cause from the
	 * log.
	 */
	if (socket_send(criu->socket, request.bytes, request.length, NULL, 0) < 0 && errno != EPIPE)
		return fail_errno(err, ERROR_SYSTEM, "cannot talk to CRIU");
	return 0;
}

static int receive_reply(struct criu *criu, struct rpc_reply *reply, int *fd, struct error *err)
{
	char bytes[MAX_REPLY];
	size_t count = 1;
	/* After a signal we wait on for a while: at its next event, CRIU can be told to undo its work. */
	int grace_ms = INTERRUPT_GRACE_MS;
	if (interrupt_poll(&(struct pollfd){ criu->socket, POLLIN }, 1, -1, &grace_ms) < 0)
		return fail_wait(err, "cannot hear CRIU");
	ssize_t length = socket_receive(criu->socket, bytes, sizeof(bytes), fd, &count);
	if (length == 0 || (length < 0 && errno == ECONNRESET))
		return fail_in_criu(criu, err);
	if (length < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot hear CRIU");
	if (!rpc_read_reply(criu->arena, (struct oci_text){ bytes, (size_t)length }, reply))
		return fail(err, ERROR_CRIU_FAILED, "cannot read the answer of %s", criu->program);
	return 0;
}

/* Waits for the next reply, and returns 1 if it announces an event, 0 if it reports success, or -1. */
static int await_event(struct criu *criu, struct rpc_reply *reply, int *fd, struct error *err)
{
	if (receive_reply(criu, reply, fd, err) < 0)
		return -1;
	if (reply->type == RPC_NOTIFY)
		return 1;
	return reply->success ? 0 : fail_in_criu(criu, err);
}

/*
 * Refuses the current event, which makes CRIU undo its work. It may announce further events meanwhile. Those
 * are all accepted, and any error is dropped, as the caller already has the one that matters.
 */
static void cancel(struct criu *criu)
{
	struct error ignored = { 0 };
	for (bool accept = false;; accept = true) {
		struct rpc_reply reply = { 0 };
		scoped_fd fd = -1;
		if (send_request(criu, rpc_answer(criu->arena, accept), &ignored) < 0)
			return;
		if (await_event(criu, &reply, &fd, &ignored) <= 0)
			return;
	}
}

static int converse(struct criu *criu, criu_listener *listener, void *context, struct error *err)
{
	for (;;) {
		struct rpc_reply event = { 0 };
		scoped_fd fd = -1;
		int result = await_event(criu, &event, &fd, err);
		if (result <= 0)
			return result;
		if (interrupt_check(err) < 0 || listener(context, &event, &fd, err) < 0) {
			fd_drop(&fd);
			cancel(criu);
			return -1;
		}
		if (send_request(criu, rpc_answer(criu->arena, true), err) < 0)
			return -1;
	}
}

int criu_call(struct criu *criu, enum rpc_type type, const struct protobuf_writer *options,
	      criu_listener *listener, void *context, struct error *err)
{
	/* While we hold CRIU's end of the socket too, we would not notice its death. */
	fd_drop(&criu->peer);
	int result = send_request(criu, rpc_request(type, options), err);
	if (result == 0)
		result = converse(criu, listener, context, err);
	fd_drop(&criu->socket);
	return result;
}
