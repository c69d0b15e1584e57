#include "sandbox/kept/guards.h"

#include <fcntl.h>
#include <string.h>

#include "sys/clock.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

#define CHECK_INTERVAL_NS (200 * MILLISECOND_NS)

/* Init is the keeper's child, so its pid stays its own. */
static int read_mounts(struct oci_arena *arena, const struct site *site, struct mount_table *table)
{
	const char *init = oci_format(arena, "%d", site->entrance.init->pid);
	return procfs_read_mounts(arena, site->sandbox->rt->proc, init, "", table);
}

static bool is_in_share(const struct view *view, const char *path)
{
	for_each(bind, view->binds) {
		const char *rest = bind->given && bind->source ? path_below(path, bind->destination) : NULL;
		if (rest && *rest)
			return true;
	}
	return false;
}

/* Any other mount lies on a name of the sandbox's own, or gives no less than what is below it. */
static bool is_guard(const struct view *view, const char *path)
{
	const struct view_bind *bind = view_bind_holding(view, path);
	return is_in_share(view, path) && (view_is_masked(view, path) ||
					   (bind && !bind->writable && strcmp(bind->destination, path) == 0));
}

static bool has_guard(const struct view *view)
{
	for_each(mask, view->masks)
		if (is_in_share(view, *mask))
			return true;
	for_each(bind, view->binds)
		if (!bind->writable && is_in_share(view, bind->destination))
			return true;
	return false;
}

int guards_open(struct guards *guards, const struct site *site, struct error *err)
{
	const struct runtime *rt = site->sandbox->rt;
	*guards = (struct guards){ site, .mounts = -1, .can_be_lost = has_guard(&site->sandbox->plan->view) };
	if (!guards->can_be_lost)
		return 0;
	guards->mounts = procfs_open(
		rt->proc, oci_format(rt->arena, "%d/mountinfo", site->entrance.init->pid), O_RDONLY);
	if (guards->mounts >= 0 && read_mounts(rt->arena, site, &guards->at_first) == 0)
		return 0;
	fd_drop(&guards->mounts);
	return fail_errno(err, ERROR_SYSTEM, "cannot watch the sandbox's mounts");
}

/* Nothing can be mounted in the sandbox, so its table is the first one with some rows left out or renamed. */
static const char *find_lost(const struct guards *guards, struct mount_table now)
{
	size_t next = 0;
	for_each(row, guards->at_first) {
		const struct mount_row *same =
			next < now.count && now.items[next].id == row->id ? &now.items[next++] : NULL;
		const char *path = path_below(row->point, guards->site->entrance.top);
		if ((!same || strcmp(same->point, row->point) != 0) && path &&
		    is_guard(&guards->site->sandbox->plan->view, path))
			return path;
	}
	return NULL;
}

int guards_check(struct guards *guards, struct error *err)
{
	scoped_arena arena = { 0 };
	struct mount_table now;
	if (!guards->can_be_lost)
		return 0;
	guards->next_check = clock_now_ns() + CHECK_INTERVAL_NS;
	if (read_mounts(&arena, guards->site, &now) < 0) {
		bool has_init_ended = errno == EINVAL || errno == ENOENT || errno == ESRCH;
		return has_init_ended ? 0 : fail_errno(err, ERROR_SYSTEM, "cannot read the sandbox's mounts");
	}
	const char *lost = find_lost(guards, now);
	if (!lost)
		return 0;
	suggest(err, "remove the sandbox with `cleat delete --force %s`, and make it anew",
		guards->site->entrance.id);
	return fail(err, ERROR_STATE,
		    "the host has replaced or removed %s, which the sandbox can no longer guard", lost);
}
