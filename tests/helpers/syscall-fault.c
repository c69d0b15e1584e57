/*
 * Becomes COMMAND, and disturbs one system call of it or of a child, from outside.
 *
 *   syscall-fault REPORT list 0 0 COMMAND...        only lists the calls, until COMMAND ends
 *   syscall-fault REPORT kill PROCESS STEP COMMAND...     kills COMMAND before that call
 *   syscall-fault REPORT crash PROCESS STEP COMMAND...    kills the process that makes the call
 *   syscall-fault REPORT ERRNO PROCESS STEP COMMAND...    the call fails with EIO, EPERM...; x86-64 only
 *
 * COMMAND is process 0, and its descendants follow in order of birth. REPORT gets the line "PROCESS STEP
 * NUMBER" for each call that is listed or disturbed. Calls that cannot fail, and the dynamic loader's, are
 * not steps. If COMMAND hangs, SIGALRM ends it.
 *
 * strace's injection counts each call's name apart, hits a parent and its child alike, and stays attached.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_PROCESSES = 64,
	MAX_ERRNO = 134,
	HANG_SECONDS = 30,
	LOADER_SIZE = 0x30000,
	SYSCALL_STOP = SIGTRAP | 0x80
};

struct tracer {
	const char *action;
	int report;
	long process, step;
	uint64_t loader;
	int count;
	pid_t pids[MAX_PROCESSES];
	long steps[MAX_PROCESSES];
};

static long request(int what, pid_t pid, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, (long)what, (long)pid, address, data);
}

static int process_index(struct tracer *tracer, pid_t pid)
{
	for (int i = 0; i < tracer->count; i++)
		if (tracer->pids[i] == pid)
			return i;
	if (tracer->count == MAX_PROCESSES)
		errx(2, "too many processes");
	tracer->pids[tracer->count] = pid;
	return tracer->count++;
}

static uint64_t loader_address(pid_t pid)
{
	char path[32];
	ElfW(auxv_t) entry = { 0 };
	snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		err(2, "%s", path);
	while (read(fd, &entry, sizeof(entry)) == sizeof(entry) && entry.a_type != AT_BASE)
		;
	close(fd);
	return entry.a_un.a_val;
}

static bool is_step(const struct tracer *tracer, const struct __ptrace_syscall_info *call)
{
	/* close releases its descriptor whatever it returns. */
	static const uint64_t infallible[] = {
		SYS_brk,    SYS_close,   SYS_exit_group, SYS_getegid, SYS_geteuid, SYS_getgid,
		SYS_getpid, SYS_getppid, SYS_gettid,     SYS_getuid,  SYS_umask,   SYS_rt_sigreturn,
	};
	if (call->op != PTRACE_SYSCALL_INFO_ENTRY || !tracer->loader ||
	    call->instruction_pointer - tracer->loader < LOADER_SIZE)
		return false;
	for (size_t i = 0; i < sizeof(infallible) / sizeof(infallible[0]); i++)
		if (call->entry.nr == infallible[i])
			return false;
	return true;
}

static void fail_call(pid_t pid, const char *name)
{
	long number = 1;
	while (!strerrorname_np((int)number) || strcmp(strerrorname_np((int)number), name) != 0)
		if (++number == MAX_ERRNO)
			errx(2, "no such action: %s", name);
#ifdef __x86_64__
	/* The kernel skips call -1, and leaves the result as we set it. */
	if (request(PTRACE_POKEUSER, pid, offsetof(struct user, regs.orig_rax), (uintptr_t)-1) == 0 &&
	    request(PTRACE_POKEUSER, pid, offsetof(struct user, regs.rax), (uintptr_t)-number) == 0)
		return;
#endif
	errx(2, "cannot fail a call of process %d", pid);
}

/* Whether the work is done. */
static bool at_call(struct tracer *tracer, pid_t pid)
{
	struct __ptrace_syscall_info call = { 0 };
	int process = process_index(tracer, pid);
	if (request(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), (uintptr_t)&call) < 0 ||
	    !is_step(tracer, &call))
		return false;
	long step = ++tracer->steps[process];
	bool chosen = process == tracer->process && step == tracer->step;
	if (chosen || strcmp(tracer->action, "list") == 0)
		dprintf(tracer->report, "%d %ld %lu\n", process, step, (unsigned long)call.entry.nr);
	if (!chosen)
		return false;

	if (strcmp(tracer->action, "kill") == 0)
		kill(tracer->pids[0], SIGKILL);
	else if (strcmp(tracer->action, "crash") == 0)
		kill(pid, SIGKILL);
	else
		fail_call(pid, tracer->action);
	return true;
}

/* Our exit lets every process go on, at full speed. */
static _Noreturn void trace(struct tracer *tracer, int ready)
{
	const uintptr_t options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
				  PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
	if (request(PTRACE_SEIZE, tracer->pids[0], 0, options) < 0 || write(ready, "", 1) < 0)
		err(2, "cannot trace");
	for (;;) {
		int status = 0;
		pid_t pid = waitpid(-1, &status, __WALL);
		if (pid < 0 || (pid == tracer->pids[0] && !WIFSTOPPED(status)))
			_exit(0);
		if (!WIFSTOPPED(status))
			continue;
		int event = status >> 16;
		bool is_call = WSTOPSIG(status) == SYSCALL_STOP;
		if (event == PTRACE_EVENT_EXEC && pid == tracer->pids[0])
			tracer->loader = loader_address(pid);
		if (is_call && at_call(tracer, pid))
			_exit(0);
		request(PTRACE_SYSCALL, pid, 0, is_call || event ? 0 : (uintptr_t)WSTOPSIG(status));
	}
}

int main(int argc, char **argv)
{
	if (argc < 6)
		errx(2, "usage: syscall-fault REPORT ACTION PROCESS STEP COMMAND...");
	struct tracer tracer = {
		.action = argv[2],
		.report = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644),
		.process = strtol(argv[3], NULL, 10),
		.step = strtol(argv[4], NULL, 10),
		.count = 1,
		.pids = { getpid() },
	};
	int ready[2];
	if (tracer.report < 0 || pipe2(ready, O_CLOEXEC) < 0)
		err(2, "%s", argv[1]);

	/* A grandchild, so that COMMAND has no child that it does not know of. */
	if (fork() == 0) {
		if (fork() == 0)
			trace(&tracer, ready[1]);
		_exit(0);
	}
	char byte = 0;
	close(ready[1]);
	if (wait(NULL) < 0 || read(ready[0], &byte, 1) != 1)
		errx(2, "the tracer did not start");
	alarm(HANG_SECONDS);
	execv(argv[5], argv + 5);
	err(2, "%s", argv[5]);
}
