#include "container/child/init.h"

#include <sched.h>
#include <sys/stat.h>

#include "config/hooks.h"
#include "config/namespace/net_devices.h"
#include "config/rootfs/rootfs.h"
#include "config/rootfs/stage.h"
#include "container/child/process.h"
#include "sys/fd.h"

bool init_forks_again(const struct plan *plan)
{
	/*
	 * A time namespace, or a pid namespace that is joined, takes in only the children of whoever enters
	 * it. A new pid namespace has to be made after the user namespace that is to own it, which the clone
	 * cannot do if that one is joined. Nor can it make a user namespace when others are to be joined, as
	 * the child would lose the privilege to join them.
	 */
	const struct namespaces_plan *namespaces = &plan->namespaces;
	return namespaces_has(namespaces, CLONE_NEWTIME) ||
	       namespaces->joined & (CLONE_NEWUSER | CLONE_NEWPID) ||
	       (namespaces->created & CLONE_NEWUSER && namespaces->joined);
}

int init_clone_flags(const struct plan *plan)
{
	return init_forks_again(plan) ? 0 : plan->namespaces.created & (CLONE_NEWUSER | CLONE_NEWPID);
}

static const struct runtime *runtime_of(const struct init_setup *init)
{
	return init->launch.container->rt;
}

/*
 * An unprivileged runtime could not look into /proc/PID of an init that cannot be traced. Staying traceable
 * is safe as long as no stranger can be in the user or pid namespace, which holds for those that are new.
 */
static bool stays_traceable(const struct init_setup *init)
{
	return runtime_of(init)->host.uid != 0 &&
	       !(init->plan->namespaces.joined & (CLONE_NEWUSER | CLONE_NEWPID));
}

static int ask_for_id_maps(const struct init_setup *init, struct error *err)
{
	return channel_ask(init->launch.channel, MESSAGE_MAP_IDS, 0, -1, NULL, err);
}

/* Makes the namespaces that could not come with the clone, for the second child to be born in. */
static int create_user_pid_and_time(const struct init_setup *init, struct error *err)
{
	const struct namespaces_plan *namespaces = &init->plan->namespaces;
	const struct runtime *rt = runtime_of(init);
	bool has_new_users = namespaces->created & CLONE_NEWUSER;
	if (namespaces_create(namespaces, CLONE_NEWUSER, err) < 0)
		return -1;
	/*
	 * The files for the id maps and clock offsets of an untraceable process belong to root, so an
	 * unprivileged one has to be traceable while they are written.
	 */
	if ((has_new_users || namespaces->time_offsets) && process_set_traceable(rt->host.uid != 0, err) < 0)
		return -1;
	if (has_new_users && ask_for_id_maps(init, err) < 0)
		return -1;
	if (namespaces_create(namespaces, CLONE_NEWPID | CLONE_NEWTIME, err) < 0)
		return -1;
	if (namespaces_set_clocks(namespaces, rt->proc, err) < 0)
		return -1;
	return process_set_traceable(stays_traceable(init), err);
}

/* Afterwards this process has its user, pid and time namespaces, and all those that are joined. */
static int enter_first_namespaces(const struct init_setup *init, struct error *err)
{
	const struct plan *plan = init->plan;
	bool born_in_users = init_clone_flags(plan) & CLONE_NEWUSER;

	/* This takes the host's privilege. For a child that was born without it, the runtime does it. */
	if (!born_in_users && rlimits_raise(&plan->process.rlimits, runtime_of(init)->proc, 0, err) < 0)
		return -1;
	if (process_set_traceable(stays_traceable(init), err) < 0)
		return -1;
	if (born_in_users)
		return ask_for_id_maps(init, err);

	if (namespaces_join(&plan->namespaces, err) < 0)
		return -1;
	if (!init_forks_again(plan))
		return 0;
	if (create_user_pid_and_time(init, err) < 0)
		return -1;
	return process_fork_again(&init->launch, err);
}

/* Hooks that run before the pivot need the host's files in the container's mount namespace. */
static bool plan_small_stage(const struct init_setup *init, struct rootfs_stage *stage)
{
	const struct oci_hooks *hooks = &init->plan->config->hooks;
	return !hooks_has(hooks, HOOK_PRESTART) && !hooks_has(hooks, HOOK_CREATE_RUNTIME) &&
	       !hooks_has(hooks, HOOK_CREATE_CONTAINER) &&
	       rootfs_stage_plan(runtime_of(init)->arena, &init->plan->rootfs, stage);
}

/*
 * In a user namespace these have to wait for ids that it maps. The folder of an ipc namespace's message
 * queues belongs to whoever makes the namespace, and only such ids may make the folders of a small stage.
 */
static int create_owned_namespaces(const struct init_setup *init, const struct rootfs_stage *small_stage,
				   struct error *err)
{
	umask(022);
	if (namespaces_create(&init->plan->namespaces, CLONE_NEWIPC, err) < 0)
		return -1;
	return small_stage ? rootfs_stage_enter(small_stage, err) : 0;
}

static int create_other_namespaces(const struct init_setup *init, const struct rootfs_stage *small_stage,
				   struct error *err)
{
	const struct namespaces_plan *namespaces = &init->plan->namespaces;
	if (namespaces_create(namespaces, CLONE_NEWNET | CLONE_NEWUTS | (small_stage ? 0 : CLONE_NEWNS),
			      err) < 0)
		return -1;
	if (namespaces_raise_loopback(namespaces, err) < 0)
		return -1;
	return init->launch.in_user_namespace ? 0 : create_owned_namespaces(init, small_stage, err);
}

