#include "guest/gvisor/arguments.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#include "guest/gvisor/bundle.h"
#include "sandbox/guest/gvisor.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/task.h"
#include "sys/text/strings.h"

static int read_flags(struct oci_arena *arena, struct oci_text *flags, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe");
	scoped_fd reader = ends[0];
	pid_t child = fork();
	if (child == 0) {
		if (dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0)
			execle(GVISOR_RUNSC, "runsc", "flags", NULL, (char *const[]){ NULL });
		_exit(127);
	}
	fd_drop(&ends[1]);
	if (child < 0 || file_read_fd(arena, reader, OCI_MAX_SIZE, flags) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot ask runsc for its flags");
	int status = task_reap(child);
	if (status == 0 && strstr(flags->bytes, "-rootless"))
		return 0;
	return fail(err, ERROR_HOST, "`runsc flags` %s: %.*s", task_describe(status).text,
		    (int)strcspn(flags->bytes, "\n"), flags->bytes);
}

int arguments_make(struct oci_arena *arena, const struct guest_spec *spec, struct oci_strings *args,
		   struct error *err)
{
	struct oci_text flags;
	uint64_t id = 0;
	if (read_flags(arena, &flags, err) < 0)
		return -1;
	/* The id names runsc's abstract socket, which under --network host is in the host's namespace. */
	if (getrandom(&id, sizeof(id), GRND_INSECURE) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot draw an id for runsc");
	*args = strings_split(arena,
			      "runsc --rootless --ignore-cgroups --root=" BUNDLE_FOLDER "/state "
			      "--panic-log=/proc/self/fd/2 --traceback=none",
			      " ");
	/*
	 * With directfs the sentry uses the gofer's folders from another mount namespace. The kernel would
	 * then let it rename or remove a mount point, such as a hidden or read-only path in a writable share.
	 */
	if (strstr(flags.bytes, "-directfs"))
		list_add(arena, args, "--directfs=false");
	list_add(arena, args,
		 oci_map_get(&spec->settings, GVISOR_SHARES_NETWORK) ? "--network=host" : "--network=none");
	list_add(arena, args, "run");
	list_add(arena, args, "--detach");
	list_add(arena, args, "--bundle=" BUNDLE_FOLDER);
	list_add(arena, args, oci_format(arena, "cleat-%016" PRIx64, id));
	return 0;
}
