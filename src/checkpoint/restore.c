/*
 * restore makes a running container from a checkpoint. It plans and records the container as create does
 * (container/create.c), but CRIU makes the processes. Three processes take part:
 *
 *   - the runtime, which is this file.
 *   - the worker, its child (restore_worker.c), which enters the cgroups, builds the root and executes CRIU.
 *   - init, which CRIU makes as its own sibling, and so as the runtime's child. CRIU pauses once init has its
 *     namespaces, and the runtime then records it and runs the hooks (equip_init).
 *
 * The steps are called from rebuild_container, near the end of this file.
 */
#include "checkpoint/checkpoint.h"

#include <fcntl.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "cgroup/fs/layout.h"
#include "checkpoint/restore_network.h"
#include "checkpoint/restore_worker.h"
#include "container/create.h"
#include "container/destroy.h"
#include "container/start.h"
#include "container/state/gate.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/task.h"

struct restore {
	const struct create_options *create;
	const struct restore_options *options;
	struct bundle bundle;
	const struct plan *plan;
	struct manifest manifest;
	struct launch init; /* has a child once CRIU has made it */
	struct restore_worker worker;
};

static int check_mappings(struct oci_arena *arena, const char *field, const struct oci_id_mappings *mappings,
			  const char *saved, struct error *err)
{
	if (strcmp(manifest_mappings(arena, mappings), saved) == 0)
		return 0;
	return fail_at(err, ERROR_CHECKPOINT_MISMATCH, FIELD("linux.%s", field), "the checkpoint has %s",
		       *saved ? saved : "none");
}

static const char *saved_origin(const struct manifest *manifest, uint64_t namespace)
{
	if (manifest->created & namespace)
		return "a new";
	return manifest->joined & namespace ? "a joined" : "the host's";
}

/* CRIU makes what was saved, so a config that asks for something else would not be enforced. */
static int check_match(struct oci_arena *arena, const struct plan *plan, const struct manifest *manifest,
		       struct error *err)
{
	const struct namespaces_plan *namespaces = &plan->namespaces;
	uint32_t differing = ((uint32_t)namespaces->created ^ manifest->created) |
			     ((uint32_t)namespaces->joined ^ manifest->joined);
	for (const struct name *type = namespace_types; type->name; type++)
		if (type->value & differing)
			return fail_at(err, ERROR_CHECKPOINT_MISMATCH, "linux.namespaces",
				       "the checkpoint has %s %s namespace",
				       saved_origin(manifest, type->value), type->name);
	if (plan->process.terminal.enabled != manifest->terminal)
		return fail_at(err, ERROR_CHECKPOINT_MISMATCH, "process.terminal",
			       "the checkpoint has %s terminal", manifest->terminal ? "a" : "no");
	const struct oci_linux *spec = &plan->config->linux_;
	if (check_mappings(arena, "uidMappings", &spec->uid_mappings, manifest->uids, err) < 0 ||
	    check_mappings(arena, "gidMappings", &spec->gid_mappings, manifest->gids, err) < 0)
		return -1;
	return session_check_config(plan->config, namespaces, err);
}

/* CRIU can replace a saved profile. If none was saved, it silently leaves the processes unconfined. */
static int check_apparmor(const struct restore *restore, struct error *err)
{
	const char *flag = restore->options->lsm_profile;
	const char *profile = restore->plan->process.lsm.apparmor_profile;
	bool by_flag = flag && strncmp(flag, "apparmor:", strlen("apparmor:")) == 0;
	if (restore->manifest.apparmor || !(by_flag || (profile && strcmp(profile, "unconfined") != 0)))
		return 0;
	suggest(err, "checkpoint a container that has a profile");
	return fail_at(err, ERROR_CONFLICT, by_flag ? "--lsm-profile" : "process.apparmorProfile",
		       "CRIU cannot confine processes that were saved unconfined");
}

static int check_options(const struct restore_options *options, struct error *err)
{
	const struct name *mode = options->images.cgroups_mode;
	if (mode && mode->value == RPC_CGROUPS_STRICT) {
		suggest(err, "use full");
		return fail_at(err, ERROR_CONFLICT, "--manage-cgroups-mode",
			       "strict fails on a cgroup that exists, as the "
			       "container's does before CRIU starts");
	}
	if (options->lsm_profile && !strchr(options->lsm_profile, ':'))
		return fail_at(err, ERROR_BAD_USAGE, "--lsm-profile",
			       "expected apparmor:PROFILE or selinux:LABEL, not \"%s\"",
			       options->lsm_profile);
	return 0;
}

