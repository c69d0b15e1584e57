/*
 * create sets a container up, and leaves its first process waiting just short of the program. Two processes
 * share the work, and talk over the channel (launch/channel.h):
 *
 *   - the runtime, which runs this file. It stays on the host and keeps the caller's privilege.
 *   - init, its child, which runs child/init.c and then child/process.c. It becomes the container's first
 *     process. It has copies of the runtime's structures, and sees no change made to them after the clone.
 *
 * These files hold only the order of the steps. The steps themselves, such as mounting and pivot_root, are in
 * config/, each beside the code that plans it.
 *
 * The record (state/record.h) is what later commands know about the container. The gate (state/gate.h) is a
 * FIFO at which init waits. Both are in the container's state folder.
 *
 *   the runtime                                  init
 *   1. reads the bundle and plans; nothing
 *      exists yet (create_plan)
 *   2. claims the id, and works out the
 *      record (create_record)
 *   3. builds the seccomp filter; for a v2
 *      cgroup, saves the record and makes the
 *      cgroup (prepare_for_clone)
 *   4. makes the gate, clones init, and          joins or makes the user, pid and time namespaces
 *      writes its id maps (spawn_init)
 *   5. saves the record with init's pid,         meanwhile makes the network, uts, ipc and mount namespaces
 *      makes the other cgroups, sets the
 *      limits, and says GO                       enters the v1 cgroups, and closes the host's descriptors
 *      (record_and_send_go)
 *   6. does for init what needs the host,        builds the root, runs the createContainer hooks, and enters
 *      such as the prestart hooks                the root
 *      (serve_until_ready)                       becomes the user, loads the seccomp filter, and says READY
 *   7. writes the pid file, gives the gate
 *      its real name, and says DONE (commit)     waits at the gate
 *
 * The container is now "created". Later, start (start.c) writes to the gate, and init executes the program.
 *
 * A create that fails deletes what it has made. One that is killed leaves a stopped container, with its id
 * and cgroups, and two rules make sure that delete can remove it. The stored record names each object on the
 * host before that is made. And until the commit, init ends as soon as it finds the channel closed.
 *
 * The steps are called from set_up_container, near the end of this file.
 */
#include "container/create.h"

#include <sched.h>
#include <string.h>
#include <sys/mount.h>

#include "config/namespace/net_devices.h"
#include "config/rootfs/helper.h"
#include "container/child/init.h"
#include "container/destroy.h"
#include "container/host_hooks.h"
#include "container/launch/notify.h"
#include "container/state/gate.h"
#include "sys/fd.h"
#include "sys/json_file.h"
#include "sys/procfs.h"
#include "sys/task.h"
#include "sys/text/timestamp.h"

static bool wants_notify(const struct create_options *options)
{
	return options->notify_socket && *options->notify_socket;
}

static void ignore_problem(void *context, const struct error *err)
{
	(void)context;
	(void)err;
}

const struct plan *create_plan(const struct runtime *rt, const struct create_options *options,
			       enum plan_purpose purpose, struct bundle *bundle, struct error *err)
{
	const char *name = NULL;
	struct plan_request request;
	if (store_check_id(options->id, err) < 0)
		return NULL;
	if (bundle_load(rt, options, bundle, &name, err) < 0)
		return NULL;
	if (json_file_parse(rt->arena, name, bundle->text, &oci_config_schema, &bundle->config, err) < 0)
		return NULL;
	if (bundle_gather_request(rt, options, bundle, &request, err) < 0)
		return NULL;

	/* What the options add goes into the config, to be planned and checked like the rest. */
	launch_add_listen_variables(rt->arena, &options->launch, &bundle->config.process);
	if (wants_notify(options))
		notify_add_to_config(rt, options->id, &bundle->config);

	struct plan *plan = oci_new(rt->arena, struct plan, 1);
	if (plan_container(&request, plan, err) < 0)
		return NULL;
	if (purpose == PLAN_TO_SHOW)
		request.problem = ignore_problem;
	if (plan_resolve(&request, rt->proc, plan, err) == 0 || purpose == PLAN_TO_SHOW)
		return plan;
	plan_close(plan);
	return NULL;
}

