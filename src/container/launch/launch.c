#include "container/launch/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "cgroup/stats/usage.h"
#include "config/process/terminal.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/interrupt.h"
#include "sys/task.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"
#include "sys/unix_socket.h"

#define PIDFD_RECEIVER "run.oci.pidfd_receiver"

enum { EXIT_WAIT_MS = 2000 };

void child_close(struct child *child)
{
	fd_drop(&child->pidfd);
	fd_drop(&child->terminal);
	fd_drop(&child->notify);
	fd_drop(&child->init_channel);
	fd_drop(&child->listener);
	pipes_close(&child->pipes);
}

void launch_add_listen_variables(struct oci_arena *arena, const struct launch_options *options,
				 struct oci_process *process)
{
	if (!options->listen_fds)
		return;
	struct oci_strings variables = { 0 };
	list_add(arena, &variables, oci_format(arena, "LISTEN_FDS=%u", options->listen_fds));
	/* The child fills in the value, as it alone knows its pid. */
	list_add(arena, &variables, "LISTEN_PID=");
	if (options->listen_names)
		list_add(arena, &variables, oci_format(arena, "LISTEN_FDNAMES=%s", options->listen_names));
	process->env = strings_join(arena, process->env, variables);
}

int launch_close_own_fds(const struct launch *launch, const int *keep, size_t count)
{
	const struct launch_options *options = launch->options;
	struct oci_arena *arena = launch->container->rt->arena;
	struct fd_list kept = { 0 };
	for (size_t i = 0; i < count; i++)
		list_add(arena, &kept, keep[i]);
	for_each(fd, options->passed_fds)
		list_add(arena, &kept, *fd);
	if (options->resident)
		list_add(arena, &kept, options->resident->socket);
	if (options->desk)
		list_add(arena, &kept, *options->desk);
	return fd_close_others(3 + (int)(options->listen_fds + options->preserve_fds), kept.items,
			       kept.count);
}

/* The pid file is renamed into place, which would destroy a /dev/null or a /dev/stdout of the host. */
static bool is_irreplaceable(struct oci_arena *arena, const char *path)
{
	struct stat st;
	if (lstat(path, &st) < 0)
		return false;
	return S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode) || S_ISDIR(st.st_mode) ||
	       (S_ISLNK(st.st_mode) && path_below(path_tidy(arena, path), "/dev"));
}

static bool has_console_socket(const struct launch_options *options)
{
	return options->console_socket && *options->console_socket;
}

int launch_check(const struct launch *launch, struct error *err)
{
	const struct launch_options *options = launch->options;
	bool has_terminal = launch->process->terminal.enabled;
	if (has_terminal && options->detach && !has_console_socket(options)) {
		suggest(err, "pass --console-socket, or set process.terminal to false");
		return fail_at(err, ERROR_CONFLICT, "process.terminal",
			       "a detached process has nobody to hand its terminal to");
	}
	if (!has_terminal && has_console_socket(options))
		log_warning_at(launch->container->rt->log, "--console-socket",
			       "not used, as process.terminal is not set");
	if (options->pid_file && is_irreplaceable(launch->container->rt->arena, options->pid_file))
		return fail_at(err, ERROR_UNSAFE, "--pid-file", "%s exists, and is not a regular file",
			       options->pid_file);
	const char *annotation = launch->process->supervision.needs_caller;
	if (annotation && options->detach) {
		suggest(err, "use `cleat run` without --detach, or remove the annotation");
		return fail_at(err, ERROR_CONFLICT, FIELD("annotations[\"%s\"]", annotation),
			       "nobody would stay to honour it");
	}
	if (launch->process->supervision.output_limit.set && has_terminal && has_console_socket(options))
		return fail_at(err, ERROR_CONFLICT, "--console-socket",
			       "the output limit cannot be enforced on a terminal that is handed on");
	return 0;
}

void launch_watch_calls(struct launch *launch)
{
	struct oci_arena *arena = launch->container->rt->arena;
	if (!launch->options->watch)
		return;
	struct process_plan *process = oci_new(arena, struct process_plan, 1);
	*process = *launch->process;
	process->seccomp.init_listens = false;
	/* Otherwise a signal could interrupt a call for as long as it is being looked at. */
	if (seccomp_has_flag(SECCOMP_WAIT_KILLABLE))
		process->seccomp.flags |= SECCOMP_WAIT_KILLABLE;
	launch->process = process;
	launch->child.filter = launch->filter;
	launch->filter = seccomp_watch_filter(arena, &launch->child.filter, launch->options->watch);
}

