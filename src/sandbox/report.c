#include "sandbox/report.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "sys/fd.h"
#include "sys/text/error_json.h"
#include "sys/text/json_member.h"
#include "sys/text/path.h"

int result_open(const char *path, struct result_file *file, struct error *err)
{
	*file = (struct result_file){ -1, false, path };
	if (!path)
		return 0;
	if (strcmp(path, "-") == 0) {
		suggest(err, "name a file, or a descriptor of its own: --report /dev/fd/3 3>&1");
		return fail_at(err, ERROR_BAD_USAGE, "--report", "\"-\" does not stand for standard output");
	}
	/* Such a name could not be opened again if it stood for a socket, or for another user's pipe. */
	int given = strcmp(path, "/dev/stdout") == 0   ? STDOUT_FILENO
		    : strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO
						       : path_descriptor(path);
	file->is_stream = given >= 0;
	if (file->is_stream && (fcntl(given, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return fail_at(err, ERROR_PATH_UNUSABLE, "--report", "\"%s\" is not open for writing", path);
	/* An earlier payload may have left a link there, or a FIFO that nobody reads. */
	int flags = O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	file->fd = file->is_stream ? fcntl(given, F_DUPFD_CLOEXEC, 0) : open(path, flags, 0644);
	if (file->fd >= 0)
		return 0;
	if (errno == ENXIO)
		suggest(err, "name a file, or a pipe that has a reader");
	if (errno == ELOOP)
		suggest(err, "name the file itself, not a link to it");
	return fail_errno_at(err, ERROR_PATH_UNUSABLE, "--report", "cannot open \"%s\"", path);
}

void result_close(struct result_file *file)
{
	fd_drop(&file->fd);
}

static void write_seconds(struct oci_writer *out, const char *key, uint64_t nanoseconds)
{
	uint64_t microseconds = nanoseconds / 1000;
	oci_write_key(out, key);
	oci_write_double(out, (double)microseconds / 1e6);
}

static void write_failure(struct oci_writer *out, const char *operation, const struct error *failure)
{
	member_text(out, "message", failure->message);
	error_json_members(out, failure, operation);
	oci_write_end_object(out);
}

static const char *outcome_of(const struct ending *ending)
{
	static const char *const limits[] = {
		[LIMIT_TIMEOUT] = "timeout",
		[LIMIT_CPU] = "cpu-limit",
		[LIMIT_MEMORY] = "memory-limit",
		[LIMIT_OUTPUT] = "output-limit",
	};
	return ending->limit ? limits[ending->limit] : WIFSIGNALED(ending->status) ? "signaled" : "exited";
}

int result_write(struct oci_arena *arena, const struct result_file *file, const struct ending *ending,
		 const char *operation, const struct error *failure, struct error *err)
{
	if (file->fd < 0)
		return 0;
	int status = ending->status;
	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_text(&out, "outcome", failure ? "error" : outcome_of(ending));
	member_number(&out, "exitCode", !failure && WIFEXITED(status), (uint64_t)WEXITSTATUS(status));
	member_number(&out, "signal", !failure && WIFSIGNALED(status), (uint64_t)WTERMSIG(status));
	write_seconds(&out, "wallSeconds", ending->wall_time);
	write_seconds(&out, "cpuSeconds", ending->cpu_time);
	member_number(&out, "peakMemoryBytes", ending->peak_memory.set, ending->peak_memory.value);
	member_text(&out, "isolation", "namespaces");
	member_object(&out, "error", failure);
	if (failure)
		write_failure(&out, operation, failure);
	oci_write_end_object(&out);

	/* Emptied again, in case the program reached it by another name. EINVAL: it is no regular file. */
	const char *line = oci_format(arena, "%s\n", oci_writer_text(&out).bytes);
	if ((!file->is_stream && ftruncate(file->fd, 0) < 0 && errno != EINVAL) ||
	    fd_write_all(file->fd, line, strlen(line)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot write \"%s\"", file->path);
	return 0;
}
