#include "cgroup/stats/thrash.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"

/*
 * Little room is less than 4 MiB, and less than an eighth of the limit. With more, thrashing looks just like
 * a program at work on a large file.
 */
enum { LITTLE_ROOM_BYTES = 4 << 20, LITTLE_ROOM_SHARE = 8 };

/* A figure of memory.stat, with the child cgroups' added; or 0. */
static uint64_t figure(const struct cgroup_dir *dir, const char *stat, const char *name)
{
	char key[64];
	uint64_t value = 0;
	snprintf(key, sizeof(key), "%s%s", cgroup_dir_is_v2(dir) ? "" : "total_", name);
	return cgroup_text_keyed(stat, key, &value) ? value : 0;
}

static bool uses_swap(const struct cgroup_dir *dir, const char *stat)
{
	if (!cgroup_dir_is_v2(dir))
		return figure(dir, stat, "swap") > 0;
	uint64_t bytes = 0;
	return cgroup_file_number(dir->path, "memory.swap.current", &bytes) >= 0 && bytes > 0;
}

/* Sets *room to the bytes that are free or hold cache. */
static struct cgroup_paging read_paging(const struct cgroup_dir *dir, uint64_t *room)
{
	const struct cgroup_paging not_full = { 0 };
	bool v2 = cgroup_dir_is_v2(dir);
	uint64_t limit = 0;
	uint64_t used = 0;
	if (cgroup_file_number(dir->path, v2 ? "memory.max" : "memory.limit_in_bytes", &limit) < 0 ||
	    cgroup_file_number(dir->path, v2 ? "memory.current" : "memory.usage_in_bytes", &used) < 0)
		return not_full;

	uint64_t little = MIN(LITTLE_ROOM_BYTES, limit / LITTLE_ROOM_SHARE);
	char stat[8192];
	*room = limit - MIN(used, limit);
	if (*room >= little || cgroup_file_get(dir->path, "memory.stat", stat, sizeof(stat)) < 0)
		return not_full;

	*room += figure(dir, stat, "active_file") + figure(dir, stat, "inactive_file");
	/* A container that swaps can make more room. */
	if (*room >= little || uses_swap(dir, stat))
		return not_full;
	return (struct cgroup_paging){
		.is_full = true,
		.major_faults = figure(dir, stat, "pgmajfault"),
		.reread_bytes = figure(dir, stat, "workingset_refault_file") * (uint64_t)getpagesize(),
	};
}

void cgroup_paging_update(const struct cgroup_record *record, struct cgroup_paging *paging)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "memory");
	if (!dir)
		return;
	uint64_t room = 0;
	struct cgroup_paging before = *paging;
	*paging = read_paging(dir, &room);
	if (!before.is_full || !paging->is_full)
		return;
	bool refilled = paging->major_faults > before.major_faults &&
			paging->reread_bytes > before.reread_bytes + room;
	/* On a busy machine the program may get no turn between two looks, so one quiet look clears nothing.
	 */
	paging->thrashes = before.thrashes || refilled;
}
