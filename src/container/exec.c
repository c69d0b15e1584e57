#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include "container/child/process.h"
#include "container/dying.h"
#include "container/exec_spec.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/procfs.h"

struct exec {
	struct launch launch;
	int namespaces; /* those to join */
	int root;       /* init's, if joining does not lead there; or -1 */
	struct cgroup_entry cgroups;
	bool moved_in; /* the runtime puts the process in its cgroups: see spawn */
	sigset_t held; /* the signals that the caller blocks */
};

/* All that needs a handle on the host happens here, where no process of the container can see us. */
static int leave_host(const struct exec *exec, struct error *err)
{
	const struct launch *launch = &exec->launch;
	const struct container *container = launch->container;
	const struct process_plan *plan = launch->process;
	int proc = container->rt->proc;
	if (rlimits_raise(&plan->rlimits, proc, 0, err) < 0 || process_hide(false, err) < 0 ||
	    (!exec->moved_in &&
	     (cgroup_enter(&exec->cgroups, err) < 0 || scheduling_apply(&plan->scheduling, err) < 0)) ||
	    lsm_label_keyring(&plan->lsm, proc, err) < 0 || lsm_label_exec(&plan->lsm, proc, err) < 0)
		return -1;

	/* All at once, and through the pidfd, so they are init's own whatever has become of its pid. */
	if (exec->namespaces && setns(container->pidfd, exec->namespaces) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot join the namespaces of container %s",
				  container->id);
	if (exec->root >= 0 && (fchdir(exec->root) < 0 || chroot(".") < 0))
		return fail_errno(err, ERROR_SYSTEM, "cannot enter the root of container %s", container->id);
	if (fd_close_others(launch_first_own_fd(launch), &launch->channel, 1) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the runtime's descriptors");
	if (launch->in_user_namespace && user_become_owner(&plan->user, err) < 0)
		return -1;
	return process_hide(false, err);
}

static int open_session(const struct launch *launch, struct error *err)
{
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	return root < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot open the container's root")
			: process_open_session(launch, root, err);
}

/*
 * The runtime sets the priorities if it has the privilege for that. Without it, it may not touch a process
 * that has taken another uid, whereas the process itself can do all that the runtime could.
 */
static bool runtime_sets_priorities(const struct launch *launch)
{
	const struct host *host = &launch->container->rt->host;
	return !host->in_user_namespace && host_can(host, CAP_SYS_NICE);
}

/* The second child does this once it is in its cgroups. */
static int finish_scheduling(const struct exec *exec, struct error *err)
{
	const struct scheduling_plan *plan = &exec->launch.process->scheduling;
	if (exec->moved_in && scheduling_apply(plan, err) < 0)
		return -1;
	return runtime_sets_priorities(&exec->launch) ? 0 : scheduling_set_priorities(plan, 0, err);
}

static _Noreturn void exec_main(const struct exec *exec)
{
	const struct launch *launch = &exec->launch;
	struct error err = { 0 };
	if (leave_host(exec, &err) < 0 ||
	    (!launch->container->record.keeps_keyring && user_new_keyring(&err) < 0) ||
	    process_fork_over(launch, &err) < 0 || process_await_go(launch, &err) < 0 ||
	    finish_scheduling(exec, &err) < 0 || open_session(launch, &err) < 0)
		process_fail(launch, &err);
	process_enter(&(struct process_entry){ .launch = launch, .gate = -1 });
}

static int find_way_in(struct exec *exec, const struct exec_options *options, struct error *err)
{
	const struct container *container = exec->launch.container;
	const struct record *record = &container->record;
	const struct runtime *rt = container->rt;
	int listed = (int)(record->namespaces | record->already_in);
	exec->namespaces = namespaces_differing(rt->proc, record->pid, listed | CLONE_NEWNS, err);
	if (exec->namespaces < 0)
		return -1;
	exec->launch.in_user_namespace = exec->namespaces & CLONE_NEWUSER;

	if (record->chrooted &&
	    (exec->root = procfs_follow(rt->proc, oci_format(rt->arena, "%d/root", record->pid), O_PATH)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the root of container %s", container->id);
	if (cgroup_open(rt->arena, rt->proc, &record->cgroup, record->pid, &options->cgroups, &exec->cgroups,
			err) < 0)
		return -1;

	/* All of that went by the pid, which was init's as long as init still lives now. */
	if (fd_wait(container->pidfd, POLLIN, 0) != 0)
		return status_refuse(container, STATUS_STOPPED, "exec in", err);
	return 0;
}

static int make_plan(const struct launch *launch, const struct exec_options *options,
		     struct process_plan *plan, struct error *err)
{
	const struct container *container = launch->container;
	const struct runtime *rt = container->rt;
	struct oci_config *config = oci_new(rt->arena, struct oci_config, 1);
	struct plan_request request = { rt->arena, config, &rt->host, rt->log };
	if (store_load_config(container, config, err) < 0 ||
	    exec_choose_process(rt->arena, options, config, err) < 0 ||
	    plan_process(&request, launch->in_user_namespace, plan, err) < 0 ||
	    lsm_prepare(&plan->lsm, rt->proc, err) < 0)
		return -1;
	return launch_check(launch, err);
}

static int fork_twice(struct exec *exec, struct error *err)
{
	pid_t pid = launch_clone(&exec->launch, 0, exec->moved_in ? -1 : exec->cgroups.unified, err);
	if (pid == 0)
		exec_main(exec);
	return pid < 0 ? -1 : launch_adopt(&exec->launch, err);
}

/*
 * The quick way is for the first child to enter the cgroups, and for the second to inherit them. That takes
 * two of the container's pids for a moment. Without that room, both start outside and we move the second in,
 * which the kernel allows even at the limit. The second child cannot move itself: the container can see it,
 * and a descriptor of a cgroup is a handle on the host.
 */
static int spawn(struct exec *exec, struct error *err)
{
	struct launch *launch = &exec->launch;
	if (fork_twice(exec, err) == 0)
		return 0;
	if (err->number != EAGAIN)
		return -1;
	launch_abort(launch);
	*err = (struct error){ 0 };
	exec->moved_in = true;
	return fork_twice(exec, err) < 0 ? -1 : launch_move_in(launch, &exec->cgroups, err);
}

static int prepare(struct exec *exec, struct error *err)
{
	struct launch *launch = &exec->launch;
	const struct container *container = launch->container;
	const struct process_plan *plan = launch->process;
	struct oci_arena *arena = container->rt->arena;
	scoped_message message = { 0 };
	uid_t owner = 0;
	if (seccomp_build(arena, &plan->seccomp, container->root, &launch->filter, err) < 0 ||
	    scheduling_set_initial_cpus(&plan->scheduling, err) < 0 || spawn(exec, err) < 0 ||
	    store_unlock(container, err) < 0 ||
	    rdt_add(arena, &container->record.rdt, launch->child.pid, err) < 0 ||
	    (runtime_sets_priorities(launch) &&
	     scheduling_set_priorities(&plan->scheduling, launch->child.pid, err) < 0) ||
	    launch_find_owner(launch, &owner, err) < 0 || launch_give_pipes(launch, owner, err) < 0 ||
	    launch_go(launch, &CGROUP_ENTRY_NONE, err) < 0 || launch_receive(launch, &message, err) < 0)
		return -1;
	return launch_expect(&message, MESSAGE_READY, err);
}

/* execve closes the channel. If it fails, its error comes first. */
static int await_execve(const struct launch *launch, struct error *err)
{
	scoped_message end = { 0 };
	if (interrupt_wait(launch->channel, POLLIN) < 0)
		return fail_wait(err, "cannot wait for the container's process");
	return channel_receive(launch->channel, false, &end, err);
}

/* The pid file is written before the program runs, so that a failure to write it leaves nothing done. */
static int commit(struct exec *exec, struct error *err)
{
	struct launch *launch = &exec->launch;
	interrupt_restore(&exec->held);
	if (launch_publish(launch, err) < 0)
		return -1;
	if (interrupt_check(err) == 0 && launch_send(launch, MESSAGE_DONE, NULL, 0, err) == 0 &&
	    await_execve(launch, err) == 0)
		return 0;
	if (launch->options->pid_file)
		unlink(launch->options->pid_file);
	return -1;
}

int container_exec(struct runtime *rt, const struct exec_options *options, struct child *process,
		   struct error *err)
{
	scoped_container container = CONTAINER(rt, options->id);
	enum status status = STATUS_STOPPED;
	/* Until the commit a signal may simply end us, wherever we wait: the child ends when we do. */
	sigset_t held = interrupt_allow();
	/* Our first child is in the cgroup but not in the pid namespace, so delete must wait for it. */
	if (container_open_live(&container, STORE_HOLD, "exec in", &status, err) < 0)
		return -1;
	if (status == STATUS_PAUSED && !options->ignore_paused)
		return status_refuse(&container, status, "exec in", err);
	if (status == STATUS_PAUSED && store_unlock(&container, err) < 0) /* it will freeze, until a resume */
		return -1;

	struct process_plan plan;
	struct exec exec = {
		.launch = { &container, &options->launch, &plan, status, LAUNCH_EMPTY },
		.root = -1,
		.held = held,
		.cgroups = CGROUP_ENTRY_NONE,
	};
	bool failed = find_way_in(&exec, options, err) < 0 ||
		      make_plan(&exec.launch, options, &plan, err) < 0 || prepare(&exec, err) < 0 ||
		      commit(&exec, err) < 0;
	if (failed)
		launch_abort(&exec.launch);
	else
		launch_finish(&exec.launch, process);
	if (failed)
		dying_explain(&container, "exec in", err);
	cgroup_entry_close(&exec.cgroups);
	fd_drop(&exec.root);
	return failed ? -1 : 0;
}