struct launch create_init_launch(struct container *container, const struct create_options *options,
				 const struct plan *plan)
{
	return (struct launch){
		.container = container,
		.options = &options->launch,
		.process = &plan->process,
		.status = STATUS_CREATING,
		.in_user_namespace = namespaces_has(&plan->namespaces, CLONE_NEWUSER),
		LAUNCH_EMPTY,
	};
}

static int claim_rdt_group(struct oci_arena *arena, const struct plan *plan, struct record *record,
			   struct error *err)
{
	if (!plan->rdt.enabled)
		return 0;
	const char *resctrl = rdt_find_mount(err);
	return resctrl ? rdt_claim(arena, &plan->rdt, resctrl, &record->rdt, err) : -1;
}

static int fill_record(struct container *container, const struct create_options *options,
		       const struct bundle *bundle, const struct plan *plan, struct error *err)
{
	struct runtime *rt = container->rt;
	const struct oci_config *config = plan->config;
	struct record record = {
		.oci_version = config->oci_version,
		.bundle = bundle->path,
		.rootfs = plan->rootfs.path,
		.created = timestamp_now(rt->arena),
		.annotations = config->annotations,
		.boot_id = rt->host.boot_id,
		.namespaces = (uint32_t)(plan->namespaces.created | plan->namespaces.joined),
		.already_in = (uint32_t)plan->namespaces.already_in,
		.owns_pids = plan->namespaces.created & CLONE_NEWPID,
		.chrooted = plan->rootfs.entry >= ROOT_CHROOT,
		.keeps_keyring = options->no_new_keyring,
		.has_late_hooks =
			hooks_has(&config->hooks, HOOK_POSTSTART) || hooks_has(&config->hooks, HOOK_POSTSTOP),
		.rootless_cgroups = runtime_is_rootless(rt),
		.kept = options->is_kept_sandbox,
	};
	/* For a detached container it is start, another command, that passes the sd_notify messages on. */
	if (wants_notify(options) && options->launch.detach)
		record.notify_socket = options->notify_socket;
	if (!plan->process.terminal.enabled)
		record.streams = streams_name(rt->arena, &options->launch.streams);
	if (claim_rdt_group(rt->arena, plan, &record, err) < 0)
		return -1;
	if (cgroup_choose(rt->arena, &plan->cgroup, &record.cgroup, err) < 0)
		return -1;
	if (!record.owns_pids && !record.cgroup.dirs.count)
		log_warning(rt->log,
			    "with neither a pid namespace nor a cgroup, processes may outlive the container");
	container->record = record;
	return 0;
}

int create_record(struct launch *launch, const struct create_options *options, const struct bundle *bundle,
		  const struct plan *plan, struct error *err)
{
	if (fill_record(launch->container, options, bundle, plan, err) < 0)
		return -1;
	if (options->launch.desk && request_log_make(launch->container, err) < 0)
		return -1;
	if (!wants_notify(options))
		return 0;
	if (notify_make_folder(launch->container, err) < 0)
		return -1;
	if (options->launch.detach)
		return 0;
	launch->child.notify = notify_listen(launch->container, err);
	return launch->child.notify < 0 ? -1 : 0;
}

/* Only a process outside a new user namespace may give it maps of more than one id. */
static int write_id_maps(struct init_setup *init, struct error *err)
{
	struct launch *launch = &init->launch;
	const struct runtime *rt = launch->container->rt;
	scoped_message request = { 0 };
	if (launch_await(launch, MESSAGE_MAP_IDS, &request, err) < 0)
		return -1;
	if (idmap_write(rt->arena, &init->plan->idmap, &rt->host, rt->proc, launch->child.pid, err) < 0)
		return -1;
	return launch_answer(launch, -1, err);
}

/*
 * launch_spawn calls this, and calls it again if a pids limit was in the way. It succeeds once init has its
 * user and pid namespaces, and so its final pid.
 */
