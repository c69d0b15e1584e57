#include "checkpoint/criu/criu.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/task.h"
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
	/* A relative folder would be searched from where CRIU stands, perhaps the container's root. */
	criu->search_path = NULL;
	char *rest = oci_format(criu->arena, "%s:" SYSTEM_PATH, search_path ? search_path : "");
	while (rest) {
		const char *folder = strsep(&rest, ":");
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

int criu_exec(const struct criu *criu, const int *passed, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (fcntl(passed[i], F_SETFD, 0) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot pass a descriptor to CRIU");
	/* What it prints before it has opened the log goes there too. */
	if (fcntl(criu->peer, F_SETFD, 0) == 0 && dup2(criu->log, STDOUT_FILENO) >= 0 &&
	    dup2(criu->log, STDERR_FILENO) >= 0 && setenv("PATH", criu->search_path, true) == 0 &&
	    task_reset_signals() == 0)
		execl(criu->program, "criu", "swrk", oci_format(criu->arena, "%d", criu->peer), NULL);
	return fail_errno(err, ERROR_NO_CRIU, "cannot run %s", criu->program);
}

/* In a line such as "(00.01) Error (criu/net.c:10): cause". */
static const char *find_cause(const char *line)
{
	const char *place = strstr(line, "Error (");
	const char *cause = place ? strstr(place, "): ") : NULL;
	/* It reports these while it probes the host, and carries on. */
	if (!cause || strstr(cause, "RLIMIT_NOFILE for self") || strstr(cause, "Unable to create tun"))
		return NULL;
	return cause + strlen("): ");
}

/* The log's first error is the cause, and the later ones follow from it. */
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
	/* If it has died, its log says more than our broken pipe. */
	if (socket_send(criu->socket, request.bytes, request.length, NULL, 0) < 0 && errno != EPIPE)
		return fail_errno(err, ERROR_SYSTEM, "cannot talk to CRIU");
	return 0;
}

static int receive_reply(struct criu *criu, struct rpc_reply *reply, int *fd, struct error *err)
{
	char bytes[MAX_REPLY];
	size_t count = 1;
	/* Given time, CRIU reaches a point at which it can undo its work. */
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

static int converse(struct criu *criu, criu_listener *listener, void *context, struct error *err)
{
	/* After a refusal CRIU has more to tell while it undoes its work, and the first error stands. */
	struct error later = { 0 };
	for (bool refused = false;;) {
		struct rpc_reply reply = { 0 };
		scoped_fd fd = -1;
		if (receive_reply(criu, &reply, &fd, refused ? &later : err) < 0)
			return -1;
		if (reply.type != RPC_NOTIFY)
			return refused ? -1 : reply.success ? 0 : fail_in_criu(criu, err);
		bool accepted =
			refused || (interrupt_check(err) == 0 && listener(context, &reply, &fd, err) == 0);
		refused |= !accepted;
		if (send_request(criu, rpc_answer(criu->arena, accepted), refused ? &later : err) < 0)
			return -1;
	}
}

int criu_call(struct criu *criu, enum rpc_type type, const struct protobuf_writer *options,
	      criu_listener *listener, void *context, struct error *err)
{
	fd_drop(&criu->peer);
	int result = send_request(criu, rpc_request(type, options), err) < 0
			     ? -1
			     : converse(criu, listener, context, err);
	fd_drop(&criu->socket);
	return result;
}
