#include "config/rootfs/plan.h"

#include <sched.h>
#include <string.h>
#include <sys/mount.h>

#include "config/mount/contents.h"
#include "config/supervision.h"
#include "libocispec/list.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

/* Leaves out empty paths, and takes a relative one from the root. */
static struct rootfs_paths plan_paths(struct oci_arena *arena, const struct oci_strings *paths)
{
	struct rootfs_paths tidy = { .list = strings_empty(arena),
				     .indexes = oci_new(arena, size_t, paths->count) };
	for_each(path, *paths) {
		if (!**path)
			continue;
		tidy.indexes[tidy.list.count] = index_of(path, *paths);
		list_add(arena, &tidy.list, path_tidy(arena, *path));
	}
	return tidy;
}

/* The subject of a remount is the last entry with its destination, unless a later mount has covered that. */
static int plan_remount(struct rootfs_plan *plan, struct mount_plan *change, struct error *err)
{
	struct mount_plan *subject = NULL;
	for (struct mount_plan *mount = plan->mounts.items; mount < change; mount++)
		if (mount->kind != MOUNT_REMOUNT && path_below(change->destination, mount->destination))
			subject = strcmp(mount->destination, change->destination) == 0 ? mount : NULL;
	if (subject) {
		change->subject = (struct oci_u32){ true, (uint32_t)index_of(subject, plan->mounts) };
		subject->remounted = true;
		/* A remount with rw must win over the ro that is applied late. */
		if (mount_turns_read_only_late(subject))
			subject->top.set &= ~(change->top.clear & MOUNT_ATTR_RDONLY);
	}

	/*
	 * A filesystem's options belong to its superblock. That may be the host's too, unless we mounted a
	 * type of which each mount is a new instance.
	 */
	bool ours = subject && subject->kind == MOUNT_NEW &&
		    (strcmp(subject->type, "tmpfs") == 0 || strcmp(subject->type, "devpts") == 0 ||
		     strcmp(subject->type, "proc") == 0);
	if (ours || !change->parameters.count)
		return 0;
	return fail_at(err, ERROR_UNSAFE, FIELD("%s.options", change->field),
		       "remounting with %s would change the host's filesystem",
		       change->parameters.items->key);
}

static int plan_mounts(struct oci_arena *arena, const struct oci_mounts *specs,
		       const struct mount_request *request, struct rootfs_plan *plan, struct error *err)
{
	plan->mounts.items = oci_new(arena, struct mount_plan, specs->count);
	for_each(spec, *specs) {
		struct mount_plan *mount = &plan->mounts.items[plan->mounts.count];
		const char *field = oci_format(arena, "mounts[%zu]", plan->mounts.count);
		if (mount_plan(arena, spec, field, request, mount, err) < 0)
			return -1;
		plan->mounts.count++;

		/* Older tools write a destination as its path on the host, with root.path in front. */
		const char *inside = path_below(mount->destination, plan->path);
		if (inside && *inside)
			mount->destination = inside;
		if (mount->kind == MOUNT_REMOUNT && plan_remount(plan, mount, err) < 0)
			return -1;

		/*
		 * In a shared mount namespace, delete has to unmount the tree. That would also unmount what
		 * the host has mounted in such a volume.
		 */
		if (plan->entry == ROOT_CHROOT && mount->propagation.count &&
		    rootfs_mount_reaches_host(plan, mount))
			return fail_at(err, ERROR_CONFLICT, FIELD("%s.options", field),
				       "this propagation needs a new mount namespace");
		if (strcmp(mount->destination, "/dev") == 0 && mount->kind != MOUNT_REMOUNT) {
			plan->devices.foreign_dev =
				mount->kind == MOUNT_BIND || strcmp(mount->type, "devtmpfs") == 0;
			plan->devices.dev_reaches_host =
				!request->has_user_namespace && rootfs_mount_reaches_host(plan, mount);
		}
	}
	return 0;
}

/* A device lies in a foreign /dev if that is the last mount on the way to its path. */
static void mark_foreign_devices(struct rootfs_plan *plan)
{
	if (!plan->devices.foreign_dev)
		return;
	for_each(device, plan->devices.listed)
		for_each(mount, plan->mounts)
			if (mount->kind != MOUNT_REMOUNT && path_below(device->path, mount->destination))
				device->in_foreign_dev = strcmp(mount->destination, "/dev") == 0;
}

