#include "container/state/gate.h"

#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/interrupt.h"

/*
 * How init's error lies in the FIFO. Init may have been created by an earlier release than the one that
 * starts it, so members are only ever added at the end. The first release wrote those before code.
 */
struct gate_failure {
	int32_t kind, number;
	char path[256], message[1024], remedy[512];
	char code[32]; /* by name, as the codes' numbers may change */
	uint32_t cause;
};
enum { OLDEST_FAILURE_SIZE = offsetof(struct gate_failure, code) };
static_assert(sizeof(struct gate_failure) <= PIPE_BUF, "an error must cross the FIFO in one piece");

/* The first release sent no code, so this gives the nearest that the kind and the errno allow. */
static enum error_code guess_code(const struct gate_failure *failure)
{
	if (failure->kind == ERROR_KIND_CONFIG)
		return failure->number == ENOENT ? ERROR_PROGRAM_NOT_FOUND : ERROR_PROGRAM_NOT_EXECUTABLE;
	return ERROR_SYSTEM;
}

/* Returns -1. The container's process wrote these bytes, so none of them is trusted. */
static int accept_failure(struct gate_failure *failure, struct error *err)
{
	struct error sent = { .number = failure->number, .cause = failure->cause };
	failure->code[sizeof(failure->code) - 1] = '\0';
	if (!error_code_find(failure->code, &sent.code))
		sent.code = guess_code(failure);
	memcpy(sent.path, failure->path, sizeof(failure->path));
	memcpy(sent.message, failure->message, sizeof(failure->message));
	memcpy(sent.remedy, failure->remedy, sizeof(failure->remedy));
	return error_accept(err, &sent);
}

int gate_create(int dir, struct error *err)
{
	int gate = mkfifoat(dir, GATE_NEXT, 0600) < 0 ? -1 : openat(dir, GATE_NEXT, O_RDWR | O_CLOEXEC);
	return gate < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot make the start FIFO in the state folder")
			: gate;
}

int gate_commit(int dir, struct error *err)
{
	return renameat(dir, GATE_NEXT, dir, GATE) < 0
		       ? fail_errno(err, ERROR_SYSTEM, "cannot name the start FIFO")
		       : 0;
}

/* Fails with ENXIO if nobody reads. */
static int open_writer(int dir)
{
	return openat(dir, GATE, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

int gate_look(int dir, enum gate_state *state, struct error *err)
{
	scoped_fd gate = open_writer(dir);
	if (gate < 0 && errno != ENXIO && errno != ENOENT)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the start FIFO");
	*state = gate >= 0 ? GATE_WAITING : errno == ENXIO ? GATE_PASSED : GATE_MISSING;
	return 0;
}

int gate_open(int dir, struct error *err)
{
	/* Waiting for no event ends with POLLERR, when the last reader has gone. */
	int left = 0;
	scoped_fd gate = open_writer(dir);
	if (gate < 0 || write(gate, "", 1) < 0 || interrupt_wait(gate, 0) < 0 ||
	    ioctl(gate, FIONREAD, &left) < 0) {
		if (errno != ENXIO && errno != EPIPE)
			return fail_wait(err, "cannot release the container's process");
		left = 1;
	}
	if (left == 0)
		return 0;

	scoped_fd reader = openat(dir, GATE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct gate_failure failure = { 0 };
	if (reader >= 0 && read(reader, &failure, sizeof(failure)) >= OLDEST_FAILURE_SIZE)
		return accept_failure(&failure, err);
	return fail(err, ERROR_WRONG_STATUS,
		    "container not running: its process ended before it could start");
}

int gate_wait(int gate, struct error *err)
{
	char byte = 0;
	return TEMP_FAILURE_RETRY(read(gate, &byte, 1)) == 1
		       ? 0
		       : fail_errno(err, ERROR_SYSTEM, "cannot wait for start");
}

void gate_report(int gate, const struct error *err)
{
	struct gate_failure failure = {
		.kind = (int32_t)error_kind(err),
		.number = err->number,
		.cause = (uint32_t)err->cause,
	};
	snprintf(failure.path, sizeof(failure.path), "%s", err->path);
	snprintf(failure.message, sizeof(failure.message), "%s", err->message);
	snprintf(failure.remedy, sizeof(failure.remedy), "%s", err->remedy);
	snprintf(failure.code, sizeof(failure.code), "%s", error_code_name(err->code));
	fd_write_all(gate, &failure, sizeof(failure));
}
