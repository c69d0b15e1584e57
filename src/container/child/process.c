#include "container/child/process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "config/hooks.h"
#include "config/process/environment.h"
#include "config/process/program.h"
#include "container/child/tiny_init.h"
#include "container/state/gate.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/root.h"
#include "sys/task.h"

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

void process_fail(const struct launch *launch, const struct error *err)
{
	channel_send_error(launch->channel, err);
	_exit(1);
}

int process_set_traceable(bool traceable, struct error *err)
{
	if (prctl(PR_SET_DUMPABLE, (long)traceable, 0L, 0L, 0L) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot hide the process from the container");
	return 0;
}

int process_fork_again(const struct launch *launch, struct error *err)
{
	/* The new process is our sibling, so that it is the runtime's child, and later its subreaper's. */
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
	if (channel_receive(launch->channel, true, &go, err) < 0)
		return -1;
	if (message_expect(&go, MESSAGE_GO, err) < 0)
		return -1;
	struct cgroup_entry entry = { .unified = -1, .count = go.fd_count };
	memcpy(entry.tasks, go.fds, sizeof(entry.tasks));
	return cgroup_enter(&entry, err);
}

/* Without a cgroup to kill through, only a tiny init can end the program on time. */
static struct program_place choose_place(const struct launch *launch)
{
	const struct supervision_plan *supervision = &launch->process->supervision;
	bool has_cgroup = launch->container->record.cgroup.dirs.count > 0;
	return (struct program_place){
		.has_terminal = launch->process->terminal.enabled,
		.own_session = supervision->tiny_init && supervision->timeout && !has_cgroup,
	};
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
	if (master < 0)
		return -1;
	/* A terminal controls only one session, and that has to be the program's. */
	if (!choose_place(launch).own_session && terminal_take_control() < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot set up the terminal");
	return channel_send(launch->channel, MESSAGE_TERMINAL, 0, &master, 1, err);
}

/*
 * Drops the runtime's descriptors, and wipes its environment, which /proc/PID/environ would show. The
 * descriptors are closed, not just marked: /proc/self/fd/N would still serve as a program's path until execve
 * is over.
 */
static int forget_host(const struct process_entry *entry, struct error *err)
{
	const int keep[] = { entry->launch->channel, entry->gate };
	if (launch_close_own_fds(entry->launch, keep, COUNT(keep)) < 0)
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

/*
 * Without no_new_privs, loading a filter takes CAP_SYS_ADMIN. The process keeps that until then, so that the
 * filter can come last and need not allow the calls of the set-up.
 */
static uint64_t needed_for_seccomp(const struct process_plan *plan)
{
	if (!plan->seccomp.enabled || plan->no_new_privileges)
		return 0;
	return (UINT64_C(1) << CAP_SYS_ADMIN) & ~plan->capabilities.effective;
}

/* A tiny init keeps TINY_INIT_SHIELD only where the program is sure to lose it at execve. */
static uint64_t needed_for_init(const struct process_plan *plan)
{
	bool keeps_none = !plan->capabilities.bounding && !plan->capabilities.inheritable;
	return plan->supervision.tiny_init && keeps_none ? TINY_INIT_SHIELD : 0;
}

/*
 * A tiny init never executes anything, so it stays a copy of the runtime, which the program must not trace.
 * But an ordinary user's exec can join only a process that the user may trace, so init stays traceable if it
 * has other guards. The shield keeps the program from tracing it. Its files in /proc must be read-only too,
 * as they then belong to the program's user, who could lower its priority or raise its OOM score with them.
 */
static bool is_init_guarded(const struct process_plan *plan)
{
	return needed_for_init(plan) && plan->supervision.init_is_read_only;
}

static int drop_privilege(const struct process_entry *entry, struct error *err)
{
	const struct process_plan *plan = entry->launch->process;
	uint64_t kept_for_now = needed_for_seccomp(plan) | needed_for_init(plan);
	/* Narrowing the bounding set takes CAP_SETPCAP, which is lost with the change of user. */
	if (capabilities_limit(&plan->capabilities, err) < 0)
		return -1;
	if (user_become(&plan->user, err) < 0)
		return -1;
	if (process_set_traceable(entry->traceable, err) < 0)
		return -1;
	if (capabilities_set(&plan->capabilities, kept_for_now, err) < 0)
		return -1;
	/* A capability can become ambient only once it is both permitted and inheritable. */
	if (capabilities_set_ambient(&plan->capabilities, err) < 0)
		return -1;
	if (plan->no_new_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.noNewPrivileges", "cannot set it");
	/*
	 * A change of user would clear the parent-death signal, so it is set only now. If the caller has died
	 * before this, nobody will answer MESSAGE_READY, and we exit then.
	 */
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

/* What execve will be given, beside the planned arguments. */
struct executable {
	const char *path;
	struct oci_strings environment;
};

/* The program is looked up last, so that it is found as its own user would find it. */
static int become_user_and_find_program(const struct process_entry *entry, struct executable *program,
					struct error *err)
{
	const struct launch *launch = entry->launch;
	const struct process_plan *plan = launch->process;
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the container's root");

	/*
	 * The working folder is tried before the change of user and, failing that, after it. Root may enter a
	 * folder that the user may not, and on NFS or FUSE it is the other way round.
	 */
	bool in_cwd = enter_cwd(root, plan->cwd) == 0;
	if (drop_privilege(entry, err) < 0)
		return -1;
	if (terminal_replace_null(root, err) < 0)
		return -1;
	if (!in_cwd && enter_cwd(root, plan->cwd) < 0)
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "process.cwd", "cannot enter %s", plan->cwd);

	if (launch->options->resident)
		return 0;
	program->environment = complete_environment(launch, root);
	program->path = program_find(launch->container->rt->arena, plan->args.items[0],
				     environment_get(&program->environment, "PATH"), err);
	return program->path ? 0 : -1;
}

static void end_by_signal(int number)
{
	_exit(EXIT_BY_SIGNAL + number);
}

/*
 * The first process of a pid namespace gets only the signals that it handles. So that a created container can
 * be asked to end, a process that will wait at the gate handles those signals. execve removes the handlers.
 */
static int reset_signals(bool waits_at_gate, struct error *err)
{
	int result = task_reset_signals();
	for (int number = 1; waits_at_gate && result == 0 && number < NSIG; number++)
		if (interrupt_asks_to_end(number))
			result = sigaction(number, &(struct sigaction){ .sa_handler = end_by_signal }, NULL);
	return result < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot reset the signals") : 0;
}

static int hand_over_listener(const struct launch *launch, int listener, struct error *err)
{
	if (launch->process->seccomp.notifies_sendmsg)
		return channel_ask(launch->channel, MESSAGE_LISTENER, listener, -1, NULL, err);
	return channel_send(launch->channel, MESSAGE_LISTENER, 0, &listener, 1, err);
}

/* *for_init gets the listener if the tiny init is to answer it. It is closed at execve. */
static int load_filter(const struct launch *launch, int *for_init, struct error *err)
{
	const struct process_plan *plan = launch->process;
	scoped_fd listener = -1;
	if (seccomp_install(&plan->seccomp, &launch->filter, &listener, err) < 0)
		return -1;
	if (plan->seccomp.init_listens)
		*for_init = fd_take(&listener);
	/* This comes at once, as any other call might wait for the agent, which has no listener yet. */
	if (listener >= 0 && hand_over_listener(launch, listener, err) < 0)
		return -1;
	/* If CAP_SYS_ADMIN was kept only to load the filter, it goes now. */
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

/* Afterwards the process has no more privilege than its program is to have. */
static int confine(const struct process_entry *entry, struct executable *program, int *listener,
		   struct error *err)
{
	const struct process_plan *plan = entry->launch->process;
	umask(plan->user.umask);
	if (forget_host(entry, err) < 0)
		return -1;
	if (become_user_and_find_program(entry, program, err) < 0)
		return -1;
	/* Landlock needs no_new_privs, which has just been set. */
	if (landlock_apply(&plan->landlock, entry->launch->options->passed_fds, err) < 0)
		return -1;
	if (reset_signals(entry->gate >= 0, err) < 0)
		return -1;
	/*
	 * The limits follow the change of user. At that change the kernel holds RLIMIT_NPROC against all of
	 * the user's processes, those of other containers too, and if there are too many it fails the execve.
	 * A resident needs more descriptors than a program may have, so it sets them for each program.
	 */
	if (!entry->launch->options->resident && rlimits_set(&plan->rlimits, err) < 0)
		return -1;
	return load_filter(entry->launch, listener, err);
}

static int run_start_hooks(const struct process_entry *entry, const struct oci_strings *environment,
			   struct error *err)
{
	const struct launch *launch = entry->launch;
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

/*
 * Waits for start, and runs the startContainer hooks. If the plan has a tiny init, this returns in a new
 * process, and the old one stays behind as that init. With a resident, it returns only on failure.
 */
static int pass_gate(const struct process_entry *entry, const struct oci_strings *environment, int listener,
		     struct error *err)
{
	const struct launch *launch = entry->launch;
	const struct process_plan *plan = launch->process;
	/* Only a tiny init has more to say to the runtime. */
	if (!plan->supervision.tiny_init)
		close(launch->channel);
	if (gate_wait(entry->gate, err) < 0)
		return -1;
	if (run_start_hooks(entry, environment, err) < 0)
		return -1;
	if (!plan->supervision.tiny_init)
		return 0;
	if (!is_init_guarded(plan) && process_set_traceable(false, err) < 0)
		return -1;
	const struct resident *resident = launch->options->resident;
	if (resident)
		return resident->run(&(struct resident_start){ resident->socket, launch->channel, listener,
							       &plan->rlimits },
				     err);
	return tiny_init_fork(launch->channel, listener, choose_place(launch), err);
}

void process_confine_and_exec(const struct process_entry *entry)
{
	const struct launch *launch = entry->launch;
	const struct process_plan *plan = launch->process;
	bool has_gate = entry->gate >= 0;
	struct executable program = { .path = "" }; /* a resident has none */
	int listener = -1;
	struct error err = { 0 };

	if (confine(entry, &program, &listener, &err) < 0)
		process_fail(launch, &err);
	if (report_ready(launch, &err) < 0)
		process_fail(launch, &err);

	if (!has_gate || pass_gate(entry, &program.environment, listener, &err) == 0) {
		execve(program.path, (char *const *)plan->args.items,
		       (char *const *)program.environment.items);
		program_fail(launch->container->rt->arena, program.path, plan->cwd, &err);
	}

	/* With a gate, the runtime may be long gone, and it is start that waits to hear what went wrong. */
	if (has_gate)
		gate_report(entry->gate, &err);
	else
		channel_send_error(launch->channel, &err);
	_exit(err.number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}
