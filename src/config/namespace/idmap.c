#include "config/namespace/idmap.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/subprocess.h"
#include "sys/task.h"
#include "sys/text/number.h"

enum { MAX_RANGES = 340 }; /* the kernel's limit */

static bool ranges_overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
	return a < b + b_size && b < a + a_size;
}

static int check_ranges(const char *field, const char *kind, const struct oci_id_mappings *list,
			struct error *err)
{
	if (list->count == 0 || list->count > MAX_RANGES)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("%s.%sMappings", field, kind),
			       "expected 1 to %d ranges, not %zu", MAX_RANGES, list->count);
	for_each(range, *list) {
		size_t index = index_of(range, *list);
		if (range->size == 0)
			return fail_at(err, ERROR_INVALID_VALUE,
				       FIELD("%s.%sMappings[%zu].size", field, kind, index), "must not be 0");
		if (range->size > UINT32_MAX - range->container_id ||
		    range->size > UINT32_MAX - range->host_id)
			return fail_at(err, ERROR_INVALID_VALUE,
				       FIELD("%s.%sMappings[%zu]", field, kind, index),
				       "runs past the last id");
		for (const struct oci_id_mapping *other = list->items; other < range; other++)
			if (ranges_overlap(range->container_id, range->size, other->container_id,
					   other->size) ||
			    ranges_overlap(range->host_id, range->size, other->host_id, other->size))
				return fail_at(err, ERROR_INVALID_VALUE,
					       FIELD("%s.%sMappings[%zu]", field, kind, index),
					       "overlaps range %zu", index_of(other, *list));
	}
	return 0;
}

int idmap_plan(const char *field, const struct oci_id_mappings *uids, const struct oci_id_mappings *gids,
	       struct idmap_plan *plan, struct error *err)
{
	*plan = (struct idmap_plan){ field, *uids, *gids };
	return check_ranges(field, "uid", uids, err) < 0 ? -1 : check_ranges(field, "gid", gids, err);
}

bool idmap_to_host(const struct oci_id_mappings *list, uint32_t *id)
{
	for_each(range, *list)
		if (*id >= range->container_id && *id - range->container_id < range->size) {
			*id = range->host_id + (*id - range->container_id);
			return true;
		}
	return false;
}

/* Reads ranges of the form FROM-TO-SIZE, with # between them. If @ precedes one, its TO is a container id. */
static bool parse_ranges(struct oci_arena *arena, char *text, const struct oci_id_mappings *container,
			 struct oci_id_mappings *list)
{
	while (text) {
		const char *next = strsep(&text, "#");
		bool relative = *next == '@';
		uint64_t numbers[3];
		next += relative;
		for (size_t i = 0; i < COUNT(numbers); i++)
			if (!number_scan(&next, UINT32_MAX, &numbers[i]) || *next++ != (i < 2 ? '-' : '\0'))
				return false;
		struct oci_id_mapping range = { (uint32_t)numbers[0], (uint32_t)numbers[1],
						(uint32_t)numbers[2] };
		if (relative && container && container->count && !idmap_to_host(container, &range.host_id))
			return false;
		list_add(arena, list, range);
	}
	return true;
}

int idmap_parse(struct oci_arena *arena, const char *field, const char *text,
		const struct oci_linux *container, struct idmap_plan *plan, struct error *err)
{
	struct oci_id_mappings uids = { 0 };
	struct oci_id_mappings gids = { 0 };
	for (char *rest = oci_copy(arena, text, strlen(text)); rest;) {
		char *ranges = strsep(&rest, ";");
		const char *kind = strsep(&ranges, "=");
		if (strcmp(kind, "uids") == 0 &&
		    parse_ranges(arena, ranges, container ? &container->uid_mappings : NULL, &uids))
			continue;
		if (strcmp(kind, "gids") == 0 &&
		    parse_ranges(arena, ranges, container ? &container->gid_mappings : NULL, &gids))
			continue;
		suggest(err,
			"write uids=FROM-TO-SIZE;gids=FROM-TO-SIZE, where an @ range needs a TO that the container maps");
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("%s.options", field),
			       "idmap cannot use \"%s\"", text);
	}
	return idmap_plan(field, &uids, &gids, plan, err);
}

static int check_mapped(const char *field, uint32_t id, const char *kind, const struct oci_id_mappings *list,
			struct error *err)
{
	if (idmap_to_host(list, &(uint32_t){ id }))
		return 0;
	suggest(err, "add a range that holds it to linux.%sMappings", kind);
	return fail_at(err, ERROR_CONFLICT, FIELD("process.user.%s", field),
		       "%" PRIu32 " is not mapped in the user namespace", id);
}

