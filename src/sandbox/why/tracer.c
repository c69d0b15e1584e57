#include "sandbox/why/tracer.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sandbox/options.h"
#include "sys/fd.h"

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

static void resume(pid_t pid, pid_t init, int event, int number)
{
	/* The kernel shields init from SIGSTOP only while it has no tracer. */
	bool is_delivered = !event && (pid != init || number != SIGSTOP);
	bool is_suspended = event == PTRACE_EVENT_STOP && number != SIGTRAP;
	trace(is_suspended ? PTRACE_LISTEN : PTRACE_CONT, pid, 0, is_delivered ? (uintptr_t)number : 0);
}

void tracer_take_stops(int stops, pid_t init, void (*see)(void *context, const struct seccomp_notif *call),
		       void *context)
{
	enum { MOST_AT_ONCE = 64, EVENT_SHIFT = 16 };
	struct signalfd_siginfo taken;
	if (read(stops, &taken, sizeof(taken)) < 0)
		return;
	for (int count = 0; count < MOST_AT_ONCE; count++) {
		int status = 0;
		struct seccomp_notif call;
		pid_t pid = waitpid(-1, &status, WNOHANG | __WALL);
		if (pid <= 0)
			return;
		if (!WIFSTOPPED(status))
			continue;
		if (status >> EVENT_SHIFT == PTRACE_EVENT_SECCOMP && read_call(pid, &call))
			see(context, &call);
		resume(pid, init, status >> EVENT_SHIFT, WSTOPSIG(status));
	}
	raise(SIGCHLD); /* There may be more. */
}