/* Has CRIU inherit fd, in place of what it knows as key. This takes fd, which may be a failed open. */
static int pass(struct restore_worker *worker, const char *key, int fd, struct error *err)
{
	if (fd < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open a descriptor for CRIU");
	list_add(worker->launch.container->rt->arena, &worker->passed, fd);
	rpc_inherit(&worker->session->request, key, fd);
	return 0;
}

static int pass_streams(struct restore_worker *worker, struct error *err)
{
	const struct oci_strings *names = &worker->manifest->streams;
	for_each(name, *names) {
		if (!**name)
			continue;
		int stream = (int)index_of(name, *names);
		int fd = streams_replace(names, stream, worker->launch.options->streams.fds[stream], err);
		if (fd < 0)
			return -1;
		if (pass(worker, streams_key(*name), fd, err) < 0)
			return -1;
	}
	return 0;
}

static int pass_namespaces(struct restore_worker *worker, struct error *err)
{
	const struct namespaces_plan *namespaces = &worker->plan->namespaces;
	struct protobuf_writer *request = &worker->session->request;
	for (size_t i = 0; i < namespaces->join_count; i++) {
		const struct namespace_join *join = &namespaces->joins[i];
		if (!(join->flag & namespaces->joined))
			continue;
		if (!(join->flag & SESSION_EXTERNAL_NAMESPACES))
			rpc_join_namespace(request, names_text(namespace_types, (uint64_t)join->flag),
					   oci_format(request->arena, "/proc/%d/fd/%d", getpid(), join->fd));
		else if (pass(worker, session_namespace_key(join->flag), fcntl(join->fd, F_DUPFD_CLOEXEC, 0),
			      err) < 0)
			return -1;
	}
	return 0;
}

/* Tells CRIU to restore the saved cgroups below the worker's own, by the paths that the worker sees. */
static int request_cgroups(const struct restore_worker *worker, struct error *err)
{
	const struct runtime *rt = worker->launch.container->rt;
	struct protobuf_writer *request = &worker->session->request;
	struct oci_text text;
	if (worker->plan->namespaces.created & CLONE_NEWCGROUP) {
		rpc_cgroup_root(request, NULL, "/");
		return 0;
	}
	if (procfs_read(rt->arena, rt->proc, oci_format(rt->arena, "%d/cgroup", worker->launch.child.pid),
			&text) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the cgroups of CRIU's process");
	struct cgroup_memberships memberships = cgroup_layout_memberships(rt->arena, text.bytes);
	for_each(membership, memberships)
		rpc_cgroup_root(request, *membership->controllers ? membership->controllers : NULL,
				*membership->path ? membership->path : "/");
	return 0;
}

static int request_restore(const struct restore *restore, struct error *err)
{
	struct session *session = restore->worker.session;
	struct protobuf_writer *request = &session->request;
	session_request(session, &restore->options->images,
			restore->init.container->record.cgroup.dirs.count);
	session_request_config(session, &restore->init.container->record);
	protobuf_put_text(request, RPC_ROOT, MOUNTS_STAGED_ROOT);
	/*
	 * With CRIU's older mount engine, each mount gets the propagation of its own source. The newer engine
	 * copies it from one source to all the volumes of a host filesystem, which the kernel refuses for
	 * sources as narrow as ours.
	 */
	rpc_switch(request, RPC_MOUNT_BY_BINDING, true);
	rpc_switch(request, RPC_RESTORE_SIBLING, true); /* init becomes our child */
	protobuf_put_text(request, RPC_LSM_PROFILE, restore->options->lsm_profile);
	protobuf_put_text(request, RPC_LSM_MOUNT_CONTEXT, restore->options->lsm_mount_context);
	for_each(mount, restore->manifest.mounts)
		if (mount->external)
			protobuf_put_text(request, RPC_EXTERNAL,
					  mounts_for_restore(request->arena,
							     index_of(mount, restore->manifest.mounts)));
	return request_cgroups(&restore->worker, err);
}

/* Returns once the worker has executed CRIU. */
static int start_worker(struct restore_worker *worker, struct error *err)
{
	struct launch *launch = &worker->launch;
	struct record *record = &launch->container->record;
	const struct plan *plan = worker->plan;
	struct oci_arena *arena = launch->container->rt->arena;

	__attribute__((cleanup(cgroup_entry_close))) struct cgroup_entry cgroups = CGROUP_ENTRY_NONE;
	if (cgroup_make_before_clone(arena, &plan->cgroup, &record->cgroup, &cgroups, err) < 0)
		return -1;
	pid_t pid = launch_clone(launch, 0, cgroups.unified, err);
	if (pid < 0)
		return -1;
	if (pid == 0)
		restore_worker_main(worker);

	/* The restored processes will inherit these groups from the worker. */
	if (cgroup_make_after_clone(arena, &plan->cgroup, &record->cgroup, pid, &cgroups, err) < 0)
		return -1;
	if (rdt_create(arena, &plan->rdt, &record->rdt, err) < 0)
		return -1;
	if (rdt_add(arena, &record->rdt, pid, err) < 0)
		return -1;
	if (launch_go(launch, &cgroups, err) < 0)
		return -1;

	/* The worker sends the work folder as its own mount namespace has it. */
	scoped_message ready = { 0 };
	if (launch_await(launch, MESSAGE_READY, &ready, err) < 0)
		return -1;
	fd_drop(&worker->session->work);
	worker->session->work = fd_take(&ready.fds[0]);

	/* An execve that succeeds closes the channel. After one that fails, the worker sends its error. */
	scoped_message end = { 0 };
	return channel_receive(launch->channel, false, &end, err);
}

/* CRIU has made init and its namespaces, which are still empty, and waits for us. */
static int equip_init(struct restore *restore, pid_t pid, struct error *err)
{
	struct launch *init = &restore->init;
	const struct plan *plan = restore->plan;
	init->child.pidfd = pidfd_open(pid, 0);
	if (init->child.pidfd < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch the container's process");
	init->child.pid = pid;
	if (create_record_init(init, err) < 0)
		return -1;
	if (create_give_to_user(init, plan, err) < 0)
		return -1;
	/* As in create, the hooks see the devices, and may add an interface that a setting names. */
	if (restore_network_devices(init, plan, err) < 0)
		return -1;
	if (create_run_hooks(init->container, &plan->config->hooks, err) < 0)
		return -1;
	return restore_network_settings(init, plan, err);
}

static int on_event(void *context, const struct rpc_reply *event, int *fd, struct error *err)
{
	struct restore *restore = context;
	if (strcmp(event->event, "setup-namespaces") == 0)
		return equip_init(restore, event->pid, err);
	if (strcmp(event->event, "orphan-pts-master") == 0 && restore->manifest.terminal)
		return launch_take_terminal(&restore->init, fd, err);
	return 0;
}

static int prepare_criu(struct restore *restore, struct error *err)
{
	/* The descriptors for CRIU have to be open before the worker is cloned. */
	if (pass_streams(&restore->worker, err) < 0)
		return -1;
	if (pass_namespaces(&restore->worker, err) < 0)
		return -1;
	if (start_worker(&restore->worker, err) < 0)
		return -1;
	return request_restore(restore, err);
}

static int run_criu(struct restore *restore, struct error *err)
{
	struct restore_worker *worker = &restore->worker;
	struct session *session = worker->session;
	int prepared = prepare_criu(restore, err);
	for_each(fd, worker->passed)
		fd_drop(fd);
	if (prepared < 0) {
		launch_abort(&worker->launch);
		return -1;
	}

	int result = criu_call(&session->criu, RPC_RESTORE, &session->request, on_event, restore, err);
	/* If a signal has asked us to end, CRIU may be stuck, and cannot be waited for. */
	if (result < 0 && err->number == EINTR)
		kill(worker->launch.child.pid, SIGKILL);
	task_reap(worker->launch.child.pid);
	fd_drop(&worker->launch.channel);
	child_close(&worker->launch.child);
	if (result == 0 && !restore->init.child.pid)
		result = fail(err, ERROR_CRIU_FAILED, "CRIU did not name the container's process");
	/* A failed CRIU may leave helpers behind, outside the container's pid namespace. */
	if (result < 0)
		cgroup_kill(session->criu.arena, &restore->init.container->record.cgroup, SIGKILL,
			    &(struct error){ 0 });
	return result;
}

/* A gate that has no reader tells other commands that the container is running. */
static int mark_running(const struct container *container, struct error *err)
{
	int gate = gate_create(container->dir, err);
	if (gate < 0)
		return -1;
	close(gate);
	return gate_commit(container->dir, err);
}

static int commit(const struct launch *init, struct error *err)
{
	if (mark_running(init->container, err) < 0)
		return -1;
	if (launch_publish(init, err) < 0)
		return -1;
	/* The lock goes before the hooks, as they may call cleat. */
	if (store_unlock(init->container, err) == 0 && start_run_poststart(init->container, err) == 0)
		return 0;
	launch_unpublish(init);
	return -1;
}

/* Reads the checkpoint's manifest, and refuses whatever cannot be restored as asked. Makes nothing. */
static int check_checkpoint(struct restore *restore, struct error *err)
{
	struct oci_arena *arena = restore->init.container->rt->arena;
	struct session *session = restore->worker.session;
	const char *annotation = restore->plan->process.supervision.needs_caller;
	if (session_open_images(session, false, err) < 0)
		return -1;
	if (manifest_load(arena, session->images, session->image_path, &restore->manifest, err) < 0)
		return -1;
	if (annotation)
		return fail_at(err, ERROR_UNSUPPORTED, FIELD("annotations[\"%s\"]", annotation),
			       "restore cannot honour it");
	if (check_match(arena, restore->plan, &restore->manifest, err) < 0)
		return -1;
	if (launch_check(&restore->init, err) < 0)
		return -1;
	return check_apparmor(restore, err);
}

/* The steps that follow the claim of the id. */
static int rebuild_container(struct restore *restore, struct error *err)
{
	struct container *container = restore->init.container;
	struct session *session = restore->worker.session;
	const struct plan *plan = restore->plan;

	/* The stored record names each object on the host before that is made. */
	if (create_record(&restore->init, restore->create, &restore->bundle, plan, err) < 0)
		return -1;
	if (cgroup_claim(container->rt->arena, &plan->cgroup, &container->record.cgroup, err) < 0)
		return -1;
	if (store_save(container, err) < 0)
		return -1;
	if (store_save_config(container, restore->bundle.text, err) < 0)
		return -1;

	if (session_share_images(session, &plan->idmap, err) < 0)
		return -1;
	if (session_open_work(session, "restore.log", err) < 0)
		return -1;
	if (run_criu(restore, err) < 0)
		return -1;
	return commit(&restore->init, err);
}

/* This deletes by the record in memory, as the stored one may name a cgroup that another create has won. */
static void roll_back(struct restore *restore)
{
	struct launch *init = &restore->init;
	if (store_resume(init->container, &(struct error){ 0 }) == 0)
		container_destroy(init->container, &restore->plan->config->hooks, &(struct error){ 0 });
	if (init->child.pid)
		waitpid(init->child.pid, NULL, WNOHANG);
	child_close(&init->child);
}

static int restore_or_roll_back(struct restore *restore, struct child *child, struct error *err)
{
	if (check_checkpoint(restore, err) < 0)
		return -1;
	if (store_claim(restore->init.container, err) < 0)
		return -1;
	if (rebuild_container(restore, err) < 0) {
		roll_back(restore);
		return -1;
	}
	launch_finish(&restore->init, child);
	child->notify_socket = restore->create->notify_socket;
	return 0;
}

int container_restore(struct container *container, const struct create_options *create,
		      const struct restore_options *options, struct child *init, struct error *err)
{
	struct runtime *rt = container->rt;
	scoped_session session = SESSION(rt->arena);
	struct restore restore = { create, options };
	if (check_options(options, err) < 0)
		return -1;
	if (session_begin(&session, rt, &options->images, err) < 0)
		return -1;
	const struct plan *plan = create_plan(rt, create, PLAN_TO_RUN, &restore.bundle, err);
	if (!plan)
		return -1;
	restore.plan = plan;

	restore.init = create_init_launch(container, create, plan);
	restore.worker = (struct restore_worker){ restore.init, plan, &restore.manifest, &session };
	int result = restore_or_roll_back(&restore, init, err);
	plan_close(plan);
	return result;
}
