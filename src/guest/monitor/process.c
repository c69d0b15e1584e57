#include "guest/monitor/process.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "commit.h"
#include "guest/monitor/monitor.h"
#include "protocol/desk.h"
#include "sys/interrupt.h"
#include "sys/task.h"
#include "sys/unix_socket.h"

struct process {
	struct monitor monitor;
	int signals;
	struct loop_source source;
};

static int await_signal(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct process *process = context;
	*wait = (struct loop_wait){ process->signals, POLLIN, LOOP_NEVER };
	return 0;
}

/* The tiny init passes on what `cleat kill` sends. The sandbox then ends as one without a guest would. */
static int take_signal(void *context, short revents, struct error *err)
{
	(void)revents;
	struct process *process = context;
	struct signalfd_siginfo info;
	if (read(process->signals, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (interrupt_asks_to_end((int)info.ssi_signo) && task_reset_signals() == 0)
		raise((int)info.ssi_signo);
	return waitpid(-1, NULL, WNOHANG) > 0 ? monitor_mourn(&process->monitor, err) : 0;
}

/* The guest's programs must not inherit the keeper's socket, through which notes could be forged. */
static int prepare(struct process *process, struct error *err)
{
	struct monitor *monitor = &process->monitor;
	const struct guest_spec *spec = monitor->spec;
	if (strcmp(spec->commit, CLEAT_COMMIT) != 0) {
		suggest(err, "install both from one build");
		return fail(err, ERROR_NO_ISOLATION,
			    "cleat is of commit %s, but cleat-guest of " CLEAT_COMMIT, spec->commit);
	}
	fcntl((int)spec->orders, F_SETFD, FD_CLOEXEC);
	for_each(fd, spec->passed_fds)
		fcntl((int)*fd, F_SETFD, FD_CLOEXEC);
	for (int i = 0; i < RLIM_NLIMITS; i++)
		getrlimit((__rlimit_resource_t)i, &monitor->limits.values[i]);
	sigset_t all;
	sigfillset(&all);
	process->signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (process->signals < 0 || fd_raise_limit(&(struct rlimit){ 0 }) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare the guest's monitor");
	return 0;
}

/* The guest's programs have our ids, and one that is taken over must not be able to trace us. */
static void serve(struct process *process, const struct wall_guest *guest, struct error *err)
{
	if (monitor_open(&process->monitor, guest, err) < 0)
		return;
	if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0) {
		error_set(err, ERROR_SYSTEM, errno, NULL, "cannot shield the guest's monitor");
		return;
	}
	process->source = (struct loop_source){ await_signal, take_signal, process };
	loop_add(&process->monitor.loop, &process->source);
	while (monitor_run(&process->monitor, err) == 0)
		continue;
}

int monitor_main(const struct guest_spec *spec, const struct wall_outside *wall)
{
	scoped_arena arena = { 0 };
	struct process *process = oci_new(&arena, struct process, 1);
	struct monitor *monitor = &process->monitor;
	struct wall_guest guest = { .log = -1 };
	struct error err = { 0 };
	monitor->spec = spec;
	monitor->wall = wall;
	monitor->desk = GUEST_VIEW DESK_SOCKET;
	if (prepare(process, &err) < 0 || wall->start(&arena, spec, &guest, &err) < 0) {
		socket_send((int)spec->orders, &err, sizeof(err), NULL, 0);
		return 1;
	}
	serve(process, &guest, &err);
	monitor_close(monitor, monitor->is_dismissed ? NULL : &err);
	return !monitor->is_dismissed;
}
