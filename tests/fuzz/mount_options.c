/* One option on each line. */
#include <unistd.h>

#include "config/mount/plan.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	struct oci_mount spec = {
		"/mnt", "tmpfs", "source", { oci_new(arena, const char *, input.length + 1), 0 }
	};
	for (char *rest = oci_copy(arena, input.bytes, input.length); rest;)
		spec.options.items[spec.options.count++] = strsep(&rest, "\n");

	struct mount_plan plan;
	struct error err = { 0 };
	if (mount_plan(arena, &spec, "mounts[0]", &(struct mount_request){ "/bundle", true }, &plan, &err) <
	    0) {
		assert(strncmp(err.message, "mounts[0]", strlen("mounts[0]")) == 0);
		return;
	}
	for_each(parameter, plan.parameters)
		assert(!parameter->value || strlen(parameter->value) < (size_t)getpagesize());
}