/* theirs gets the child's ends of any pipes that stand in for the caller's streams. */
static int prepare_supervision(struct launch *launch, struct pipes *theirs, struct error *err)
{
	struct child *child = &launch->child;
	child->proc = launch->container->rt->proc;
	child->supervision = launch->process->supervision;
	/* A limit that a process from exec reaches must not end the rest of the container. */
	if (launch->status == STATUS_CREATING)
		child->cgroup = launch->container->record.cgroup;
	if (child->supervision.cpu_time && !cgroup_counts_cpu(&child->cgroup)) {
		suggest(err, "give the container a cgroup: see docs/cgroups.md");
		return fail_at(err, ERROR_NO_CGROUP, "annotations[\"" ANNOTATION_CPU_TIME "\"]",
			       "cannot be enforced without a cgroup");
	}
	if (launch->process->terminal.enabled || launch->options->detach)
		return 0;
	return pipes_make(launch->process, launch->in_user_namespace, launch->container->rt->proc,
			  &launch->options->streams, &child->pipes, theirs, err);
}

static int fail_clone(int namespaces, struct error *err)
{
	if (errno == ENOSPC || (namespaces & CLONE_NEWUSER && (errno == EPERM || errno == EINVAL)))
		return namespaces_fail_create(namespaces, err);
	if (errno == EAGAIN)
		suggest(err, "the cgroup or the user has reached its limit of processes");
	else if (errno == ENOSYS)
		suggest(err, "allow clone3 in the seccomp filter that cleat runs under");
	return fail_errno(err, ERROR_SYSTEM, "cannot start the container's process");
}

pid_t launch_clone(struct launch *launch, int namespaces, int cgroup, struct error *err)
{
	struct runtime *rt = launch->container->rt;
	scoped_pipes theirs = PIPES_NONE;
	if (prepare_supervision(launch, &theirs, err) < 0)
		return -1;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a socket pair");

	pid_t pid = task_clone((unsigned)namespaces, cgroup, &launch->child.pidfd);
	bool in_child = pid == 0;
	launch->channel = ends[in_child ? 1 : 0];
	fd_drop(&ends[in_child ? 0 : 1]);
	rt->rescue->launch = launch;
	rt->rescue->in_child = in_child;
	if (pid < 0) {
		launch->child.pidfd = -1;
		return fail_clone(namespaces, err);
	}
	launch->child.pid = pid;
	if (!in_child)
		return pid;

	/* Only the last close of this descriptor is slow, and that one is left to launch_go. */
	fd_drop(&rt->deferred_close);
	if (streams_install(pipes_substitute(&theirs, launch->options->streams)) < 0) {
		error_set(err, ERROR_SYSTEM, errno, NULL, "cannot give the container's process its streams");
		channel_send_error(launch->channel, err);
		_exit(1);
	}
	return 0;
}

static int move_into_cgroups(const struct launch *launch, const struct cgroup_entry *cgroups,
			     struct error *err)
{
	const char *pid = oci_format(launch->container->rt->arena, "%d", launch->child.pid);
	int result = cgroups->unified < 0 ? 0 : file_set(cgroups->unified, "cgroup.procs", pid);
	for (size_t i = 0; result == 0 && i < cgroups->count; i++)
		result = file_set_fd(cgroups->tasks[i], pid);
	return result < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot enter the container's cgroups") : 0;
}

int launch_spawn(struct launch *launch, const struct cgroup_entry *cgroups, launch_attempt *attempt,
		 void *context, struct error *err)
{
	if (attempt(context, cgroups->unified, err) == 0)
		return 0;
	bool has_cgroups = cgroups->unified >= 0 || cgroups->count;
	if (err->number != EAGAIN || !has_cgroups)
		return -1;

	/* The notify socket was made before the first attempt, and has to survive for the second. */
	int notify = fd_take(&launch->child.notify);
	launch_abort(launch);
	launch->child.notify = notify;
	*err = (struct error){ 0 };

	launch->starts_outside = true;
	if (attempt(context, -1, err) < 0)
		return -1;
	return move_into_cgroups(launch, cgroups, err);
}

/* The child has gone without sending an error. This finds out what it can about why. */
static int fail_died(const struct launch *launch, struct error *err)
{
	siginfo_t info = { 0 };
	if (fd_wait(launch->child.pidfd, POLLIN, EXIT_WAIT_MS) <= 0 ||
	    waitid(P_PID, (id_t)launch->child.pid, &info, WEXITED | WNOWAIT | WNOHANG) < 0)
		return fail(err, ERROR_PROCESS_DIED,
			    "the container's process stopped answering during set-up");

	int status = info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status;
	if (status == SIGKILL && cgroup_oom_kills(&launch->container->record.cgroup)) {
		suggest(err, "raise the limit");
		return fail_at(err, ERROR_INVALID_VALUE, "linux.resources.memory.limit",
			       "the container's process was OOM-killed during set-up");
	}
	if (launch->process->seccomp.enabled && (status == SIGSYS || info.si_code == CLD_EXITED))
		suggest(err, SECCOMP_REMEDY);
	return fail(err, ERROR_PROCESS_DIED, "the container's process %s during set-up",
		    task_describe(status).text);
}

