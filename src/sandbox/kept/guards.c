#include "sandbox/kept/guards.h"

#include <fcntl.h>
#include <string.h>

#include "sys/procfs.h"

/* Init is the keeper's child, so its pid stays its own. */
static int read_mounts(struct oci_arena *arena, const struct site *site, struct mount_table *table)
{
	const char *init = oci_format(arena, "%d", site->entrance.init->pid);
	return procfs_read_mounts(arena, site->sandbox->rt->proc, init, "", table);
}

int guards_open(struct guards *guards, const struct site *site, struct error *err)
{
	const struct runtime *rt = site->sandbox->rt;
	*guards = (struct guards){ site };
	guards->mounts = procfs_open(
		rt->proc, oci_format(rt->arena, "%d/mountinfo", site->entrance.init->pid), O_RDONLY);
	if (guards->mounts >= 0 && read_mounts(rt->arena, site, &guards->at_first) == 0)
		return 0;
	fd_drop(&guards->mounts);
	return fail_errno(err, ERROR_SYSTEM, "cannot watch the sandbox's mounts");
}

static bool is_guard(const struct view *view, const char *path)
{
	const struct view_bind *bind = view_bind_holding(view, path);
	return view_is_masked(view, path) ||
	       (bind && !bind->writable && strcmp(bind->destination, path) == 0);
}

int guards_check(const struct guards *guards, struct error *err)
{
	scoped_arena arena = { 0 };
	struct mount_table now;
	if (read_mounts(&arena, guards->site, &now) < 0)
		return errno == EINVAL || errno == ENOENT
			       ? 0 /* init has ended */
			       : fail_errno(err, ERROR_SYSTEM, "cannot read the sandbox's mounts");
	/* Nothing can be mounted in the sandbox, so the table is the first one with some rows left out. */
	size_t next = 0;
	for_each(row, guards->at_first) {
		if (next < now.count && now.items[next].id == row->id) {
			next++;
		} else if (is_guard(&guards->site->sandbox->plan->view, row->point)) {
			suggest(err, "remove the sandbox with `cleat delete --force %s`, and make it anew",
				guards->site->entrance.id);
			return fail(
				err, ERROR_STATE,
				"the host has replaced or removed %s, which the sandbox can no longer guard",
				row->point);
		}
	}
	return 0;
}
