/*
 * exec starts another process in a container that exists. Three processes take part, all in this file:
 *
 *   - the runtime finds the container's namespaces and cgroups, plans the process, and clones a child.
 *   - that first child does all that needs a handle on the host, joins the namespaces, closes those handles
 *     and forks. Joining a pid namespace affects only later children, so the container never sees it.
 *   - the second child is in the container's pid namespace. Like init, it ends in process_confine_and_exec,
 *     but it has no gate to wait at.
 *
 * The children's code comes first, up to child_main. The runtime's steps are called from run_process.
 */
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
	sigset_t held; /* the signals that our caller had blocked */
};

/* The first child's steps. They leave it inside the container, with no handle on the host but the channel. */
static int leave_host(const struct exec *exec, struct error *err)
{
	const struct launch *launch = &exec->launch;
	const struct container *container = launch->container;
	const struct process_plan *plan = launch->process;
	int proc = container->rt->proc;

	/* This takes the host's privilege, which joining a user namespace gives up. */
	if (rlimits_raise(&plan->rlimits, proc, 0, err) < 0)
		return -1;
	if (process_set_traceable(false, err) < 0)
		return -1;
	/*
	 * The second child cannot enter the cgroups itself, because the container can see it, and an open
	 * cgroup file is a handle on the host.
	 */
	if (!launch->starts_outside) {
		if (cgroup_enter(&exec->cgroups, err) < 0)
			return -1;
		if (scheduling_apply(&plan->scheduling, err) < 0)
			return -1;
	}
	/* The labels are set through the host's /proc, as the container's cannot be trusted. */
	if (lsm_label_keyring(&plan->lsm, proc, err) < 0)
		return -1;
	if (lsm_label_exec(&plan->lsm, proc, err) < 0)
		return -1;

	/* Through the pidfd, the namespaces are init's own, whatever has become of its pid. */
	if (exec->namespaces && setns(container->pidfd, exec->namespaces) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot join the namespaces of container %s",
				  container->id);
	if (exec->root >= 0 && (fchdir(exec->root) < 0 || chroot(".") < 0))
		return fail_errno(err, ERROR_SYSTEM, "cannot enter the root of container %s", container->id);
	if (launch_close_own_fds(launch, &launch->channel, 1) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the runtime's descriptors");
	if (launch->in_user_namespace && user_become_owner(&plan->user, err) < 0)
		return -1;
	/* A change of user resets this. */
	return process_set_traceable(false, err);
}

static int open_session(const struct launch *launch, struct error *err)
{
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the container's root");
	return process_open_session(launch, root, err);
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
	if (exec->launch.starts_outside && scheduling_apply(plan, err) < 0)
		return -1;
	return runtime_sets_priorities(&exec->launch) ? 0 : scheduling_set_priorities(plan, 0, err);
}

static int enter_container(const struct exec *exec, struct error *err)
{
	const struct launch *launch = &exec->launch;
	if (leave_host(exec, err) < 0)
		return -1;
	if (!launch->container->record.keeps_keyring && user_new_keyring(err) < 0)
		return -1;
	if (process_fork_again(launch, err) < 0)
		return -1;

	/* From here on this is the second child. */
	if (process_await_go(launch, err) < 0)
		return -1;
	if (finish_scheduling(exec, err) < 0)
		return -1;
	return open_session(launch, err);
}

static _Noreturn void child_main(const struct exec *exec)
{
	struct error err = { 0 };
	if (enter_container(exec, &err) < 0)
		process_fail(&exec->launch, &err);
	process_confine_and_exec(&(struct process_entry){ .launch = &exec->launch, .gate = -1 });
}

/* Finds the namespaces, the root and the cgroups that the child is to enter. */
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

	if (record->chrooted) {
		exec->root = procfs_follow(rt->proc, oci_format(rt->arena, "%d/root", record->pid), O_PATH);
		if (exec->root < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot open the root of container %s",
					  container->id);
	}
	if (cgroup_open(rt->arena, rt->proc, &record->cgroup, record->pid, &options->cgroups, &exec->cgroups,
			err) < 0)
		return -1;

	/* All of that was looked up by pid. If init still lives now, the pid was init's throughout. */
	if (fd_wait(container->pidfd, POLLIN, 0) != 0)
		return status_refuse(container, STATUS_STOPPED, "exec in", err);
	return 0;
}

/* Nobody relays for a detached process, so it gets its caller's streams as they are. */
static int check_detach(const struct launch *launch, struct error *err)
{
	const struct process_plan *plan = launch->process;
	if (!launch->options->detach || !plan->supervision.relay_streams)
		return 0;
	/* launch_check refuses a terminal that is handed on under an output limit. */
	if (plan->terminal.enabled || streams_are_null(&launch->options->streams))
		return 0;
	if (plan->supervision.output_limit.set) {
		suggest(err, "leave it out, or redirect all three streams to /dev/null");
		return fail_at(err, ERROR_CONFLICT, "--detach",
			       "nobody would stay to enforce the output limit");
	}
	log_warning(launch->container->rt->log,
		    "--detach: the process gets your streams themselves; redirect all three to /dev/null");
	return 0;
}

