#include "container/state/gate.h"

#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/interrupt.h"

static_assert(sizeof(struct error) <= PIPE_BUF, "an error must cross the FIFO in one piece");

int gate_create(int dir, struct error *err)
{
	int gate = mkfifoat(dir, GATE_NEXT, 0600) < 0 ? -1 : openat(dir, GATE_NEXT, O_RDWR | O_CLOEXEC);
	return gate < 0 ? fail_errno(err, "cannot make the start FIFO in the state folder") : gate;
}

int gate_commit(int dir, struct error *err)
{
	return renameat(dir, GATE_NEXT, dir, GATE) < 0 ? fail_errno(err, "cannot name the start FIFO") : 0;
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
		return fail_errno(err, "cannot open the start FIFO");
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
	struct error report;
	if (left == sizeof(report) && reader >= 0 && read(reader, &report, sizeof(report)) == sizeof(report))
		return error_accept(err, &report);
	return fail(err, ERROR_STATE, "container not running: its process ended before it could start");
}

int gate_wait(int gate, struct error *err)
{
	char byte = 0;
	return TEMP_FAILURE_RETRY(read(gate, &byte, 1)) == 1 ? 0 : fail_errno(err, "cannot wait for start");
}

void gate_report(int gate, const struct error *err)
{
	fd_write_all(gate, err, sizeof(*err));
}
