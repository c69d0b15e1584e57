#include "guest/gvisor/arguments.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "guest/gvisor/bundle.h"
#include "libocispec/document.h"
#include "sandbox/guest/gvisor.h"
#include "sys/fd.h"
#include "sys/text/strings.h"

static bool names_flag(struct oci_text program, const char *tag)
{
	return memmem(program.bytes, program.length, tag, strlen(tag)) != NULL;
}

/*
 * An old runsc refuses --directfs. `runsc flags` would add a fifth to the start, so this looks for the tags
 * that tie its flags to its settings. A program that has not even the old tag gets the flag, which is the
 * safe side.
 */
static bool predates_directfs(void)
{
	struct stat st;
	scoped_fd file = open(GVISOR_RUNSC, O_RDONLY | O_CLOEXEC);
	if (file < 0 || fstat(file, &st) < 0)
		return false;
	/* execve unmaps it. */
	struct oci_text program = { mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, file, 0),
				    (size_t)st.st_size };
	return program.bytes != MAP_FAILED && !names_flag(program, "flag:\"directfs\"") &&
	       names_flag(program, "flag:\"rootless\"");
}

int arguments_make(struct oci_arena *arena, const struct guest_spec *spec, struct oci_strings *args,
		   struct error *err)
{
	uint64_t id = 0;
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
	if (!predates_directfs())
		list_add(arena, args, "--directfs=false");
	list_add(arena, args,
		 oci_map_get(&spec->settings, GVISOR_SHARES_NETWORK) ? "--network=host" : "--network=none");
	list_add(arena, args, "run");
	list_add(arena, args, "--detach");
	list_add(arena, args, "--bundle=" BUNDLE_FOLDER);
	list_add(arena, args, oci_format(arena, "cleat-%016" PRIx64, id));
	return 0;
}