static int make_plan(const struct launch *launch, const struct exec_options *options,
		     struct process_plan *plan, struct error *err)
{
	const struct container *container = launch->container;
	const struct runtime *rt = container->rt;
	struct oci_config *config = oci_new(rt->arena, struct oci_config, 1);
	struct plan_request request = { rt->arena, config, &rt->host, rt->log, container->record.bundle };
	if (store_load_config(container, config, err) < 0)
		return -1;
	if (exec_choose_process(rt->arena, options, config, err) < 0)
		return -1;
	if (plan_process(&request, launch->in_user_namespace, plan, err) < 0)
		return -1;
	if (supervision_plan_exec(&config->annotations, &plan->supervision, err) < 0)
		return -1;
	if (check_detach(launch, err) < 0)
		return -1;
	if (lsm_prepare(&plan->lsm, rt->proc, err) < 0)
		return -1;
	return launch_check(launch, err);
}

/* A launch_attempt. It succeeds once the second child exists. */
static int clone_children(void *context, int cgroup, struct error *err)
{
	struct exec *exec = context;
	pid_t pid = launch_clone(&exec->launch, 0, cgroup, err);
	if (pid < 0)
		return -1;
	if (pid == 0)
		child_main(exec);
	return launch_follow_fork(&exec->launch, err);
}

static int spawn_process(struct exec *exec, struct error *err)
{
	struct launch *launch = &exec->launch;
	const struct container *container = launch->container;
	const struct process_plan *plan = launch->process;
	if (seccomp_build(container->rt->arena, &plan->seccomp, container->root, &launch->filter, err) < 0)
		return -1;
	/* We set this affinity on ourselves, so that the children have it from their first instruction. */
	if (scheduling_set_initial_cpus(&plan->scheduling, err) < 0)
		return -1;
	if (launch_spawn(launch, &exec->cgroups, clone_children, exec, err) < 0)
		return -1;
	/* The first child is gone, and the second dies with the container, so delete need no longer wait. */
	return store_unlock(container, err);
}

/* Does for the second child what it cannot do for itself, and lets it go on until it is fully confined. */
static int equip_process(struct launch *launch, struct error *err)
{
	const struct container *container = launch->container;
	pid_t pid = launch->child.pid;
	uid_t owner = 0;
	scoped_message ready = { 0 };
	if (rdt_add(container->rt->arena, &container->record.rdt, pid, err) < 0)
		return -1;
	if (runtime_sets_priorities(launch) &&
	    scheduling_set_priorities(&launch->process->scheduling, pid, err) < 0)
		return -1;
	if (launch_find_owner(launch, &owner, err) < 0)
		return -1;
	if (launch_give_pipes(launch, owner, err) < 0)
		return -1;
	if (launch_go(launch, &CGROUP_ENTRY_NONE, err) < 0)
		return -1;
	return launch_await(launch, MESSAGE_READY, &ready, err);
}

static int execute_program(struct launch *launch, struct error *err)
{
	if (interrupt_check(err) < 0)
		return -1;
	if (launch_answer(launch, -1, err) < 0)
		return -1;

	/* An execve that succeeds closes the channel. After one that fails, the child sends its error. */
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
	if (execute_program(launch, err) == 0)
		return 0;
	launch_unpublish(launch);
	return -1;
}

/* plan is where the launch's process points, and is filled in here. */
static int run_process(struct exec *exec, const struct exec_options *options, struct process_plan *plan,
		       struct error *err)
{
	if (supervision_check_exec(&exec->launch.container->record.annotations, err) < 0)
		return -1;
	/* The plan depends on whether there is a user namespace to join. */
	if (find_way_in(exec, options, err) < 0)
		return -1;
	if (make_plan(&exec->launch, options, plan, err) < 0)
		return -1;
	if (spawn_process(exec, err) < 0)
		return -1;
	if (equip_process(&exec->launch, err) < 0)
		return -1;
	return commit(exec, err);
}

static int open_container(struct container *container, bool ignore_paused, enum status *status,
			  struct error *err)
{
	/* The first child is in the cgroup but not in the pid namespace, so delete must wait for it. */
	if (container_open_live(container, STORE_LOCK_SHARED, "exec in", status, err) < 0)
		return -1;
	if (*status != STATUS_PAUSED)
		return 0;
	if (!ignore_paused)
		return status_refuse(container, *status, "exec in", err);
	/* The child will be frozen until a resume, and resume needs the lock. */
	return store_unlock(container, err);
}

int container_exec(struct runtime *rt, const struct exec_options *options, struct child *process,
		   struct error *err)
{
	scoped_container container = CONTAINER(rt, options->id);
	enum status status = STATUS_STOPPED;
	/* Until the commit, a signal may simply end us at any wait, as the child ends when we do. */
	sigset_t held = interrupt_allow();
	if (open_container(&container, options->ignore_paused, &status, err) < 0)
		return -1;

	struct process_plan plan;
	struct exec exec = {
		.launch = { &container, &options->launch, &plan, status, LAUNCH_EMPTY },
		.root = -1,
		.held = held,
		.cgroups = CGROUP_ENTRY_NONE,
	};
	int result = run_process(&exec, options, &plan, err);
	if (result == 0) {
		launch_finish(&exec.launch, process);
	} else {
		launch_abort(&exec.launch);
		dying_explain(&container, "exec in", err);
	}
	cgroup_entry_close(&exec.cgroups);
	fd_drop(&exec.root);
	return result;
}
