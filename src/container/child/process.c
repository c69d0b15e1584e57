#include "container/child/process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "config/process/environment.h"
#include "config/process/program.h"
#include "container/child/tiny_init.h"
#include "container/state/gate.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/task.h"

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

void process_fail(const struct launch *launch, const struct error *err)
{
	channel_send_error(launch->channel, err);
	_exit(1);
}

int process_hide(bool traceable, struct error *err)
{
	if (prctl(PR_SET_DUMPABLE, (long)traceable, 0L, 0L, 0L) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot hide the process from the container");
	return 0;
}

int process_fork_over(const struct launch *launch, struct error *err)
{
	/* As our sibling, so that it is the runtime's child and later its subreaper's. */
	pid_t pid = task_clone(CLONE_PARENT, -1, NULL);
	if (pid < 0) {
		if (errno == EAGAIN)
			suggest(err, "the caller's cgroup or user has reached its limit of processes");
		else if (errno == ENOMEM)
			suggest(err, "check that the first process of the pid namespace still lives");
		return fail_errno(err, ERROR_SYSTEM, "cannot start a process in the container");
	}
	if (pid == 0)
		return 0;
	if (channel_send(launch->channel, MESSAGE_FORKED, pid, NULL, 0, err) < 0)
		return -1;
	_exit(0);
}

int process_await_go(const struct launch *launch, struct error *err)
{
	scoped_message go = { 0 };
	if (channel_receive(launch->channel, true, &go, err) < 0 || launch_expect(&go, MESSAGE_GO, err) < 0)
		return -1;
	struct cgroup_entry entry = { .unified = -1, .count = go.fd_count };
	memcpy(entry.tasks, go.fds, sizeof(entry.tasks));
	return cgroup_enter(&entry, err);
}

int process_open_session(const struct launch *launch, int root, struct error *err)
{
	/* A process that shares our controlling terminal could type into it. */
	if (setsid() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a session");
	const struct process_plan *plan = launch->process;
	if (!plan->terminal.enabled) {
		/* An unprivileged runtime could not give the pipes away, but in our user namespace we can. */
		bool left_to_us =
			launch->in_user_namespace && !host_can(&launch->container->rt->host, CAP_CHOWN);
		return left_to_us ? terminal_give_pipes(STREAMS_STANDARD.fds, plan->user.uid, err) : 0;
	}
	scoped_fd master = terminal_open(&plan->terminal, root, plan->user.uid, err);
	return master < 0 ? -1 : channel_send(launch->channel, MESSAGE_TERMINAL, 0, &master, 1, err);
}

/* Closed, not just marked: /proc/self/fd/N would still serve as a program's path until execve is over. */
static int forget_host(const struct process_entry *entry, struct error *err)
{
	const int keep[] = { entry->launch->channel, entry->gate };
	if (fd_close_others(launch_first_own_fd(entry->launch), keep, COUNT(keep)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the runtime's descriptors");
	for (char **variable = environ; variable && *variable; variable++)
		explicit_bzero(*variable, strlen(*variable));
	return 0;
}

static int enter_cwd(int root, const char *cwd)
{
	scoped_fd fd = root_open(root, cwd, O_PATH | O_DIRECTORY);
	return fd < 0 ? -1 : fchdir(fd);
}

/* Without no_new_privs, a filter takes CAP_SYS_ADMIN. Keeping that long enough lets the filter come last. */
static uint64_t needed_for_seccomp(const struct process_plan *plan)
{
	return plan->seccomp.enabled && !plan->no_new_privileges
		       ? UINT64_C(1) << CAP_SYS_ADMIN & ~plan->capabilities.effective
		       : 0;
}

static uint64_t needed_for_init(const struct process_plan *plan)
{
	bool keeps_none = !plan->capabilities.bounding && !plan->capabilities.inheritable;
	return plan->supervision.init && keeps_none ? TINY_INIT_SHIELD : 0;
}

static int drop_privilege(const struct process_entry *entry, struct error *err)
{
	const struct process_plan *plan = entry->launch->process;
	if (capabilities_limit(&plan->capabilities, err) < 0 || user_become(&plan->user, err) < 0 ||
	    process_hide(entry->traceable, err) < 0 ||
	    capabilities_set(&plan->capabilities, needed_for_seccomp(plan) | needed_for_init(plan), err) <
		    0 ||
	    capabilities_set_ambient(&plan->capabilities, err) < 0)
		return -1;
	if (plan->no_new_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.noNewPrivileges", "cannot set it");
	/* Only now, as a change of user clears it. A caller that is gone already will not answer READY. */
	if (plan->supervision.die_with_caller && prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot tie the container to its caller");
	return 0;
}

/* Adds to the planned environment what only the child can know: the home folder, and its own pid. */
static struct oci_strings complete_environment(const struct launch *launch, int root)
{
	struct oci_arena *arena = launch->container->rt->arena;
	const struct process_plan *plan = launch->process;
	struct oci_strings environment =
		environment_with_home(arena, &plan->environment, root, plan->user.uid);
	for_each(variable, environment)
		if (launch->options->listen_fds && strcmp(*variable, "LISTEN_PID=") == 0)
			*variable = oci_format(arena, "LISTEN_PID=%d", getpid());
	return environment;
}

/* Returns the program's path, or null. */
static const char *become_user(const struct process_entry *entry, struct oci_strings *environment,
			       struct error *err)
{
	const struct process_plan *plan = entry->launch->process;
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0) {
		error_set(err, ERROR_SYSTEM, errno, NULL, "cannot open the container's root");
		return NULL;
	}

	/* Root may enter a folder that the user may not, and on NFS or FUSE it is the other way round. */
	bool in_cwd = enter_cwd(root, plan->cwd) == 0;
	if (drop_privilege(entry, err) < 0 || terminal_replace_null(root, err) < 0)
		return NULL;
	if (!in_cwd && enter_cwd(root, plan->cwd) < 0) {
		error_set(err, ERROR_PATH_UNUSABLE, errno, "process.cwd", "cannot enter %s", plan->cwd);
		return NULL;
	}
	*environment = complete_environment(entry->launch, root);
	return program_find(entry->launch->container->rt->arena, plan->args.items[0],
			    environment_get(environment, "PATH"), err);
}

static void end_by_signal(int number)
{
	_exit(EXIT_BY_SIGNAL + number);
}

static int reset_signals(bool waits, struct error *err)
{
	/*
	 * The first process of a pid namespace gets only the signals that it handles. execve removes
	 * these again.
	 */
	static const int ending[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	int result = task_reset_signals();
	for (size_t i = 0; waits && result == 0 && i < COUNT(ending); i++)
		result = sigaction(ending[i], &(struct sigaction){ .sa_handler = end_by_signal }, NULL);
	return result < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot reset the signals") : 0;
}

static int hand_over_listener(const struct launch *launch, int listener, struct error *err)
{
	if (launch->process->seccomp.notifies_sendmsg)
		return channel_ask(launch->channel, MESSAGE_LISTENER, listener, -1, NULL, err);
	return channel_send(launch->channel, MESSAGE_LISTENER, 0, &listener, 1, err);
}

static int load_filter(const struct launch *launch, struct error *err)
{
	const struct process_plan *plan = launch->process;
	scoped_fd listener = -1;
	if (seccomp_install(&plan->seccomp, &launch->filter, &listener, err) < 0)
		return -1;
	/* At once: any other call might wait for the very agent that has not got the descriptor yet. */
	if (listener >= 0 && hand_over_listener(launch, listener, err) < 0)
		return -1;
	if (!needed_for_seccomp(plan) ||
	    capabilities_set(&plan->capabilities, needed_for_init(plan), err) == 0)
		return 0;
	suggest(err, "allow capget and capset in linux.seccomp, or set process.noNewPrivileges");
	return -1;
}

static int report_ready(const struct launch *launch, struct error *err)
{
	if (channel_ask(launch->channel, MESSAGE_READY, 0, -1, NULL, err) == 0)
		return 0;
	if (launch->process->seccomp.enabled)
		suggest(err, SECCOMP_REMEDY);
	return -1;
}

static int await_start(const struct process_entry *entry, const struct oci_strings *environment,
		       struct error *err)
{
	const struct launch *launch = entry->launch;
	if (!launch->process->supervision.init)
		close(launch->channel);
	if (gate_wait(entry->gate, err) < 0)
		return -1;
	if (!hooks_has(entry->hooks, HOOK_START_CONTAINER))
		return 0;
	struct hook_call call = {
		.arena = launch->container->rt->arena,
		.state = container_describe(launch->container, STATUS_CREATED),
		.dir = -1,
		.environment = environment->items,
	};
	call.state.pid = getpid();
	return hooks_run(entry->hooks, HOOK_START_CONTAINER, &call, err);
}

void process_enter(const struct process_entry *entry)
{
	const struct launch *launch = entry->launch;
	const struct process_plan *plan = launch->process;
	struct error err = { 0 };
	const char *program = NULL;
	struct oci_strings environment = { 0 };

	umask(plan->user.umask);
	if (forget_host(entry, &err) < 0 || !(program = become_user(entry, &environment, &err)) ||
	    landlock_apply(&plan->landlock, &err) < 0 || reset_signals(entry->gate >= 0, &err) < 0 ||
	    /* After the change of user, or a low RLIMIT_NPROC would fail execve for what other containers
	       run. */
	    rlimits_set(&plan->rlimits, &err) < 0 || load_filter(launch, &err) < 0 ||
	    report_ready(launch, &err) < 0)
		process_fail(launch, &err);

	if (entry->gate < 0 || (await_start(entry, &environment, &err) == 0 &&
				(!plan->supervision.init ||
				 (process_hide(false, &err) == 0 &&
				  tiny_init_fork(launch->channel, plan->terminal.enabled, &err) == 0)))) {
		execve(program, (char *const *)plan->args.items, (char *const *)environment.items);
		program_fail(launch->container->rt->arena, program, plan->cwd, &err);
	}
	if (entry->gate < 0)
		channel_send_error(launch->channel, &err);
	else
		gate_report(entry->gate, &err);
	_exit(err.number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}
