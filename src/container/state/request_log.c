#include "container/state/request_log.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/inotify.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h"

#define REQUEST_LOG "requests"
#define VERSION_LINE "1\n"

enum { LARGEST_LOG = 1 << 20 };

int request_log_make(const struct container *container, struct error *err)
{
	scoped_fd log = openat(container->dir, REQUEST_LOG, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (log < 0 || fd_write_all(log, VERSION_LINE, strlen(VERSION_LINE)) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER,
				  "cannot make the list of requests in the state folder");
	return 0;
}

int request_log_add(struct oci_arena *arena, int folder, const struct logged_request *request)
{
	const char *line = oci_format(arena, "%s\t%s\t%s\n", request->kind, request->target, request->reason);
	scoped_fd log = openat(folder, REQUEST_LOG, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	return log < 0 ? -1 : fd_write_all(log, line, strlen(line));
}

int request_reader_open(const struct container *container, struct request_reader *reader, struct error *err)
{
	reader->file = openat(container->dir, REQUEST_LOG, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (reader->file < 0)
		return errno == ENOENT
			       ? 0
			       : fail_errno(err, ERROR_STATE_FOLDER, "cannot open the list of requests");
	const char *path = oci_format(container->rt->arena, "/proc/self/fd/%d", reader->file);
	reader->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (reader->changes < 0 || inotify_add_watch(reader->changes, path, IN_MODIFY) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch the list of requests");
	return 0;
}

void request_reader_close(struct request_reader *reader)
{
	fd_drop(&reader->file);
	fd_drop(&reader->changes);
}

static void add_line(struct oci_arena *arena, char *line, struct logged_requests *requests)
{
	struct logged_request request = { .kind = strsep(&line, "\t") };
	request.target = strsep(&line, "\t");
	request.reason = strsep(&line, "\t");
	if (request.reason)
		list_add(arena, requests, request);
}

int request_reader_next(struct oci_arena *arena, struct request_reader *reader,
			struct logged_requests *requests, struct error *err)
{
	char notices[sizeof(struct inotify_event) + NAME_MAX + 1];
	struct oci_text text;
	*requests = (struct logged_requests){ 0 };
	if (reader->file < 0)
		return 0;
	if ((read(reader->changes, notices, sizeof(notices)) < 0 && errno != EAGAIN) ||
	    lseek(reader->file, (off_t)reader->read, SEEK_SET) < 0 ||
	    file_read_fd(arena, reader->file, LARGEST_LOG, &text) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot read the list of requests");
	if (!reader->read && strncmp(text.bytes, VERSION_LINE, strlen(VERSION_LINE)) != 0) {
		suggest(err, "use the release of cleat that made the sandbox");
		return fail(err, ERROR_STATE,
			    "the list of requests has a format that this release does not know");
	}
	/* The last line may be only half written. The version's line has no tabs, and so adds nothing. */
	const char *line = text.bytes;
	for (const char *end = strchr(line, '\n'); end; line = end + 1, end = strchr(line, '\n'))
		add_line(arena, oci_copy(arena, line, (size_t)(end - line)), requests);
	reader->read += (size_t)(line - text.bytes);
	return 0;
}
