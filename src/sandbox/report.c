#include "sandbox/report.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "sandbox/denied.h"
#include "sandbox/desk/requests.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/text/error_json.h"
#include "sys/text/json_member.h"
#include "sys/text/path.h"

int report_find_stream(const char *path)
{
	if (strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	return path_descriptor(path);
}

int report_open(const char *path, struct report *report, struct error *err)
{
	*report = (struct report){ .fd = -1, .path = path };
	if (!path)
		return 0;
	if (strcmp(path, "-") == 0) {
		suggest(err, "name a file, or a descriptor of its own: --report /dev/fd/3 3>&1");
		return fail_at(err, ERROR_BAD_USAGE, "--report", "\"-\" does not stand for standard output");
	}
	/* A stream is duplicated, because a socket or another user's pipe cannot be opened again by name. */
	int stream = report_find_stream(path);
	report->is_stream = stream >= 0;
	if (report->is_stream && (fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return fail_at(err, ERROR_PATH_UNUSABLE, "--report", "\"%s\" is not open for writing", path);
	/* An earlier command may have left a link at the path, or a FIFO that nobody reads. */
	int flags = O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	report->fd = report->is_stream ? fcntl(stream, F_DUPFD_CLOEXEC, 0) : open(path, flags, 0644);
	if (report->fd >= 0)
		return 0;
	if (errno == ENXIO)
		suggest(err, "name a file, or a pipe that has a reader");
	if (errno == ELOOP)
		suggest(err, "name the file itself, not a link to it");
	return fail_errno_at(err, ERROR_PATH_UNUSABLE, "--report", "cannot open \"%s\"", path);
}

/* The command may have reached the file by another name. EINVAL says that it is not a regular file. */
static int empty_again(const struct report *report)
{
	return report->is_stream || ftruncate(report->fd, 0) == 0 || errno == EINVAL ? 0 : -1;
}

/* Signals are blocked by now, so without this only SIGKILL could end the wait for a reader that stalls. */
static int await_room(const struct report *report)
{
	int grace_ms = 1000;
	return interrupt_poll(&(struct pollfd){ report->fd, POLLOUT }, 1, -1, &grace_ms) < 0 ? -1 : 0;
}

void report_close(struct report *report)
{
	fd_drop(&report->fd);
}

static void write_failure(struct oci_writer *out, const char *operation, const struct error *failure)
{
	member_text(out, "message", failure->message);
	error_json_members(out, failure, operation);
	oci_write_end_object(out);
}

static void write_denied(struct oci_writer *out, const struct ending *ending)
{
	struct denied_list list = { 0 };
	if (ending->explained) {
		list = *ending->explained;
	} else {
		denied_add_limits(out->arena, &list, ending);
		denied_add_refusals(out->arena, &list, ending->refusals);
	}
	member_array(out, "denied", true);
	for_each(denied, list) {
		oci_write_begin_object(out);
		member_text(out, "kind", denied->kind);
		member_text(out, "target", denied->target);
		member_number(out, "count", true, denied->count);
		member_text(out, "remedy", denied->remedy);
		if (denied->reason)
			member_text(out, "reason", denied->reason);
		if (denied->sensitive.set)
			member_bool(out, "sensitive", denied->sensitive.value);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

const char *report_outcome(const struct ending *ending)
{
	static const char *const limits[] = {
		[LIMIT_TIMEOUT] = "timeout",
		[LIMIT_CPU] = "cpu-limit",
		[LIMIT_MEMORY] = "memory-limit",
		[LIMIT_OUTPUT] = "output-limit",
	};
	if (ending->limit)
		return limits[ending->limit];
	return WIFSIGNALED(ending->status) ? "signaled" : "exited";
}

const char *report_text(struct oci_arena *arena, enum sandbox_isolation isolation,
			const struct ending *ending, const char *operation, const struct error *failure)
{
	int status = ending->status;
	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_text(&out, "outcome", failure ? "error" : report_outcome(ending));
	member_number(&out, "exitCode", !failure && WIFEXITED(status), (uint64_t)WEXITSTATUS(status));
	member_number(&out, "signal", !failure && WIFSIGNALED(status), (uint64_t)WTERMSIG(status));
	member_seconds(&out, "wallSeconds", true, ending->wall_time);
	member_seconds(&out, "cpuSeconds", true, ending->cpu_time);
	member_number(&out, "peakMemoryBytes", ending->peak_memory.set, ending->peak_memory.value);
	member_number(&out, "maxRssBytes", ending->max_rss.set, ending->max_rss.value);
	write_denied(&out, ending);
	requests_write_bounded(&out, ending->requests);
	member_text(&out, "isolation", names_text(sandbox_isolations, isolation));
	member_object(&out, "error", failure);
	if (failure)
		write_failure(&out, operation, failure);
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}

int report_write_text(struct oci_arena *arena, const struct report *report, const char *text,
		      struct error *err)
{
	if (report->fd < 0)
		return 0;
	const char *line = oci_format(arena, "%s\n", text);
	if (empty_again(report) < 0 || await_room(report) < 0 ||
	    fd_write_all(report->fd, line, strlen(line)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot write \"%s\"", report->path);
	return 0;
}

int report_write(struct oci_arena *arena, const struct report *report, const struct ending *ending,
		 const char *operation, const struct error *failure, struct error *err)
{
	if (report->fd < 0)
		return 0;
	return report_write_text(arena, report,
				 report_text(arena, report->isolation, ending, operation, failure), err);
}
