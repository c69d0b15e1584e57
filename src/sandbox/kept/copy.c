#include "sandbox/kept/copy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sandbox/report.h"
#include "sandbox/serve/request.h"
#include "sys/clock.h"
#include "sys/root.h"
#include "sys/text/path.h"

/* Returns the path with its links resolved, or null. Open it literally, as a new link may have come. */
static const char *resolve(struct oci_arena *arena, const struct view *view, const char *path,
			   struct error *err)
{
	struct location file = locate_on_host(&(struct locator){ arena }, path);
	for_each(link, file.links)
		if (view_can_change(arena, view, *link)) {
			suggest(err, "remove it, or name the file by a path that does not lead through it");
			error_set(err, ERROR_UNSAFE, 0, NULL, "%s is a link that the sandbox could have made",
				  *link);
			return NULL;
		}
	if (!file.error || file.error == ENOENT)
		return file.path;
	error_set(err, ERROR_PATH_UNUSABLE, file.error, NULL, "cannot open %s", path);
	return NULL;
}

/* The type is checked before the file is opened for reading, as opening a device can have effects. */
static int open_source(const struct copy *copy, const char *path, mode_t *mode, struct error *err)
{
	struct stat st;
	scoped_fd probe = root_open_on_host(path, O_PATH);
	if (probe < 0 || fstat(probe, &st) < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open %s", copy->host_path);
	if (S_ISDIR(st.st_mode))
		suggest(err, "share the folder, or pass it through tar");
	if (!S_ISREG(st.st_mode))
		return fail(err, ERROR_PATH_UNUSABLE, "%s is not a regular file", copy->host_path);
	*mode = st.st_mode & ACCESSPERMS;
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", probe);
	int file = open(link, O_RDONLY | O_CLOEXEC);
	return file < 0 ? fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open %s", copy->host_path) : file;
}

/* A file that is replaced keeps its mode, so that a private one stays private. */
static int open_spare(struct oci_arena *arena, struct copy *copy, const char *path, mode_t umask,
		      struct error *err)
{
	copy->name = strrchr(path, '/') + 1;
	copy->folder =
		root_open_on_host(path_collapse(arena, path_from(arena, path, "..")), O_PATH | O_DIRECTORY);
	if (copy->folder < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot find the folder of %s", copy->host_path);
	struct stat st;
	bool exists = fstatat(copy->folder, copy->name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0;
	if (exists && S_ISDIR(st.st_mode))
		suggest(err, "name the new file, and not only its folder");
	if (exists && !S_ISREG(st.st_mode))
		return fail(err, ERROR_PATH_UNUSABLE, "%s is not a regular file", copy->host_path);

	const char *spare = oci_format(arena, ".cleat-copy-%d-%" PRIx64, getpid(), clock_now_ns());
	scoped_fd file = openat(copy->folder, spare, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file >= 0)
		copy->spare_name = spare;
	if (file < 0 || fchmod(file, exists ? st.st_mode & ACCESSPERMS : DEFFILEMODE & ~umask) < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot write in the folder of %s",
				  copy->host_path);
	return fd_take(&file);
}

/* The sandbox's limit on the output of commands does not apply: the client names its own. */
static const struct sandbox_plan *plan_copy(struct oci_arena *arena, const struct sandbox_plan *kept,
					    const struct wire_message *message, const char *path,
					    struct error *err)
{
	static const char *const no_variables[] = { NULL };
	static const struct sandbox_origin no_options;
	struct sandbox_request request = {
		.environment = no_variables,
		.use = USE_IN,
		.folder = request_text(arena, message, "folder"),
	};
	list_add(arena, &request.origins, &no_options);
	list_add(arena, &request.command, path);
	const struct sandbox_plan *planned = sandbox_plan_in(arena, kept, &request, err);
	if (!planned)
		return NULL;
	struct sandbox_plan *plan = oci_new(arena, struct sandbox_plan, 1);
	*plan = *planned;
	struct sandbox_limit *limit = &plan->limits.output;
	limit->set = wire_get(message, "limit");
	if (!limit->set || wire_get_number(message, "limit", UINT64_MAX, &limit->value))
		return plan;
	request_refuse(message, err);
	return NULL;
}

static int find_host_path(struct oci_arena *arena, const struct wire_message *message, const char *key,
			  struct copy *copy, struct error *err)
{
	const char *given = wire_get(message, key);
	const char *folder = wire_get(message, "folder");
	if (!*given)
		return fail(err, ERROR_MISSING_VALUE, "the host's path is empty");
	if (*given != '/' && !folder)
		return fail(err, ERROR_PATH_UNUSABLE, "the current folder has been removed");
	copy->host_path = path_from(arena, folder ? folder : "/", given);
	return 0;
}

int copy_prepare(struct oci_arena *arena, const struct site *site, const struct wire_message *message,
		 struct copy *copy, struct task_request *request, struct error *err)
{
	const struct sandbox_plan *kept = site->sandbox->plan;
	bool goes_in = message->type == PROTOCOL_COPY_IN;
	request->kind = goes_in ? ORDER_WRITE_FILE : ORDER_READ_FILE;
	request->plan =
		plan_copy(arena, kept, message, request_text(arena, message, goes_in ? "to" : "from"), err);
	if (!request->plan || find_host_path(arena, message, goes_in ? "from" : "to", copy, err) < 0)
		return -1;
	const char *path = resolve(arena, &kept->view, copy->host_path, err);
	if (!path)
		return -1;
	scoped_fd file = goes_in ? open_source(copy, path, &request->mode, err)
				 : open_spare(arena, copy, path, kept->command.umask, err);
	if (file < 0)
		return -1;

	scoped_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	scoped_fd errors = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0 || errors < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open /dev/null");
	request->streams.fds[goes_in ? STREAM_INPUT : STREAM_OUTPUT] = fd_take(&file);
	request->streams.fds[goes_in ? STREAM_OUTPUT : STREAM_INPUT] = fd_take(&null);
	request->streams.fds[STREAM_ERRORS] = fd_take(&errors);
	return 0;
}

int copy_finish(struct copy *copy, const struct ending *ending, struct error *err)
{
	if (ending->limit == LIMIT_OUTPUT) {
		suggest(err, "give a higher limit");
		error_set(err, ERROR_PATH_UNUSABLE, EFBIG, NULL, "cannot copy the sandbox's file to %s",
			  copy->host_path);
		return -1;
	}
	if (ending->limit || ending->status)
		return fail(err, ERROR_PROCESS_DIED, "the copy was cut short in the sandbox (%s)",
			    report_outcome(ending));
	if (copy->spare_name && renameat(copy->folder, copy->spare_name, copy->folder, copy->name) < 0)
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot replace %s", copy->host_path);
	copy->spare_name = NULL;
	return 0;
}

void copy_close(struct copy *copy)
{
	if (copy->spare_name)
		unlinkat(copy->folder, copy->spare_name, 0);
	fd_drop(&copy->folder);
	*copy = COPY_NONE;
}