static int send_to(const char *field, const char *path, struct oci_text text, int fd, struct error *err)
{
	if (socket_deliver(path, text.bytes, text.length, fd) < 0)
		return fail_wait_at(err, field, "cannot reach %s", path);
	return 0;
}

int launch_take_terminal(struct launch *launch, int *master, struct error *err)
{
	static const char name[] = "/dev/pts/ptmx";
	if (has_console_socket(launch->options))
		return send_to("--console-socket", launch->options->console_socket,
			       (struct oci_text){ name, strlen(name) }, *master, err);
	launch->child.terminal = fd_take(master);
	return streams_fit_terminal(&launch->options->streams, launch->child.terminal, err);
}

static int pass_listener(const struct launch *launch, int listener, struct error *err)
{
	const struct seccomp_plan *seccomp = &launch->process->seccomp;
	const char *names[] = { "seccompFd" };
	struct oci_process_state state = {
		.oci_version = OCI_VERSION_MAX,
		.fds = { names, COUNT(names) },
		.pid = launch->child.pid,
		.metadata = seccomp->listener_metadata,
		.state = container_describe(launch->container, launch->status),
	};
	struct oci_text text =
		oci_write(launch->container->rt->arena, &oci_process_state_schema, &state, OCI_COMPACT);
	return send_to("linux.seccomp.listenerPath", seccomp->listener_path, text, listener, err);
}

/* If the filter would stop sendmsg, the child cannot send its listener, and waits while we fetch it. */
static int take_listener(struct launch *launch, struct message *message, struct error *err)
{
	if (launch->options->watch && message->fd_count == 1) {
		launch->child.listener = fd_take(&message->fds[0]);
		return 0;
	}
	if (!launch->process->seccomp.notifies_sendmsg)
		return pass_listener(launch, message_fd(message), err);
	scoped_fd listener = (int)syscall(SYS_pidfd_getfd, launch->child.pidfd, message->value, 0);
	if (listener < 0) {
		suggest(err, "take SCMP_ACT_NOTIFY off sendmsg");
		return fail_errno_at(err, ERROR_SYSTEM, "linux.seccomp",
				     "cannot fetch the listener from the container's process");
	}
	if (pass_listener(launch, listener, err) < 0)
		return -1;
	return channel_send(launch->channel, MESSAGE_DONE, 0, NULL, 0, err);
}

int launch_receive(struct launch *launch, struct message *message, struct error *err)
{
	for (;;) {
		message_close(message);
		if (interrupt_wait(launch->channel, POLLIN) < 0)
			return fail_wait(err, "cannot wait for the container's process");
		if (channel_receive(launch->channel, true, message, err) < 0)
			return -1;
		if (message->type == MESSAGE_CLOSED)
			return fail_died(launch, err);

		if (message->type == MESSAGE_TERMINAL && message->fd_count == 1) {
			if (launch_take_terminal(launch, &message->fds[0], err) < 0)
				return -1;
		} else if (message->type == MESSAGE_LISTENER && launch->process->seccomp.notifies) {
			if (take_listener(launch, message, err) < 0)
				return -1;
		} else {
			return 0;
		}
	}
}

int launch_await(struct launch *launch, enum message_type type, struct message *message, struct error *err)
{
	if (launch_receive(launch, message, err) < 0)
		return -1;
	return message_expect(message, type, err);
}