int idmap_plan_container(const struct oci_config *config, const struct namespaces_plan *namespaces,
			 struct idmap_plan *plan, struct error *err)
{
	const struct oci_linux *spec = &config->linux_;
	const struct oci_user *user = &config->process.user;
	/* Engines repeat the mappings of a namespace that they join: see idmap_check_joined. */
	if (namespaces->joined & CLONE_NEWUSER)
		return 0;
	if (!(namespaces->created & CLONE_NEWUSER)) {
		if (!spec->uid_mappings.count && !spec->gid_mappings.count)
			return 0;
		suggest(err, "add a user entry to linux.namespaces");
		return fail_at(err, ERROR_CONFLICT,
			       FIELD("linux.%sMappings", spec->uid_mappings.count ? "uid" : "gid"),
			       "there is no user namespace to apply them to");
	}

	if (idmap_plan("linux", &spec->uid_mappings, &spec->gid_mappings, plan, err) < 0)
		return -1;
	if (check_mapped("uid", user->uid.value, "uid", &plan->uids, err) < 0)
		return -1;
	if (check_mapped("gid", user->gid.value, "gid", &plan->gids, err) < 0)
		return -1;
	for_each(gid, user->additional_gids)
		if (check_mapped("additionalGids", *gid, "gid", &plan->gids, err) < 0)
			return -1;
	return 0;
}

static int write_with_helper(struct oci_arena *arena, const char *kind, const struct oci_id_mappings *list,
			     pid_t pid, struct error *err)
{
	struct oci_strings argv = { 0 };
	list_add(arena, &argv, oci_format(arena, "new%smap", kind));
	list_add(arena, &argv, oci_format(arena, "%d", pid));
	for_each(range, *list) {
		list_add(arena, &argv, oci_format(arena, "%" PRIu32, range->container_id));
		list_add(arena, &argv, oci_format(arena, "%" PRIu32, range->host_id));
		list_add(arena, &argv, oci_format(arena, "%" PRIu32, range->size));
	}
	struct subprocess helper = { .path = argv.items[0],
				     .search = true,
				     .argv = argv.items,
				     .envp = (const char *const *)environ,
				     .dir = -1 };
	if (subprocess_run(&helper, err) == 0)
		return 0;

	err->code = ERROR_ID_MAP_REFUSED;
	if (err->number == ENOENT)
		suggest(err, "install it (Debian: the uidmap package), or map only your own id");
	else
		suggest(err, "map only your own id and the ranges that /etc/sub%s gives you", kind);
	return -1;
}

static int write_directly(struct oci_arena *arena, const char *kind, const struct oci_id_mappings *list,
			  int proc, pid_t pid, struct error *err)
{
	const char *text = "";
	for_each(range, *list)
		text = oci_format(arena, "%s%" PRIu32 " %" PRIu32 " %" PRIu32 "\n", text, range->container_id,
				  range->host_id, range->size);
	if (procfs_set(proc, oci_format(arena, "%d/%s_map", pid, kind), text) == 0)
		return 0;
	if (errno == EPERM)
		suggest(err, "map only host ids that /proc/self/%s_map holds", kind);
	return fail_errno(err, ERROR_SYSTEM, "the kernel refused the mappings");
}

static int write_map(struct oci_arena *arena, const struct idmap_plan *plan, bool groups,
		     const struct host *host, int proc, pid_t pid, struct error *err)
{
	const char *kind = groups ? "gid" : "uid";
	const struct oci_id_mappings *list = groups ? &plan->gids : &plan->uids;
	bool privileged = host_can(host, groups ? CAP_SETGID : CAP_SETUID);
	bool only_ours = list->count == 1 && list->items->size == 1 &&
			 list->items->host_id == (groups ? host->gid : host->uid);

	/*
	 * The kernel takes a gid map from an unprivileged writer only once setgroups is denied. Otherwise a
	 * process could drop a group that a file's mode shuts out.
	 */
	if (groups && !privileged && only_ours &&
	    procfs_set(proc, oci_format(arena, "%d/setgroups", pid), "deny") < 0)
		return fail_errno_at(err, ERROR_SYSTEM, FIELD("%s.gidMappings", plan->field),
				     "cannot deny setgroups");
	int result = privileged || only_ours ? write_directly(arena, kind, list, proc, pid, err)
					     : write_with_helper(arena, kind, list, pid, err);
	if (result < 0)
		return fail_within_field(err, FIELD("%s.%sMappings", plan->field, kind));
	return 0;
}

int idmap_write(struct oci_arena *arena, const struct idmap_plan *plan, const struct host *host, int proc,
		pid_t pid, struct error *err)
{
	if (write_map(arena, plan, false, host, proc, pid, err) < 0)
		return -1;
	return write_map(arena, plan, true, host, proc, pid, err);
}

