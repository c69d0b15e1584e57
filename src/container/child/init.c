#include "container/child/init.h"

#include <sched.h>
#include <sys/stat.h>

#include "config/namespace/net_devices.h"
#include "config/rootfs/rootfs.h"
#include "container/child/process.h"
#include "sys/fd.h"

bool init_forks_over(const struct plan *plan)
{
	/*
	 * Joined pid and time namespaces hold only later children, and a new user namespace must come
	 * after those to join.
	 */
	const struct namespaces_plan *namespaces = &plan->namespaces;
	return namespaces_has(namespaces, CLONE_NEWTIME) ||
	       namespaces->joined & (CLONE_NEWUSER | CLONE_NEWPID) ||
	       (namespaces->created & CLONE_NEWUSER && namespaces->joined);
}

int init_born_in(const struct plan *plan)
{
	return init_forks_over(plan) ? 0 : plan->namespaces.created & (CLONE_NEWUSER | CLONE_NEWPID);
}

bool init_reports_placed(const struct plan *plan)
{
	return scheduling_has_priorities(&plan->process.scheduling) || plan->config->linux_.net_devices.count;
}

static const struct runtime *runtime_of(const struct init *init)
{
	return init->launch.container->rt;
}

/* Nobody else is in namespaces that we made. */
static bool stays_traceable(const struct init *init)
{
	return runtime_of(init)->host.uid != 0 &&
	       !(init->plan->namespaces.joined & (CLONE_NEWUSER | CLONE_NEWPID));
}

/*
 * The id maps and clock offsets of a hidden process belong to root, so an unprivileged one shows
 * itself for them.
 */
static int enter_user_and_time(const struct init *init, struct error *err)
{
	const struct namespaces_plan *namespaces = &init->plan->namespaces;
	const struct runtime *rt = runtime_of(init);
	bool new_users = namespaces->created & CLONE_NEWUSER;
	if (namespaces_create(namespaces, CLONE_NEWUSER, err) < 0 ||
	    ((new_users || namespaces->time_offsets) && process_hide(rt->host.uid != 0, err) < 0) ||
	    (new_users && channel_ask(init->launch.channel, MESSAGE_MAP_IDS, 0, -1, NULL, err) < 0) ||
	    namespaces_create(namespaces, CLONE_NEWPID | CLONE_NEWTIME, err) < 0 ||
	    namespaces_set_clocks(namespaces, rt->proc, err) < 0)
		return -1;
	return process_hide(stays_traceable(init), err);
}

/* Where the child is born without the host's privilege, the runtime raises its limits for it. */
static int enter_first_namespaces(const struct init *init, struct error *err)
{
	const struct plan *plan = init->plan;
	if (init_born_in(plan) & CLONE_NEWUSER)
		return process_hide(stays_traceable(init), err) < 0
			       ? -1
			       : channel_ask(init->launch.channel, MESSAGE_MAP_IDS, 0, -1, NULL, err);
	if (rlimits_raise(&plan->process.rlimits, runtime_of(init)->proc, 0, err) < 0 ||
	    process_hide(stays_traceable(init), err) < 0 || namespaces_join(&plan->namespaces, err) < 0)
		return -1;
	if (!init_forks_over(plan))
		return 0;
	return enter_user_and_time(init, err) < 0 ? -1 : process_fork_over(&init->launch, err);
}

/* Side by side with the runtime's work on the cgroups: the network namespace is the slowest step of all. */
static int enter_namespaces(const struct init *init, struct error *err)
{
	const struct plan *plan = init->plan;
	int ipc = init->launch.in_user_namespace ? 0 : CLONE_NEWIPC; /* see take_ownership */
	if (namespaces_create(&plan->namespaces, CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWNS | ipc, err) < 0)
		return -1;
	return namespaces_raise_loopback(&plan->namespaces, err);
}

