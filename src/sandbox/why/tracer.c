#include "sandbox/why/tracer.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "libocispec/list.h"
#include "sandbox/options.h"
#include "sys/fd.h"
#include "sys/procfs.h"

struct stop {
	pid_t pid;
	int event, signal;
};
struct stops OCI_LIST(struct stop);

static long trace(int request, pid_t pid, size_t size, uintptr_t data)
{
	return syscall(SYS_ptrace, request, pid, size, data);
}

bool tracer_suits(unsigned permits)
{
	return !(permits & PERMIT_DEBUGGING);
}

int tracer_attach(pid_t init)
{
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	scoped_fd stops = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
	unsigned options =
		PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
	return stops < 0 || trace(PTRACE_SEIZE, init, 0, options) < 0 ? -1 : fd_take(&stops);
}

static bool read_call(pid_t pid, struct seccomp_notif *call)
{
	struct __ptrace_syscall_info info = { 0 };
	if (trace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), (uintptr_t)&info) < 0 ||
	    info.op != PTRACE_SYSCALL_INFO_SECCOMP)
		return false;
	*call = (struct seccomp_notif){ .pid = (uint32_t)pid, .data = { (int)info.seccomp.nr, info.arch } };
	memcpy(call->data.args, info.seccomp.args, sizeof(call->data.args));
	return true;
}

/* The line before NSpid is NStgid, which ends with the process's id in its own namespace. */
static bool is_an_init(pid_t pid)
{
	scoped_arena arena = { 0 };
	struct oci_text status;
	if (procfs_read(&arena, AT_FDCWD, oci_format(&arena, "%d/status", pid), &status) < 0)
		return false;
	return strstr(status.bytes, "\t1\nNSpid:");
}

/*
 * The kernel shields an init from its own namespace's SIGSTOP only while it has no tracer. A sender from
 * outside has no pid there. That can be forged, so it is not believed for the sandbox's own init.
 */
static bool is_shielded(struct stop stop, pid_t init)
{
	siginfo_t info = { 0 };
	if (stop.signal != SIGSTOP)
		return false;
	return stop.pid == init || (trace(PTRACE_GETSIGINFO, stop.pid, 0, (uintptr_t)&info) == 0 &&
				    info.si_pid && is_an_init(stop.pid));
}

static void resume(struct stop stop, pid_t init)
{
	bool is_delivered = !stop.event && !is_shielded(stop, init);
	bool is_suspended = stop.event == PTRACE_EVENT_STOP && stop.signal != SIGTRAP;
	trace(is_suspended ? PTRACE_LISTEN : PTRACE_CONT, stop.pid, 0,
	      is_delivered ? (uintptr_t)stop.signal : 0);
}

/*
 * The kernel reports the youngest tracee first. If each went on at once, a few busy ones would stop again and
 * again, and the shepherd that is to kill them would never get its turn. So all are collected first.
 */
static struct stops collect_stops(struct oci_arena *arena)
{
	enum { EVENT_SHIFT = 16 };
	struct stops stops = { 0 };
	int status = 0;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
		if (WIFSTOPPED(status))
			list_add(arena, &stops, { pid, status >> EVENT_SHIFT, WSTOPSIG(status) });
	return stops;
}

void tracer_take_stops(int stops, pid_t init, void (*see)(void *context, const struct seccomp_notif *call),
		       void *context)
{
	scoped_arena arena = { 0 };
	struct signalfd_siginfo taken;
	if (read(stops, &taken, sizeof(taken)) < 0)
		return;
	struct stops collected = collect_stops(&arena);
	for_each(stop, collected) {
		struct seccomp_notif call;
		if (stop->event == PTRACE_EVENT_SECCOMP && read_call(stop->pid, &call))
			see(context, &call);
		resume(*stop, init);
	}
}