static int try_clone_init(void *context, int cgroup, struct error *err)
{
	struct init_setup *init = context;
	struct launch *launch = &init->launch;
	const struct plan *plan = init->plan;
	const struct runtime *rt = launch->container->rt;
	bool has_new_users = plan->namespaces.created & CLONE_NEWUSER;

	pid_t pid = launch_clone(launch, init_clone_flags(plan), cgroup, err);
	if (pid < 0)
		return -1;
	if (pid == 0)
		init_main(init); /* in the child; it never returns */

	/*
	 * Init is about to make its namespaces while we make its cgroups, so it should have another CPU. It
	 * undoes this in scheduling_apply.
	 */
	if (launch->container->record.cgroup.dirs.count && !init_forks_again(plan))
		task_move_off_our_cpu(pid);
	/* A process that is born in a user namespace never has the privilege to raise its own hard limits. */
	if (init_clone_flags(plan) & CLONE_NEWUSER &&
	    rlimits_raise(&plan->process.rlimits, rt->proc, pid, err) < 0)
		return -1;
	if (has_new_users && write_id_maps(init, err) < 0)
		return -1;
	if (init_forks_again(plan) && launch_follow_fork(launch, err) < 0)
		return -1;
	if (has_new_users)
		return 0;
	return idmap_check_joined(rt->arena, &plan->config->linux_, rt->proc, launch->child.pid, err);
}

/* Makes what init has to inherit or be born in. *cgroups gets the way into a v2 cgroup, if one is made. */
static int prepare_for_clone(struct init_setup *init, bool cgroup_first, struct cgroup_entry *cgroups,
			     struct error *err)
{
	struct container *container = init->launch.container;
	struct cgroup_record *cgroup = &container->record.cgroup;
	const struct plan *plan = init->plan;
	struct oci_arena *arena = container->rt->arena;

	if (seccomp_build(arena, &plan->process.seccomp, container->root, &init->launch.filter, err) < 0)
		return -1;
	launch_watch_calls(&init->launch);
	if (!cgroup_first)
		return 0;
	if (cgroup_claim(arena, &plan->cgroup, cgroup, err) < 0)
		return -1;
	/* The stored record has to name the cgroup before it is made. */
	if (store_save(container, err) < 0)
		return -1;
	return cgroup_make_before_clone(arena, &plan->cgroup, cgroup, cgroups, err);
}

/* v2_cgroup is a folder for init to be born in, or -1. The v1 cgroups do not exist yet: they go with GO. */
static int spawn_init(struct init_setup *init, int v2_cgroup, struct error *err)
{
	if (scheduling_set_initial_cpus(&init->plan->process.scheduling, err) < 0)
		return -1;
	init->gate = gate_create(init->launch.container->dir, err);
	if (init->gate < 0)
		return -1;
	struct cgroup_entry birthplace = { .unified = v2_cgroup };
	int result = launch_spawn(&init->launch, &birthplace, try_clone_init, init, err);
	/* Init alone may hold the gate open, because a gate with a reader means "created". */
	fd_drop(&init->gate);
	return result;
}

