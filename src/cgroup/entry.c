/* How a process gets into a container's cgroups. */
#include "cgroup/entry.h"

#include <fcntl.h>
#include <string.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/layout.h"
#include "cgroup/fs/path.h"
#include "cgroup/systemd/systemd.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/procfs.h"
#include "sys/text/strings.h"

int cgroup_entry_add(struct cgroup_entry *entry, const struct cgroup_dir *dir, const char *folder,
		     struct error *err)
{
	if (entry->count == CGROUP_MAX_HIERARCHIES)
		return fail(err, ERROR_STATE, "cannot join more than %d cgroups", CGROUP_MAX_HIERARCHIES);
	bool v2 = cgroup_dir_is_v2(dir);
	int fd = v2 ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)
		    : cgroup_file_open(folder, "tasks", O_WRONLY);
	if (fd < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open cgroup %s", folder);
	if (v2)
		entry->unified = fd;
	else
		entry->tasks[entry->count++] = fd;
	return 0;
}

void cgroup_entry_close(struct cgroup_entry *entry)
{
	fd_drop(&entry->unified);
	fd_drop(&entry->lock);
	while (entry->count)
		fd_drop(&entry->tasks[--entry->count]);
}

int cgroup_enter(const struct cgroup_entry *entry, struct error *err)
{
	for (size_t i = 0; i < entry->count; i++) {
		if (file_set_fd(entry->tasks[i], "0") == 0)
			continue;
		if (errno == ENOSPC)
			suggest(err, "give the cpuset cgroup CPUs and memory nodes");
		else if (errno == EINVAL)
			suggest(err, "a real-time process needs linux.resources.cpu.realtimeRuntime");
		return fail_errno(err, ERROR_SYSTEM, "cannot enter the container's cgroups");
	}
	return 0;
}

/* Reads one --cgroup value into chosen, which has a path for each of dirs. */
static int choose_subgroup(struct oci_arena *arena, const struct cgroup_dirs *dirs, const char *value,
			   const char **chosen, struct error *err)
{
	const char *colon = strchr(value, ':');
	const char *path = cgroup_path_clean(arena, colon ? colon + 1 : value, err);
	if (!path)
		return fail_within(err, "--cgroup must name a cgroup below the container's");
	if (!dirs->count && *path)
		return fail(err, ERROR_BAD_USAGE, "--cgroup %s: the container has no cgroup of its own",
			    value);

	struct oci_strings controllers =
		strings_split(arena, oci_copy(arena, value, colon ? (size_t)(colon - value) : 0), ",");
	for (size_t i = 0; !controllers.count && i < dirs->count; i++)
		chosen[i] = path;
	for_each(name, controllers) {
		const struct cgroup_dir *dir = cgroup_dir_v1(dirs, *name);
		if (!dir) {
			suggest(err,
				"name one of the container's cgroup v1 controllers, or give just a path");
			return fail(err, ERROR_BAD_USAGE, "--cgroup %s: unknown controller %s", value, *name);
		}
		chosen[index_of(dir, *dirs)] = path;
	}
	return 0;
}

/*
 * A v2 cgroup with controllers enabled takes no process. If dir is one, this returns the path of init's
 * cgroup below it. Otherwise, or if that cannot be found, it returns "".
 */
static const char *follow_init(struct oci_arena *arena, int proc, const struct cgroup_dir *dir, pid_t init)
{
	char enabled[256];
	struct oci_text text;
	if (cgroup_file_get(dir->path, "cgroup.subtree_control", enabled, sizeof(enabled)) < 0 || !*enabled)
		return "";
	if (procfs_read(arena, proc, oci_format(arena, "%d/cgroup", init), &text) < 0)
		return "";

	/* The mount may show only a part of the tree, so init's path can have more in front. */
	const char *container = oci_format(arena, "%s/", dir->path + strlen(dir->mount));
	struct cgroup_memberships memberships = cgroup_layout_memberships(arena, text.bytes);
	for_each(membership, memberships) {
		const char *found = strstr(membership->path, container);
		if (found && !*membership->controllers)
			return found + strlen(container) - 1;
	}
	return "";
}

int cgroup_open(struct oci_arena *arena, int proc, const struct cgroup_record *record, pid_t init,
		const struct oci_strings *subgroups, struct cgroup_entry *entry, struct error *err)
{
	const char **chosen = oci_new(arena, const char *, record->dirs.count);
	for_each(value, *subgroups)
		if (choose_subgroup(arena, &record->dirs, *value, chosen, err) < 0)
			return -1;
	if (record->user_manager && cgroup_systemd_join_user_manager(arena, proc, record, err) < 0)
		return -1;

	for_each(dir, record->dirs) {
		const char *below = chosen[index_of(dir, record->dirs)];
		if (!below)
			below = cgroup_dir_is_v2(dir) ? follow_init(arena, proc, dir, init) : "";
		if (cgroup_entry_add(entry, dir, oci_format(arena, "%s%s", dir->path, below), err) < 0) {
			cgroup_entry_close(entry);
			return -1;
		}
	}
	return 0;
}
