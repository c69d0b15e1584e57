/* The kernel's texts about cgroups, in which a container chooses some of the names. */
#include "cgroup/fs/layout.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/text.h"
#include "sys/text/strings.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	const char *text = input.bytes;
	struct cgroup_memberships memberships = cgroup_layout_memberships(arena, text);
	struct cgroup_mounts mounts = cgroup_layout_mounts(arena, mount_table_parse(arena, text, "cgroup"));
	for_each(membership, memberships)
		for_each(mount, mounts)
			cgroup_layout_shows(mount, membership);

	uint64_t value = 0;
	cgroup_text_number(text, &value);
	cgroup_text_keyed(text, "oom_kill", &value);
	cgroup_text_pair(text, "rbytes");
	cgroup_text_has(text, "memory", strlen("memory"));
	struct oci_strings lines = strings_split(arena, text, "\n");
	for_each(line, lines) {
		const char *path = cgroup_path_clean(arena, *line, &(struct error){ 0 });
		assert(!path || !strstr(oci_format(arena, "%s/", path), "/../"));
	}
}