bool rootfs_may_reach_host(const struct rootfs_plan *plan)
{
	return plan->propagation.type == MS_SHARED ||
	       (plan->propagation.type && !plan->propagation.recursive);
}

bool rootfs_mount_reaches_host(const struct rootfs_plan *plan, const struct mount_plan *mount)
{
	for_each(step, mount->propagation)
		if (step->type != MS_SHARED)
			return false;
	return mount->kind == MOUNT_BIND && rootfs_may_reach_host(plan);
}

static int plan_label_option(const struct oci_config *config, struct rootfs_plan *plan, struct error *err)
{
	static const struct name options[] = {
		{ "context" }, { "fscontext" }, { "defcontext" }, { "rootcontext" }, { 0 }
	};
	const char *text = oci_map_get(&config->annotations, ANNOTATION_CONTEXT_TYPE);
	plan->label_option = text ? text : "context";
	if (!names_convert(options, plan->label_option, err, "annotations[\"" ANNOTATION_CONTEXT_TYPE "\"]"))
		return -1;
	return 0;
}

static enum root_entry choose_entry(const struct oci_config *config, const struct namespaces_plan *namespaces,
				    const struct rootfs_plan *plan, bool no_pivot)
{
	if (namespaces->created & CLONE_NEWNS)
		return no_pivot ? ROOT_MOVE : ROOT_PIVOT;
	const struct oci_linux *spec = &config->linux_;
	bool changes = strcmp(plan->path, "/") != 0 || plan->readonly || config->mounts.count ||
		       spec->devices.count || spec->masked_paths.count || spec->readonly_paths.count ||
		       plan->propagation.type & (MS_SHARED | MS_UNBINDABLE);
	return changes ? ROOT_CHROOT : ROOT_KEEP;
}

int rootfs_plan(struct oci_arena *arena, const struct oci_config *config,
		const struct namespaces_plan *namespaces, const struct mount_request *request, bool no_pivot,
		struct rootfs_plan *plan, struct error *err)
{
	const struct oci_linux *spec = &config->linux_;
	if (!config->root.path || !*config->root.path)
		return fail_at(err, ERROR_MISSING_VALUE, "root.path", "a path is required");
	*plan = (struct rootfs_plan){
		.bundle = request->bundle,
		.path = path_from(arena, request->bundle, config->root.path),
		.readonly = config->root.readonly,
		.runtime_is_host_root = !request->host->rootless && host_can(request->host, CAP_SYS_ADMIN),
		.cwd = config->process.cwd,
	};

	const char *word = spec->rootfs_propagation;
	if (word && *word && !mount_parse_propagation(word, &plan->propagation)) {
		suggest(err, "use one of private, slave, shared, unbindable, with or without a leading r");
		return fail_at(err, ERROR_INVALID_VALUE, "linux.rootfsPropagation", "unknown value \"%s\"",
			       word);
	}
	plan->entry = choose_entry(config, namespaces, plan, no_pivot);
	for_each(path, spec->masked_paths)
		if (**path && strcmp(path_tidy(arena, *path), "/") == 0)
			return fail_at(err, ERROR_INVALID_VALUE,
				       FIELD("linux.maskedPaths[%zu]", index_of(path, spec->masked_paths)),
				       "masking the root would leave no program to run");
	plan->masked = plan_paths(arena, &spec->masked_paths);
	plan->read_only = plan_paths(arena, &spec->readonly_paths);

	if (supervision_read_switch(&config->annotations, ANNOTATION_REGULAR_MASKS, &plan->regular_masks,
				    err) < 0)
		return -1;
	if (plan_label_option(config, plan, err) < 0)
		return -1;
	if (plan_mounts(arena, &config->mounts, request, plan, err) < 0)
		return -1;
	if (contents_plan(arena, &config->annotations, plan->mounts, err) < 0)
		return -1;
	if (devices_plan(arena, config, request->host, &plan->devices, err) < 0)
		return -1;
	mark_foreign_devices(plan);
	return 0;
}
