#include "container/child/caller_checks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/file.h"
#include "sys/text/names.h"
#include "sys/text/number.h"

/*
 * The last request of each tracer. It may not have taken effect yet, whereas the earlier ones show in their
 * tracees' status. A free slot has no tracer.
 */
static struct request {
	uint32_t tracer; /* in our pid namespace */
	uint32_t tracee; /* in the tracer's */
} requests[1024];

struct caller {
	struct oci_arena *arena;
	const char *proc;
	const struct seccomp_notif *call;
	const char *status; /* the text of its file in /proc */
};

bool caller_checks_apply(const struct notice *notice)
{
	int number = notice->call.data.nr;
	return number == SYS_ptrace || number == SYS_setpriority || number == SYS_ioprio_set ||
	       number == SYS_sched_setparam || number == SYS_sched_setscheduler ||
	       number == SYS_sched_setattr || number == SYS_sched_setaffinity;
}

/* Whether a line of the status has this id among those that it lists, one for each pid namespace. */
static bool lists(const char *status, const char *label, uint32_t id)
{
	const char *next = strstr(status, label);
	if (!next)
		return true;
	next += strlen(label);
	for (uint64_t listed = 0; *next++ == '\t' && number_scan(&next, INT_MAX, &listed);)
		if (listed == id)
			return true;
	return false;
}

/* A thread that executes a program takes over the id of its process, so that counts as well. */
static bool may_become_traced(const struct caller *caller)
{
	for (const struct request *request = requests; request < requests + COUNT(requests); request++)
		if (request->tracer && request->tracer != caller->call->pid &&
		    (lists(caller->status, "\nNSpid:", request->tracee) ||
		     lists(caller->status, "\nNStgid:", request->tracee)))
			return true;
	return false;
}

static void forget_ended_tracers(const struct caller *caller)
{
	for (struct request *request = requests; request < requests + COUNT(requests); request++)
		if (request->tracer &&
		    access(oci_format(caller->arena, "%s/%u", caller->proc, request->tracer), F_OK) < 0 &&
		    errno == ENOENT)
			request->tracer = 0;
}

static struct request *find_request(uint32_t tracer)
{
	for (struct request *request = requests; request < requests + COUNT(requests); request++)
		if (request->tracer == tracer)
			return request;
	return NULL;
}

static int judge_tracer(const struct caller *caller)
{
	const struct seccomp_notif *call = caller->call;
	forget_ended_tracers(caller);
	if (!strstr(caller->status, "\nTracerPid:\t0\n") || may_become_traced(caller))
		return EPERM;
	struct request *slot = find_request(call->pid);
	if (!slot)
		slot = find_request(0);
	if (!slot)
		return EAGAIN;
	*slot = (struct request){ call->pid, (uint32_t)call->data.args[1] };
	return 0;
}

/* If a share has covered /proc, the pids in it may be those of another namespace. */
static bool is_own_proc(struct oci_arena *arena, const char *proc)
{
	char self[16] = "";
	return readlink(oci_format(arena, "%s/self", proc), self, sizeof(self) - 1) > 0 &&
	       strcmp(self, oci_format(arena, "%d", getpid())) == 0;
}

static int judge(const struct notice *notice)
{
	scoped_arena arena = { 0 };
	struct oci_text status;
	const char *path = oci_format(&arena, "%s/%u/status", notice->proc, notice->call.pid);
	if (!is_own_proc(&arena, notice->proc) ||
	    file_read(&arena, AT_FDCWD, path, OCI_MAX_SIZE, &status) < 0)
		return EPERM;
	if (notice->call.data.nr == SYS_ptrace)
		return judge_tracer(&(struct caller){ &arena, notice->proc, &notice->call, status.bytes });
	return strstr(status.bytes, "\nCapPrm:\t0000000000000000\n") ? 0 : EPERM;
}

int caller_checks_pass(const struct notice *notice)
{
	int error = judge(notice);
	if (!error)
		notice_let_pass(notice);
	return error;
}