int create_record_init(const struct launch *launch, struct error *err)
{
	struct container *container = launch->container;
	if (procfs_start_time(container->rt->proc, launch->child.pid, &container->record.start_time) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the start time of the container's process");
	container->record.pid = launch->child.pid;
	return store_save(container, err);
}

/* By the specification, a container with a cgroup namespace and a writable cgroup mount manages its own. */
static bool manages_cgroups(const struct plan *plan)
{
	for_each(mount, plan->rootfs.mounts)
		if (mount->kind == MOUNT_CGROUP && !((mount->top.set | mount->tree.set) & MOUNT_ATTR_RDONLY))
			return plan->namespaces.created & CLONE_NEWCGROUP;
	return false;
}

int create_give_to_user(const struct launch *launch, const struct plan *plan, struct error *err)
{
	const struct container *container = launch->container;
	const struct runtime *rt = container->rt;
	uid_t owner = 0;
	if (launch_find_owner(launch, &owner, err) < 0)
		return -1;
	if (launch_give_pipes(launch, owner, err) < 0)
		return -1;
	if (owner == rt->host.uid || !host_can(&rt->host, CAP_CHOWN) || !manages_cgroups(plan))
		return 0;
	return cgroup_delegate(rt->arena, &container->record.cgroup, owner, err);
}

/* Whatever need not precede the clone is done here, while init is busy making its namespaces. */
static int record_and_send_go(struct init_setup *init, const struct bundle *bundle,
			      struct cgroup_entry *cgroups, bool cgroup_first, struct error *err)
{
	struct launch *launch = &init->launch;
	struct container *container = launch->container;
	struct record *record = &container->record;
	const struct plan *plan = init->plan;
	struct oci_arena *arena = container->rt->arena;

	if (store_save_config(container, bundle->text, err) < 0)
		return -1;
	if (!cgroup_first && cgroup_claim(arena, &plan->cgroup, &record->cgroup, err) < 0)
		return -1;
	/* This saves the record, which has to name the cgroups and the RDT group before they are made. */
	if (create_record_init(launch, err) < 0)
		return -1;
	if (cgroup_make_after_clone(arena, &plan->cgroup, &record->cgroup, record->pid, cgroups, err) < 0)
		return -1;
	if (rdt_create(arena, &plan->rdt, &record->rdt, err) < 0)
		return -1;
	if (rdt_add(arena, &record->rdt, record->pid, err) < 0)
		return -1;
	if (create_give_to_user(launch, plan, err) < 0)
		return -1;
	return launch_go(launch, cgroups, err);
}

/* Steps 3 to 5. The entry holds a lock on the cgroup, which ends as soon as init has been sent into it. */
static int launch_init(struct init_setup *init, const struct bundle *bundle, struct error *err)
{
	__attribute__((cleanup(cgroup_entry_close))) struct cgroup_entry cgroups = CGROUP_ENTRY_NONE;
	bool cgroup_first = cgroup_precedes_clone(&init->launch.container->record.cgroup);
	if (prepare_for_clone(init, cgroup_first, &cgroups, err) < 0)
		return -1;
	if (spawn_init(init, cgroups.unified, err) < 0)
		return -1;
	return record_and_send_go(init, bundle, &cgroups, cgroup_first, err);
}

/* Init is in its namespaces and cgroups. routes is its routing socket, if there are devices to move. */
static int set_priorities_and_move_devices(const struct init_setup *init, int routes, struct error *err)
{
	const struct oci_net_devices *devices = &init->plan->config->linux_.net_devices;
	if (scheduling_set_priorities(&init->plan->process.scheduling, init->launch.child.pid, err) < 0)
		return -1;
	return devices->count ? net_devices_move(init->launch.container->rt->arena, devices, routes, err) : 0;
}

int create_run_hooks(const struct container *container, const struct oci_hooks *hooks, struct error *err)
{
	if (container_run_hooks(container, hooks, HOOK_PRESTART, STATUS_CREATING, err) < 0)
		return -1;
	return container_run_hooks(container, hooks, HOOK_CREATE_RUNTIME, STATUS_CREATING, err);
}

/* Does for init what it lacks the privilege or the view for. *answer may get a descriptor to send back. */
static int serve(const struct init_setup *init, struct rootfs_mapper *mapper, const struct message *message,
		 int *answer, struct error *err)
{
	const struct runtime *rt = init->launch.container->rt;
	const struct rootfs_plan *rootfs = &init->plan->rootfs;
	pid_t pid = init->launch.child.pid;
	switch (message->type) {
	case MESSAGE_PLACED:
		return set_priorities_and_move_devices(init, message_fd(message), err);
	case MESSAGE_OPEN_SOURCE: {
		struct rootfs_request request = { (enum rootfs_need)message->detail, (size_t)message->value };
		*answer = rootfs_helper_open(rootfs, request, rt->proc, pid, err);
		return *answer < 0 ? -1 : 0;
	}
	case MESSAGE_IDMAP:
		return rootfs_helper_idmap(rt->arena, mapper, rootfs, message->value, message_fd(message),
					   &rt->host, rt->proc, pid, err);
	case MESSAGE_KEPT_FLAGS:
		rootfs_helper_kept_flags(rootfs, (size_t)message->value, message->detail, rt->log);
		return 0;
	case MESSAGE_RUN_HOOKS:
		return create_run_hooks(init->launch.container, &init->plan->config->hooks, err);
	case MESSAGE_OPEN_OUTPUT: {
		struct oci_state state = container_describe(init->launch.container, STATUS_CREATING);
		*answer = hooks_open_output(rt->arena, &state, message->value, err);
		return *answer < 0 ? -1 : 0;
	}
	default:
		return message_expect(message, MESSAGE_READY, err);
	}
}

/* MESSAGE_READY itself is left for commit to answer. */
static int serve_until_ready(struct init_setup *init, struct error *err)
{
	scoped_mapper mapper = ROOTFS_MAPPER_EMPTY;
	for (;;) {
		scoped_message request = { 0 };
		scoped_fd answer = -1;
		if (launch_receive(&init->launch, &request, err) < 0)
			return -1;
		if (request.type == MESSAGE_READY)
			return 0;
		if (serve(init, &mapper, &request, &answer, err) < 0)
			return -1;
		if (launch_answer(&init->launch, answer, err) < 0)
			return -1;
	}
}

/* With the gate in place other commands see the container as created, and once answered init outlives us. */
static int commit_gate_and_answer(struct launch *launch, struct error *err)
{
	if (gate_commit(launch->container->dir, err) < 0)
		return -1;
	return launch_answer(launch, -1, err);
}

/* The caller is told the pid first, so that a failure to tell it still fails the whole create. */
static int commit(struct launch *launch, struct error *err)
{
	if (launch_publish(launch, err) < 0)
		return -1;
	if (commit_gate_and_answer(launch, err) == 0)
		return 0;
	launch_unpublish(launch);
	return -1;
}

/* Steps 2 to 7 of the table at the top, once the id has been claimed. */
static int set_up_container(struct init_setup *init, const struct create_options *options,
			    const struct bundle *bundle, struct error *err)
{
	if (create_record(&init->launch, options, bundle, init->plan, err) < 0)
		return -1;
	/* With no mount namespace of its own, the container's root is mounted in its state folder. */
	if (init->plan->rootfs.entry == ROOT_CHROOT) {
		init->root_mount_point = store_make_root_mount_point(init->launch.container, err);
		if (!init->root_mount_point)
			return -1;
	}
	if (launch_init(init, bundle, err) < 0)
		return -1;
	if (serve_until_ready(init, err) < 0)
		return -1;
	return commit(&init->launch, err);
}

static int create_or_roll_back(struct container *container, const struct create_options *options,
			       const struct bundle *bundle, const struct plan *plan, struct child *child,
			       struct error *err)
{
	struct init_setup init = { create_init_launch(container, options, plan), plan, .gate = -1 };
	if (launch_check(&init.launch, err) < 0)
		return -1;
	if (store_claim(container, err) < 0)
		return -1;
	if (set_up_container(&init, options, bundle, err) < 0) {
		/* If deleting fails too, the record stays for a later delete. */
		launch_abort(&init.launch);
		container_destroy(container, &plan->config->hooks, &(struct error){ 0 });
		return -1;
	}
	launch_finish(&init.launch, child);
	child->notify_socket = options->notify_socket;
	return 0;
}

int container_create(struct container *container, const struct create_options *options, struct child *child,
		     struct error *err)
{
	struct bundle bundle;
	const struct plan *plan = create_plan(container->rt, options, PLAN_TO_RUN, &bundle, err);
	if (!plan)
		return -1;
	int result = create_or_roll_back(container, options, &bundle, plan, child, err);
	plan_close(plan);
	return result;
}