static int enter_cgroups(const struct init *init, struct error *err)
{
	const struct plan *plan = init->plan;
	const struct launch *launch = &init->launch;
	if (process_await_go(launch, err) < 0)
		return -1;

	/* Until now our copy of the lock made delete wait for us. From here on, the record has our pid. */
	const int keep[] = { launch->channel, init->gate, runtime_of(init)->proc };
	if (fd_close_others(launch_first_own_fd(launch), keep, COUNT(keep)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the runtime's descriptors");

	/* A cgroup namespace is rooted where its maker sits. */
	if (namespaces_create(&plan->namespaces, CLONE_NEWCGROUP, err) < 0 ||
	    scheduling_apply(&plan->process.scheduling, err) < 0)
		return -1;
	if (!init_reports_placed(plan))
		return 0;
	scoped_fd routes = -1;
	if (plan->config->linux_.net_devices.count && (routes = net_devices_open(err)) < 0)
		return -1;
	return channel_ask(launch->channel, MESSAGE_PLACED, 0, routes, NULL, err);
}

static int take_ownership(const struct init *init, struct error *err)
{
	const struct process_plan *process = &init->plan->process;
	/* The folder of an ipc namespace's message queues belongs to whoever makes the namespace. */
	if (init->launch.in_user_namespace &&
	    (user_become_owner(&process->user, err) < 0 || process_hide(stays_traceable(init), err) < 0 ||
	     namespaces_create(&init->plan->namespaces, CLONE_NEWIPC, err) < 0))
		return -1;
	if (init->launch.container->record.keeps_keyring)
		return 0;
	return lsm_label_keyring(&process->lsm, runtime_of(init)->proc, err) < 0 ? -1 : user_new_keyring(err);
}

static int ask_for_source(void *context, struct rootfs_request request, struct error *err)
{
	const struct launch *launch = context;
	int source = -1;
	if (channel_ask_about(launch->channel, MESSAGE_OPEN_SOURCE, (int)request.index, request.need, &source,
			      err) < 0)
		return -1;
	return source;
}

static int tell_kept_flags(void *context, size_t index, uint64_t flags, struct error *err)
{
	const struct launch *launch = context;
	return channel_ask_about(launch->channel, MESSAGE_KEPT_FLAGS, (int)index, flags, NULL, err);
}

static int ask_for_idmap(void *context, int index, int tree, struct error *err)
{
	const struct launch *launch = context;
	return channel_ask(launch->channel, MESSAGE_IDMAP, index, tree, NULL, err);
}

static int ask_for_output(void *context, int stream, struct error *err)
{
	const struct launch *launch = context;
	int file = -1;
	return channel_ask(launch->channel, MESSAGE_OPEN_OUTPUT, stream, -1, &file, err) < 0 ? -1 : file;
}

/* With the mounts in place, the root still writable and the host's files still in reach. */
static int run_create_hooks(struct init *init, int root, struct error *err)
{
	const struct oci_hooks *hooks = &init->plan->config->hooks;
	if ((hooks_has(hooks, HOOK_PRESTART) || hooks_has(hooks, HOOK_CREATE_RUNTIME)) &&
	    channel_ask(init->launch.channel, MESSAGE_RUN_HOOKS, 0, -1, NULL, err) < 0)
		return -1;
	if (!hooks_has(hooks, HOOK_CREATE_CONTAINER))
		return 0;
	struct hook_call call = {
		.arena = runtime_of(init)->arena,
		.state = container_describe(init->launch.container, STATUS_CREATING),
		.dir = root,
		.open_output = ask_for_output,
		.context = &init->launch,
	};
	call.state.pid = getpid();
	return hooks_run(hooks, HOOK_CREATE_CONTAINER, &call, err);
}

static int build_root(struct init *init, struct error *err)
{
	const struct plan *plan = init->plan;
	const struct runtime *rt = runtime_of(init);
	struct rootfs root = {
		.arena = rt->arena,
		.plan = &plan->rootfs,
		.namespaces = &plan->namespaces,
		.cgroup = &init->launch.container->record.cgroup,
		.cgroup_host = &plan->cgroup.host,
		.label = plan->process.lsm.mount_label,
		.root_mount_point = init->root_mount_point,
		.helper = { ask_for_source, ask_for_idmap, tell_kept_flags, &init->launch },
		.proc = rt->proc,
	};
	bool has_console = plan->process.terminal.enabled && plan->rootfs.entry != ROOT_KEEP;

	umask(022);
	if (rootfs_open(&root, err) < 0 || rootfs_populate(&root, err) < 0 ||
	    run_create_hooks(init, root.fd, err) < 0 ||
	    /* As in runc, the hooks still see the host's name. */
	    namespaces_set_names(&plan->namespaces, err) < 0 ||
	    /* After the hooks, which may have added the interface that a setting names. */
	    sysctl_apply(&plan->sysctl, rt->proc, err) < 0 ||
	    process_open_session(&init->launch, root.fd, err) < 0 ||
	    (has_console && devices_bind_console(&plan->rootfs.devices, root.fd, STDIN_FILENO, err) < 0) ||
	    rootfs_restrict(&root, err) < 0)
		return -1;
	return rootfs_enter(&root, err);
}

void init_main(struct init *init)
{
	const struct plan *plan = init->plan;
	struct error err = { 0 };
	if (enter_first_namespaces(init, &err) < 0 || enter_namespaces(init, &err) < 0 ||
	    enter_cgroups(init, &err) < 0 || take_ownership(init, &err) < 0 || build_root(init, &err) < 0 ||
	    /* After the createContainer hooks, or they would take the labels on. */
	    lsm_label_exec(&plan->process.lsm, runtime_of(init)->proc, &err) < 0)
		process_fail(&init->launch, &err);
	process_enter(&(struct process_entry){ &init->launch, init->gate, &plan->config->hooks,
					       stays_traceable(init) });
}