int idmap_make_namespace(struct oci_arena *arena, const struct idmap_plan *plan, const struct host *host,
			 int proc, struct error *err)
{
	/*
	 * Mappings can only be written through a process in the namespace. That process waits until we close
	 * the pipe, or die.
	 */
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, plan->field, "cannot make a pipe");
	scoped_fd waiting = ends[0];
	scoped_fd holding = ends[1];
	pid_t pid = task_clone(CLONE_NEWUSER, -1, NULL);
	if (pid == 0) {
		char byte = 0;
		fd_drop(&holding);
		_exit(read(waiting, &byte, 1) < 0);
	}
	if (pid < 0)
		return fail_errno_at(err, ERROR_SYSTEM, plan->field,
				     "cannot create a user namespace for the mappings");

	int fd = -1;
	if (idmap_write(arena, plan, host, proc, pid, err) == 0) {
		fd = procfs_follow(proc, oci_format(arena, "%d/ns/user", pid), O_RDONLY);
		if (fd < 0)
			error_set(err, ERROR_SYSTEM, errno, plan->field, "cannot open the user namespace");
	}
	fd_drop(&holding);
	task_reap(pid);
	return fd;
}

static bool scan_id(const char **cursor, uint64_t *id)
{
	*cursor += strspn(*cursor, " \n");
	return number_scan(cursor, UINT32_MAX, id);
}

/*
 * Translates count ids, from first on, by the text of a uid_map or gid_map. They must all lie in one range.
 * *ours gets the first of the result.
 */
static bool translate(const char *map, uint64_t first, uint64_t count, uint64_t *ours)
{
	uint64_t inside = 0;
	uint64_t outside = 0;
	uint64_t size = 0;
	while (scan_id(&map, &inside) && scan_id(&map, &outside) && scan_id(&map, &size))
		if (first >= inside && first - inside + count <= size) {
			*ours = outside + (first - inside);
			return true;
		}
	return false;
}

static int check_joined(struct oci_arena *arena, const char *kind, const struct oci_id_mappings *list,
			int proc, pid_t pid, struct error *err)
{
	/* Podman 4 sends the mapping 0:0:1 for any namespace that is joined, as runc once needed one. */
	const struct oci_id_mapping *first = list->items;
	if (!list->count || (list->count == 1 && !first->container_id && !first->host_id && first->size == 1))
		return 0;
	struct oci_text map;
	if (procfs_read(arena, proc, oci_format(arena, "%d/%s_map", pid, kind), &map) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the container's %s mappings", kind);
	for_each(range, *list) {
		uint64_t found = 0;
		if (translate(map.bytes, range->container_id, range->size, &found) && found == range->host_id)
			continue;
		suggest(err, "remove the mappings, or the path of the user namespace");
		return fail_at(err, ERROR_CONFLICT,
			       FIELD("linux.%sMappings[%zu]", kind, index_of(range, *list)),
			       "the user namespace to join has no such mapping");
	}
	return 0;
}

int idmap_check_joined(struct oci_arena *arena, const struct oci_linux *spec, int proc, pid_t pid,
		       struct error *err)
{
	if (check_joined(arena, "uid", &spec->uid_mappings, proc, pid, err) < 0)
		return -1;
	return check_joined(arena, "gid", &spec->gid_mappings, proc, pid, err);
}

int idmap_find_uid(struct oci_arena *arena, int proc, pid_t pid, uid_t uid, uid_t *ours, struct error *err)
{
	struct oci_text map;
	uint64_t found = 0;
	if (procfs_read(arena, proc, oci_format(arena, "%d/uid_map", pid), &map) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the container's uid mappings");
	if (!translate(map.bytes, uid, 1, &found))
		return fail_at(err, ERROR_CONFLICT, "process.user.uid",
			       "%u is not mapped in the user namespace", uid);
	*ours = (uid_t)found;
	return 0;
}

int idmap_find_owner(struct oci_arena *arena, int proc, pid_t pid, uid_t *uid, gid_t *gid, struct error *err)
{
	struct oci_text uids;
	struct oci_text gids;
	uint64_t found = 0;
	if (procfs_read(arena, proc, oci_format(arena, "%d/uid_map", pid), &uids) < 0 ||
	    procfs_read(arena, proc, oci_format(arena, "%d/gid_map", pid), &gids) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the container's id mappings");
	*uid = translate(uids.bytes, *uid, 1, &found) ? (uid_t)found : (uid_t)-1;
	*gid = translate(gids.bytes, *gid, 1, &found) ? (gid_t)found : (gid_t)-1;
	return 0;
}