/* Lets the runtime set our priorities and move our network devices, for which we may lack the privilege. */
static int ask_for_priorities_and_devices(const struct init_setup *init, struct error *err)
{
	const struct plan *plan = init->plan;
	bool has_devices = plan->config->linux_.net_devices.count;
	if (!has_devices && !scheduling_has_priorities(&plan->process.scheduling))
		return 0;
	scoped_fd routes = has_devices ? net_devices_open(err) : -1;
	if (has_devices && routes < 0)
		return -1;
	return channel_ask(init->launch.channel, MESSAGE_PLACED, 0, routes, NULL, err);
}

static int enter_cgroups(const struct init_setup *init, struct error *err)
{
	const struct plan *plan = init->plan;
	const struct launch *launch = &init->launch;
	if (process_await_go(launch, err) < 0)
		return -1;

	/*
	 * Among these is our copy of the lock on the state folder. Until now it has made a delete wait for
	 * us, even if the runtime was killed. From here on delete finds our pid in the record.
	 */
	const int keep[] = { launch->channel, init->gate, runtime_of(init)->proc };
	if (launch_close_own_fds(launch, keep, COUNT(keep)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the runtime's descriptors");

	/* The root of a cgroup namespace is the cgroup that its maker is in, so it could not come sooner. */
	if (namespaces_create(&plan->namespaces, CLONE_NEWCGROUP, err) < 0)
		return -1;
	if (scheduling_apply(&plan->process.scheduling, err) < 0)
		return -1;
	return ask_for_priorities_and_devices(init, err);
}

/* Takes ids that the user namespace maps, so that what we make from here on belongs to the container. */
static int take_mapped_ids(const struct init_setup *init, struct error *err)
{
	if (user_become_owner(&init->plan->process.user, err) < 0)
		return -1;
	/* A change of user resets this. */
	return process_set_traceable(stays_traceable(init), err);
}

static int replace_keyring(const struct init_setup *init, struct error *err)
{
	if (lsm_label_keyring(&init->plan->process.lsm, runtime_of(init)->proc, err) < 0)
		return -1;
	return user_new_keyring(err);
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
	if (channel_ask(launch->channel, MESSAGE_OPEN_OUTPUT, stream, -1, &file, err) < 0)
		return -1;
	return file;
}

/* The runtime runs the prestart and createRuntime hooks, and then we run the createContainer hooks. */
static int run_create_hooks(struct init_setup *init, int root, struct error *err)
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

static int build_and_enter_root(struct init_setup *init, struct error *err)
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
		.desk = init->launch.options->desk,
		.proc = rt->proc,
	};
	bool has_console = plan->process.terminal.enabled && plan->rootfs.entry != ROOT_KEEP;

	if (rootfs_open(&root, err) < 0)
		return -1;
	if (rootfs_populate(&root, err) < 0)
		return -1;
	/* This socket belongs to the host's network namespace, so it must not stay inside. */
	if (root.desk)
		close(*root.desk);
	/* The hooks need the mounts in place, the root still writable, and the host's files in reach. */
	if (run_create_hooks(init, root.fd, err) < 0)
		return -1;
	/* The names follow the hooks, which see the host's name, as they do under runc. */
	if (namespaces_set_names(&plan->namespaces, err) < 0)
		return -1;
	/* A hook may have added the network interface that one of these settings names. */
	if (sysctl_apply(&plan->sysctl, rt->proc, err) < 0)
		return -1;
	/* The terminal comes from the container's /dev/pts. It is then on descriptors 0 to 2. */
	if (process_open_session(&init->launch, root.fd, err) < 0)
		return -1;
	if (has_console && devices_bind_console(&plan->rootfs.devices, root.fd, STDIN_FILENO, err) < 0)
		return -1;
	/* This masks paths and makes them read-only, so it follows all that writes to the root. */
	if (rootfs_restrict(&root, err) < 0)
		return -1;
	return rootfs_enter(&root, err);
}

static int set_up(struct init_setup *init, struct error *err)
{
	if (enter_first_namespaces(init, err) < 0)
		return -1;
	struct rootfs_stage stage;
	const struct rootfs_stage *small_stage = plan_small_stage(init, &stage) ? &stage : NULL;
	/* A network namespace is the slowest step, so it overlaps with the runtime's work on cgroups. */
	if (create_other_namespaces(init, small_stage, err) < 0)
		return -1;
	if (enter_cgroups(init, err) < 0)
		return -1;
	if (init->launch.in_user_namespace &&
	    (take_mapped_ids(init, err) < 0 || create_owned_namespaces(init, small_stage, err) < 0))
		return -1;
	if (!init->launch.container->record.keeps_keyring && replace_keyring(init, err) < 0)
		return -1;
	if (build_and_enter_root(init, err) < 0)
		return -1;
	/* The labels apply at the next execve, so they must follow the createContainer hooks. */
	return lsm_label_exec(&init->plan->process.lsm, runtime_of(init)->proc, err);
}

void init_main(struct init_setup *init)
{
	struct error err = { 0 };
	if (set_up(init, &err) < 0)
		process_fail(&init->launch, &err);
	process_confine_and_exec(&(struct process_entry){
		.launch = &init->launch,
		.gate = init->gate,
		.hooks = &init->plan->config->hooks,
		.traceable = stays_traceable(init),
	});
}
