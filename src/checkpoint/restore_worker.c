#include "checkpoint/restore_worker.h"

#include <fcntl.h>
#include <string.h>

#include "checkpoint/stage.h"
#include "config/rootfs/rootfs.h"
#include "container/child/process.h"
#include "libocispec/list.h"
#include "sys/fd.h"

static const struct runtime *runtime_of(const struct restore_worker *worker)
{
	return worker->launch.container->rt;
}

static int enter_container(const struct restore_worker *worker, struct error *err)
{
	const struct plan *plan = worker->plan;
	if (process_await_go(&worker->launch, err) < 0)
		return -1;
	/* The root of a cgroup namespace is the cgroup that its maker is in, so it could not come sooner. */
	if (namespaces_create(&plan->namespaces, CLONE_NEWCGROUP, err) < 0)
		return -1;
	if (lsm_label_keyring(&plan->process.lsm, runtime_of(worker)->proc, err) < 0)
		return -1;
	return user_new_keyring(err);
}

/*
 * Returns the work folder as the new mount namespace has it. A descriptor would keep leading to the old
 * namespace, whereas the current folder is carried over.
 */
static int leave_host_mounts(const struct restore_worker *worker, struct error *err)
{
	if (fchdir(worker->session->work) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--work-path", "cannot enter %s",
				     worker->session->work_path);
	if (namespaces_create(&worker->plan->namespaces, CLONE_NEWNS, err) < 0)
		return -1;
	int work = open(".", O_PATH | O_CLOEXEC);
	if (work < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--work-path", "cannot open %s",
				     worker->session->work_path);
	return work;
}

/*
 * The root is built before the container's user namespace exists, so it needs a plan of its own, in which
 * the container's id mappings stand in for that namespace.
 */
static struct rootfs_plan plan_for_staging(struct oci_arena *arena, const struct plan *plan)
{
	struct rootfs_plan staged = plan->rootfs;
	staged.mounts = (__typeof__(staged.mounts)){ 0 };
	for_each(mount, plan->rootfs.mounts) {
		struct mount_plan copy = *mount;
		if (!copy.mappings.field)
			copy.mappings = plan->idmap;
		list_add(arena, &staged.mounts, copy);
	}
	staged.devices.listed = (__typeof__(staged.devices.listed)){ 0 };
	for_each(device, plan->rootfs.devices.listed) {
		struct device_plan copy = *device;
		idmap_to_host(&plan->idmap.uids, &copy.uid);
		idmap_to_host(&plan->idmap.gids, &copy.gid);
		list_add(arena, &staged.devices.listed, copy);
	}
	return staged;
}

struct staging {
	const struct runtime *rt;
	struct rootfs_plan plan;
};

static int map_ids(void *context, int index, int tree, struct error *err)
{
	const struct staging *staging = context;
	const struct runtime *rt = staging->rt;
	scoped_mapper mapper = ROOTFS_MAPPER_EMPTY;
	return rootfs_helper_idmap(rt->arena, &mapper, &staging->plan, index, tree, &rt->host, rt->proc, 0,
				   err);
}

static bool saved_unified(const struct manifest *manifest)
{
	for_each(mount, manifest->mounts)
		if (strcmp(mount->type, "cgroup2") == 0 && strcmp(basename(mount->point), "unified") == 0)
			return true;
	return false;
}

static int stage_root(struct restore_worker *worker, struct error *err)
{
	const struct plan *plan = worker->plan;
	const struct runtime *rt = runtime_of(worker);
	struct namespaces_plan ours = { .created =
						plan->namespaces.created & (CLONE_NEWNS | CLONE_NEWCGROUP) };
	struct staging staging = { rt, plan_for_staging(rt->arena, plan) };
	struct rootfs root = {
		.arena = rt->arena,
		.plan = &staging.plan,
		.namespaces = &ours,
		.cgroup = &worker->launch.container->record.cgroup,
		.cgroup_host = &plan->cgroup.host,
		.label = plan->process.lsm.mount_label,
		.helper = { .idmap = map_ids, .context = &staging },
		.proc = rt->proc,
		.for_restore = true,
		.shows_unified = saved_unified(worker->manifest),
	};
	umask(022);
	if (rootfs_open(&root, err) < 0)
		return -1;
	stage_keep_old_places(&root, &staging.plan, &plan->config->mounts, &worker->manifest->mounts);
	if (rootfs_populate(&root, err) < 0)
		return -1;
	if (rootfs_restrict(&root, err) < 0)
		return -1;
	return stage_mounts(&root, &worker->manifest->mounts, err);
}

static int set_up(struct restore_worker *worker, struct error *err)
{
	if (enter_container(worker, err) < 0)
		return -1;
	scoped_fd work = leave_host_mounts(worker, err);
	if (work < 0)
		return -1;
	if (stage_root(worker, err) < 0)
		return -1;
	return channel_send(worker->launch.channel, MESSAGE_READY, 0, &work, 1, err);
}

void restore_worker_main(struct restore_worker *worker)
{
	struct error err = { 0 };
	/* This end of CRIU's socket is the runtime's. */
	fd_drop(&worker->session->criu.socket);
	if (set_up(worker, &err) == 0)
		criu_exec(&worker->session->criu, worker->passed.items, worker->passed.count, &err);
	process_fail(&worker->launch, &err);
}
