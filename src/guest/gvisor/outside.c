/* The monitor's side of gVisor. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "config/lsm/landlock.h"
#include "guest/gvisor/filters.h"
#include "guest/gvisor/nest.h"
#include "guest/wall.h"
#include "protocol/desk.h"
#include "sys/text/strings.h"

enum { BOOT_SECONDS = 20 };

static int settled = -1;

static int start(struct oci_arena *arena, const struct guest_spec *spec, struct wall_guest *guest,
		 struct error *err)
{
	int stream[2];
	int log[2];
	int done[2];
	/* If this fails the monitor exits, which closes them. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stream) < 0 || pipe2(log, O_CLOEXEC) < 0 ||
	    pipe2(done, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the streams for runsc");
	if (nest_start(arena, spec, (struct nest_ends){ stream[1], log[1], done[1] }, err) < 0)
		return -1;
	close(stream[1]);
	close(log[1]);
	close(done[1]);
	settled = done[0];
	*guest = (struct wall_guest){ { stream[0], fcntl(stream[0], F_DUPFD_CLOEXEC, 0) },
				      log[0],
				      BOOT_SECONDS * 1000000000ULL };
	if (guest->stream.out < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy the stream to the guest");
	return 0;
}

/* `runsc run` has no filter of its own, so no command may run before it is gone. */
static int narrow(const struct guest_spec *spec, struct error *err)
{
	scoped_arena arena = { 0 };
	scoped_fd gone = fd_take(&settled);
	if (fd_wait(gone, POLLIN, BOOT_SECONDS * 1000) <= 0)
		return fail(err, ERROR_NO_ISOLATION, "runsc did not finish starting within %d s",
			    BOOT_SECONDS);
	if (filters_end_privileges() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot narrow the monitor's filter");
	struct oci_strings paths = strings_split(&arena, "/dev/null /dev/pts", " ");
	if (spec->has_doctor)
		list_add(&arena, &paths, GUEST_VIEW DESK_FOLDER "/" DESK_SOCKET_NAME);
	return landlock_allow_only_using(paths, err);
}

/* A panic names its cause first, and any other failure of runsc names it last. */
static const char *find_cause(struct oci_arena *arena, const char *log)
{
	struct oci_strings lines = strings_split(arena, log, "\n");
	for_each(line, lines)
		if (strstr(*line, "panic: ") == *line || strstr(*line, "fatal error: ") == *line)
			return oci_format(arena, ": %.400s", *line);
	return lines.count ? oci_format(arena, ": %.400s", *list_last(&lines)) : "";
}

static void explain(const struct guest_spec *spec, enum wall_loss loss, const char *log, struct error *err)
{
	scoped_arena arena = { 0 };
	const char *cause = find_cause(&arena, log);
	if (loss == WALL_DIED_RUNNING) {
		if (spec->memory && !*cause)
			suggest(err, "if memory ran out, raise --memory");
		error_set(err, ERROR_SYSTEM, 0, NULL, "gVisor's kernel has ended%s", cause);
		return;
	}
	suggest(err, "check that `runsc --rootless --network=none do true` works on this host");
	if (loss == WALL_TIMED_OUT)
		error_set(err, ERROR_NO_ISOLATION, 0, NULL, "runsc did not start within %d s%s", BOOT_SECONDS,
			  cause);
	else
		error_set(err, ERROR_NO_ISOLATION, 0, NULL, "runsc could not start%s", cause);
}

const struct wall_outside gvisor_outside = { .start = start, .narrow = narrow, .explain = explain };
