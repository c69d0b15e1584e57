#include "container/create.h"

#include <sched.h>
#include <string.h>
#include <sys/mount.h>

#include "config/namespace/net_devices.h"
#include "config/rootfs/helper.h"
#include "container/child/init.h"
#include "container/destroy.h"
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
	if (store_check_id(options->id, err) < 0 || bundle_load(rt, options, bundle, &name, err) < 0 ||
	    json_file_parse(rt->arena, name, bundle->text, &oci_config_schema, &bundle->config, err) < 0 ||
	    bundle_request_plan(rt, options, bundle, &request, err) < 0)
		return NULL;
	launch_announce_fds(rt->arena, &options->launch, &bundle->config.process);
	if (wants_notify(options))
		notify_announce(rt, options->id, &bundle->config);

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

/* Everything that delete will have to remove is named here, before any of it exists. */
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
		.notify_socket =
			wants_notify(options) && options->launch.detach ? options->notify_socket : NULL,
		.rootless_cgroups = runtime_is_rootless(rt),
		.streams = plan->process.terminal.enabled ? (struct oci_strings){ 0 }
							  : streams_name(rt->arena, &options->launch.streams),
	};
	const char *resctrl = plan->rdt.enabled ? rdt_find_mount(err) : "";
	if (!resctrl ||
	    (plan->rdt.enabled && rdt_claim(rt->arena, &plan->rdt, resctrl, &record.rdt, err) < 0) ||
	    cgroup_choose(rt->arena, &plan->cgroup, &record.cgroup, err) < 0)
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
	if (!wants_notify(options))
		return 0;
	return notify_create(launch->container, options->launch.detach ? NULL : &launch->child.notify, err);
}

/* In a user namespace, the first child needs its id maps before it can make anything else. */
static int meet_init(struct init *init, struct error *err)
{
	struct launch *launch = &init->launch;
	const struct plan *plan = init->plan;
	const struct runtime *rt = launch->container->rt;
	scoped_message message = { 0 };
	if (init_born_in(plan) & CLONE_NEWUSER &&
	    rlimits_raise(&plan->process.rlimits, rt->proc, launch->child.pid, err) < 0)
		return -1;
	if (plan->namespaces.created & CLONE_NEWUSER &&
	    (launch_receive(launch, &message, err) < 0 || launch_expect(&message, MESSAGE_MAP_IDS, err) < 0 ||
	     idmap_write(rt->arena, &plan->idmap, &rt->host, rt->proc, launch->child.pid, err) < 0 ||
	     launch_send(launch, MESSAGE_DONE, NULL, 0, err) < 0))
		return -1;
	if (init_forks_over(plan) && launch_adopt(launch, err) < 0)
		return -1;
	if (plan->namespaces.created & CLONE_NEWUSER)
		return 0;
	return idmap_check_joined(rt->arena, &plan->config->linux_, rt->proc, launch->child.pid, err);
}

