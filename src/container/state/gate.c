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
 * The layout of init's error in the FIFO. Init may have been created by an earlier release than the one that
 * starts it, so members are only ever added at the end. Version 1 ends before the member version.
 */
struct gate_failure {
	int32_t kind, number;
	char path[256], message[1024], remedy[512];
	uint32_t version;
	char code[32]; /* by name, as the codes' numbers may change */
	uint32_t cause;
};
enum { FAILURE_VERSION = 2, OLDEST_FAILURE_SIZE = offsetof(struct gate_failure, version) };
static_assert(sizeof(struct gate_failure) <= PIPE_BUF, "an error must cross the FIFO in one piece");

/* Version 1 has no code, and a later one may have a code that is new to us. This gives the nearest. */
static enum error_code guess_code(const struct gate_failure *failure)
{
	if (failure->kind == ERROR_KIND_SYSTEM && strncmp(failure->path, "hooks.", strlen("hooks.")) == 0)
		return ERROR_HOOK_FAILED;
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
	int gate = -1;
	if (mkfifoat(dir, GATE_NEXT, 0600) == 0)
		gate = openat(dir, GATE_NEXT, O_RDWR | O_CLOEXEC);
	if (gate < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the start FIFO in the state folder");
	return gate;
}

int gate_commit(int dir, struct error *err)
{
	if (renameat(dir, GATE_NEXT, dir, GATE) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot name the start FIFO");
	return 0;
}

/* Fails with ENXIO if nobody reads. */
static int open_writer(int dir)
{
	return openat(dir, GATE, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

int gate_look(int dir, enum gate_state *state, struct error *err)
{
	scoped_fd gate = open_writer(dir);
	if (gate >= 0)
		*state = GATE_WAITING;
	else if (errno == ENXIO)
		*state = GATE_PASSED;
	else if (errno == ENOENT)
		*state = GATE_MISSING;
	else
		return fail_errno(err, ERROR_SYSTEM, "cannot open the start FIFO");
	return 0;
}

/*
 * Writes the byte that init waits for, and waits until init has closed the FIFO. Returns how many bytes are
 * left in it, or -1 with errno set. None are left if init took the byte and reported no error.
 */
static int write_start_byte(int gate)
{
	if (write(gate, "", 1) < 0)
		return -1;
	/* A poll for no event still ends with POLLERR, once the last reader has gone. */
	if (interrupt_wait(gate, 0) < 0)
		return -1;
	int left = 0;
	return ioctl(gate, FIONREAD, &left) < 0 ? -1 : left;
}

int gate_release(int dir, struct error *err)
{
	scoped_fd gate = open_writer(dir);
	int left = gate < 0 ? -1 : write_start_byte(gate);
	if (left == 0)
		return 0;
	/* ENXIO and EPIPE mean that init has ended already. */
	if (left < 0 && errno != ENXIO && errno != EPIPE)
		return fail_wait(err, "cannot release the container's process");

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
	if (TEMP_FAILURE_RETRY(read(gate, &byte, 1)) != 1)
		return fail_errno(err, ERROR_SYSTEM, "cannot wait for start");
	return 0;
}

void gate_report(int gate, const struct error *err)
{
	struct gate_failure failure = {
		.kind = (int32_t)error_kind(err),
		.number = err->number,
		.version = FAILURE_VERSION,
		.cause = (uint32_t)err->cause,
	};
	snprintf(failure.path, sizeof(failure.path), "%s", err->path);
	snprintf(failure.message, sizeof(failure.message), "%s", err->message);
	snprintf(failure.remedy, sizeof(failure.remedy), "%s", err->remedy);
	snprintf(failure.code, sizeof(failure.code), "%s", error_code_name(err->code));
	fd_write_all(gate, &failure, sizeof(failure));
}
