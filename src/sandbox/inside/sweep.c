#include "sandbox/inside/sweep.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "sys/family.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/number.h"

/* A tracer that is at work lets a killed process go within these passes, and so is left alone. */
enum { PASSES_BEFORE_TRACERS = 100 };

struct sparing {
	bool (*is_spared)(const void *context, pid_t pid);
	const void *context;
	bool kills_tracers;
};

/* Returns 0 if the thread has no tracer, or has gone. */
static pid_t find_tracer(const char *thread)
{
	static const char label[] = "\nTracerPid:\t";
	scoped_arena arena = { 0 };
	struct oci_text status;
	uint64_t tracer = 0;
	if (file_read(&arena, AT_FDCWD, oci_format(&arena, "/proc/%s/status", thread), OCI_MAX_SIZE,
		      &status) < 0)
		return 0;
	const char *line = strstr(status.bytes, label);
	if (!line)
		return 0;
	line += strlen(label);
	return number_scan(&line, INT_MAX, &tracer) ? (pid_t)tracer : 0;
}

/*
 * A killed thread stays for as long as its tracer likes, and so does a killed tracer that is traced in turn.
 * Tracers may form a ring, which the bound ends.
 */
static void kill_tracers(pid_t pid)
{
	enum { LONGEST_CHAIN = 4096 };
	scoped_arena arena = { 0 };
	DIR *threads = opendir(oci_format(&arena, "/proc/%d/task", pid));
	if (!threads)
		return;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		pid_t tracer = find_tracer(entry->d_name);
		for (int count = 0; count < LONGEST_CHAIN && tracer > 1 && tracer != getpid(); count++) {
			kill(tracer, SIGKILL);
			tracer = find_tracer(oci_format(&arena, "%d", tracer));
		}
	}
	closedir(threads);
}

/* Each is killed as soon as it is found, so that the pass catches up with one that keeps forking away. */
static bool kill_unless_spared(void *context, pid_t pid)
{
	const struct sparing *sparing = context;
	if (sparing->is_spared && sparing->is_spared(sparing->context, pid))
		return false;
	if (sparing->kills_tracers)
		kill_tracers(pid);
	/* What `cleat exec` has left is in a Landlock domain of its own, and part of no command's tree. */
	return kill(pid, SIGKILL) == 0 || errno != EPERM;
}

int sweep(unsigned *passes, bool (*is_spared)(const void *context, pid_t pid), const void *context)
{
	scoped_arena arena = { 0 };
	struct family family = family_of(&arena, getpid());
	scoped_fd proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (proc < 0)
		return -1;
	struct sparing sparing = { is_spared, context, ++*passes > PASSES_BEFORE_TRACERS };
	return family_extend(&family, proc, kill_unless_spared, &sparing);
}