int create_record_init(const struct launch *launch, struct error *err)
{
	struct container *container = launch->container;
	if (procfs_start_time(container->rt->proc, launch->child.pid, &container->record.start_time) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the start time of the container's process");
	container->record.pid = launch->child.pid;
	return store_save(container, err);
}

/* The specification's sign that the container is to manage the cgroups below its own. */
static bool manages_cgroups(const struct plan *plan)
{
	for_each(mount, plan->rootfs.mounts)
		if (mount->kind == MOUNT_CGROUP && !((mount->top.set | mount->tree.set) & MOUNT_ATTR_RDONLY))
			return plan->namespaces.created & CLONE_NEWCGROUP;
	return false;
}

int create_hand_over(const struct launch *launch, const struct plan *plan, struct error *err)
{
	const struct container *container = launch->container;
	const struct runtime *rt = container->rt;
	uid_t owner = 0;
	if (launch_find_owner(launch, &owner, err) < 0 || launch_give_pipes(launch, owner, err) < 0)
		return -1;
	if (owner == rt->host.uid || !host_can(&rt->host, CAP_CHOWN) || !manages_cgroups(plan))
		return 0;
	return cgroup_delegate(rt->arena, &container->record.cgroup, owner, err);
}

/* cgroup is as for task_clone. */
static int clone_init(struct init *init, int cgroup, struct error *err)
{
	struct launch *launch = &init->launch;
	pid_t pid = launch_clone(launch, init_born_in(init->plan), cgroup, err);
	if (pid == 0)
		init_main(init);
	if (pid < 0)
		return -1;
	if (launch->container->record.cgroup.dirs.count && !init_forks_over(init->plan))
		task_send_aside(pid); /* it makes its namespaces while we make its cgroups */
	return meet_init(init, err);
}

/*
 * Init is born in its v2 cgroup, and may take two pids there for a moment. If a pod's limit leaves no room
 * for that, it starts outside and we move it in, which the kernel allows. It waits for MESSAGE_GO meanwhile.
 */
static int start_init(struct init *init, int cgroup, struct error *err)
{
	struct launch *launch = &init->launch;
	if (clone_init(init, cgroup, err) == 0)
		return 0;
	if (err->number != EAGAIN || cgroup < 0)
		return -1;
	int notify = fd_take(&launch->child.notify); /* The second attempt needs this socket too. */
	launch_abort(launch);
	launch->child.notify = notify;
	*err = (struct error){ 0 };
	if (clone_init(init, -1, err) < 0)
		return -1;
	return launch_move_in(launch, &(struct cgroup_entry){ .unified = cgroup }, err);
}

static int spawn_init(struct init *init, const struct bundle *bundle, struct error *err)
{
	struct launch *launch = &init->launch;
	struct container *container = launch->container;
	struct record *record = &container->record;
	const struct plan *plan = init->plan;
	struct oci_arena *arena = container->rt->arena;

	/*
	 * Unless a cgroup must exist before the clone, the claim and the first record wait until the
	 * child is busy.
	 */
	bool early = cgroup_is_made_early(&record->cgroup);
	__attribute__((cleanup(cgroup_entry_close))) struct cgroup_entry cgroups = CGROUP_ENTRY_NONE;
	if (seccomp_build(arena, &plan->process.seccomp, container->root, &launch->filter, err) < 0 ||
	    (early && (cgroup_claim(arena, &plan->cgroup, &record->cgroup, err) < 0 ||
		       store_save(container, err) < 0)) ||
	    cgroup_create(arena, &plan->cgroup, &record->cgroup, &cgroups, err) < 0 ||
	    (init->gate = gate_create(container->dir, err)) < 0)
		return -1;
	int started = start_init(init, cgroups.unified, err);
	fd_drop(&init->gate);
	if (started < 0 || store_save_config(container, bundle->text, err) < 0 ||
	    (!early && cgroup_claim(arena, &plan->cgroup, &record->cgroup, err) < 0) ||
	    create_record_init(launch, err) < 0 ||
	    cgroup_complete(arena, &plan->cgroup, &record->cgroup, record->pid, &cgroups, err) < 0 ||
	    rdt_create(arena, &plan->rdt, &record->rdt, err) < 0 ||
	    rdt_add(arena, &record->rdt, record->pid, err) < 0 || create_hand_over(launch, plan, err) < 0)
		return -1;
	return launch_go(launch, &cgroups, err);
}

static int place_init(const struct init *init, int routes, struct error *err)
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

/* Does what a message asks for. *answer may get a descriptor to send back. */
static int serve(const struct init *init, const struct message *message, int *answer, struct error *err)
{
	const struct runtime *rt = init->launch.container->rt;
	const struct rootfs_plan *rootfs = &init->plan->rootfs;
	pid_t pid = init->launch.child.pid;
	switch (message->type) {
	case MESSAGE_PLACED:
		return place_init(init, message_fd(message), err);
	case MESSAGE_OPEN_SOURCE: {
		struct rootfs_request request = { (enum rootfs_need)message->detail, (size_t)message->value };
		*answer = rootfs_helper_open(rootfs, request, rt->proc, pid, err);
		return *answer < 0 ? -1 : 0;
	}
	case MESSAGE_IDMAP:
		return rootfs_helper_idmap(rt->arena, rootfs, message->value, message_fd(message), &rt->host,
					   rt->proc, pid, err);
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
		return launch_expect(message, MESSAGE_READY, err);
	}
}

static int serve_until_ready(struct init *init, struct error *err)
{
	for (;;) {
		scoped_message message = { 0 };
		scoped_fd answer = -1;
		if (launch_receive(&init->launch, &message, err) < 0 ||
		    serve(init, &message, &answer, err) < 0)
			return -1;
		if (message.type == MESSAGE_READY)
			return 0;
		if (launch_send(&init->launch, MESSAGE_DONE, &answer, answer >= 0, err) < 0)
			return -1;
	}
}

static int commit(struct launch *launch, struct error *err)
{
	if (launch_publish(launch, err) < 0)
		return -1;
	if (gate_commit(launch->container->dir, err) == 0 &&
	    launch_send(launch, MESSAGE_DONE, NULL, 0, err) == 0)
		return 0;
	if (launch->options->pid_file)
		unlink(launch->options->pid_file);
	return -1;
}

static int build(struct init *init, const struct create_options *options, const struct bundle *bundle,
		 struct error *err)
{
	bool anchored = init->plan->rootfs.entry == ROOT_CHROOT;
	if (create_record(&init->launch, options, bundle, init->plan, err) < 0 ||
	    (anchored &&
	     !(init->root_mount_point = store_make_root_mount_point(init->launch.container, err))) ||
	    spawn_init(init, bundle, err) < 0 || serve_until_ready(init, err) < 0)
		return -1;
	return commit(&init->launch, err);
}

static int create_planned(struct container *container, const struct create_options *options,
			  const struct bundle *bundle, const struct plan *plan, struct child *child,
			  struct error *err)
{
	struct init init = {
		.launch = { container, &options->launch, &plan->process, STATUS_CREATING,
			    namespaces_has(&plan->namespaces, CLONE_NEWUSER), LAUNCH_EMPTY },
		.plan = plan,
		.gate = -1,
	};
	if (launch_check(&init.launch, err) < 0 || store_claim(container, err) < 0)
		return -1;
	if (build(&init, options, bundle, err) == 0) {
		launch_finish(&init.launch, child);
		child->notify_socket = options->notify_socket;
		return 0;
	}

	/* Rolling back is deleting. If that fails too, the record stays for a later delete. */
	launch_abort(&init.launch);
	container_destroy(container, &plan->config->hooks, &(struct error){ 0 });
	return -1;
}

int container_create(struct container *container, const struct create_options *options, struct child *init,
		     struct error *err)
{
	struct bundle bundle;
	const struct plan *plan = create_plan(container->rt, options, PLAN_TO_RUN, &bundle, err);
	if (!plan)
		return -1;
	int result = create_planned(container, options, &bundle, plan, init, err);
	plan_close(plan);
	return result;
}