int launch_follow_fork(struct launch *launch, struct error *err)
{
	/* If the first child is killed, the second keeps the channel open. Only the pidfd shows it. */
	struct pollfd events[] = { { launch->channel, POLLIN }, { launch->child.pidfd, POLLIN } };
	if (interrupt_poll(events, COUNT(events), -1, NULL) < 0)
		return fail_wait(err, "cannot wait for the container's process");
	if (!events[0].revents && fd_wait(launch->channel, POLLIN, 0) <= 0)
		return fail_died(launch, err);

	scoped_message forked = { 0 };
	if (launch_await(launch, MESSAGE_FORKED, &forked, err) < 0)
		return -1;
	/* Both are our children, so neither pid can be reused before we reap it. */
	task_reap(launch->child.pid);
	fd_drop(&launch->child.pidfd);
	launch->child.pid = forked.value;
	launch->child.pidfd = pidfd_open(launch->child.pid, 0);
	if (launch->child.pidfd < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch the container's process");
	return 0;
}

static int send_to_child(struct launch *launch, enum message_type type, const int *fds, size_t count,
			 struct error *err)
{
	if (channel_send(launch->channel, type, 0, fds, count, err) == 0)
		return 0;
	/* If the child has gone, its own error or its manner of death says more than our broken pipe. */
	scoped_message last = { 0 };
	if (err->number == EPIPE || err->number == ECONNRESET)
		launch_receive(launch, &last, err);
	return -1;
}

int launch_answer(struct launch *launch, int fd, struct error *err)
{
	return send_to_child(launch, MESSAGE_DONE, &fd, fd >= 0 ? 1 : 0, err);
}

int launch_go(struct launch *launch, const struct cgroup_entry *cgroups, struct error *err)
{
	int result = send_to_child(launch, MESSAGE_GO, cgroups->tasks, cgroups->count, err);
	/* This close is slow, and costs nothing now that we have to wait for the child anyway. */
	fd_drop(&launch->container->rt->deferred_close);
	return result;
}

int launch_find_owner(const struct launch *launch, uid_t *owner, struct error *err)
{
	const struct runtime *rt = launch->container->rt;
	*owner = launch->process->user.uid;
	if (!launch->in_user_namespace)
		return 0;
	return idmap_find_uid(rt->arena, rt->proc, launch->child.pid, *owner, owner, err);
}

int launch_give_pipes(const struct launch *launch, uid_t owner, struct error *err)
{
	/* The pipes that stand in for the caller's are open to any user already. */
	if (launch->process->terminal.enabled || launch->process->supervision.relay_streams)
		return 0;
	return terminal_give_pipes(launch->options->streams.fds, owner, err);
}

/* The file appears whole or not at all. It has no newline, because containerd would not accept one. */
static int write_pid_file(struct oci_arena *arena, const char *path, pid_t pid, struct error *err)
{
	const char *name = basename(path);
	const char *next = oci_format(arena, "%.*s.%s.next", (int)(name - path), path, name);
	const char *text = oci_format(arena, "%d", pid);
	scoped_fd fd = open(next, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd >= 0 && fd_write_all(fd, text, strlen(text)) == 0 && rename(next, path) == 0)
		return 0;
	error_set(err, ERROR_SYSTEM, errno, "--pid-file", "cannot write %s", path);
	if (fd >= 0)
		unlink(next);
	return -1;
}

static int send_pidfd(const struct launch *launch, const char *field, const char *path, struct error *err)
{
	/* Receivers expect these two words, for a container's init and for a process from exec. */
	const char *kind = launch->status == STATUS_CREATING ? "standard" : "setns";
	if (!path || !*path)
		return 0;
	return send_to(field, path, (struct oci_text){ kind, strlen(kind) }, launch->child.pidfd, err);
}

int launch_publish(const struct launch *launch, struct error *err)
{
	const struct launch_options *options = launch->options;
	bool is_init = launch->status == STATUS_CREATING;
	const char *receiver =
		is_init ? oci_map_get(&launch->container->record.annotations, PIDFD_RECEIVER) : NULL;
	if (send_pidfd(launch, "--pidfd-socket", options->pidfd_socket, err) < 0)
		return -1;
	if (send_pidfd(launch, "annotations[\"" PIDFD_RECEIVER "\"]", receiver, err) < 0)
		return -1;
	if (options->pid_file && *options->pid_file)
		return write_pid_file(launch->container->rt->arena, options->pid_file, launch->child.pid,
				      err);
	return 0;
}

void launch_unpublish(const struct launch *launch)
{
	if (launch->options->pid_file)
		unlink(launch->options->pid_file);
}

void launch_finish(struct launch *launch, struct child *child)
{
	/* A tiny init keeps its end of the channel, to report how the program has ended. */
	if (launch->process->supervision.tiny_init)
		launch->child.init_channel = fd_take(&launch->channel);
	fd_drop(&launch->channel);
	*child = launch->child;
	child->streams = launch->options->streams;
	launch->child = CHILD_NONE;
	launch->container->rt->rescue->launch = NULL;
}

void launch_abort(struct launch *launch)
{
	/*
	 * The child may have forked again without our hearing of it. That process exits when it finds the
	 * channel shut, and the channel then hangs up. The waits are bounded, as a frozen process cannot die.
	 */
	if (launch->child.pid > 0) {
		kill(launch->child.pid, SIGKILL);
		shutdown(launch->channel, SHUT_WR);
		fd_wait(launch->channel, POLLRDHUP, EXIT_WAIT_MS);
		if (launch->child.pidfd < 0 || fd_wait(launch->child.pidfd, POLLIN, EXIT_WAIT_MS) != 0)
			task_reap(launch->child.pid);
	}
	fd_drop(&launch->channel);
	child_close(&launch->child);
	launch->child.pid = 0;
	launch->container->rt->rescue->launch = NULL;
}
