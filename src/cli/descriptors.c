#include "cli/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/self/self.h"
#include "sys/text/number.h"
#include "sys/text/path.h"

static int read_socket_activation(struct launch_options *launch, struct error *err)
{
	const char *owner = getenv("LISTEN_PID");
	const char *count = getenv("LISTEN_FDS");
	if (!owner || !count)
		return 0;
	/* The variables may be for an ancestor, such as an engine that passes sockets by --preserve-fds. */
	uint64_t pid = 0;
	if (!number_parse(owner, INT_MAX, &pid) || (pid_t)pid != getpid())
		return 0;
	if (!opt_count(&(struct opt_value){ .text = count }, &launch->listen_fds, err))
		return fail(err, ERROR_BAD_USAGE, "invalid value \"%s\" for LISTEN_FDS", count);
	launch->listen_names = getenv("LISTEN_FDNAMES");
	return 0;
}

/* The paths that a FILE or FD option was given. For an FD option that is /dev/fd/N. */
static struct oci_strings option_paths(struct oci_arena *arena, const struct opt *opt, const void *args)
{
	struct oci_strings paths = { 0 };
	if (!opt->value || (strcmp(opt->value, "FILE") != 0 && strcmp(opt->value, "FD") != 0))
		return paths;
	const void *member = (const char *)args + opt->offset;
	if (opt->parse == opt_texts)
		return *(const struct oci_strings *)member;
	if (opt->parse == opt_count)
		list_add(arena, &paths, oci_format(arena, "/dev/fd/%u", *(const unsigned *)member));
	else if (*(const char *const *)member)
		list_add(arena, &paths, *(const char *const *)member);
	return paths;
}

/* Adds to kept the descriptors from first on that the table's FILE and FD options name. */
static int keep_named(struct oci_arena *arena, const struct opt *table, const void *args, int first,
		      int *deferred_close, struct fd_list *kept, struct error *err)
{
	for (const struct opt *opt = table; opt && opt->name; opt++) {
		struct oci_strings paths = option_paths(arena, opt, args);
		for_each(path, paths) {
			int fd = path_descriptor(*path);
			if (fd < first)
				continue;
			/* If this number is ours, the caller passed none. Closing ours makes that an error.
			 */
			if (fd == *deferred_close)
				fd_drop(deferred_close);
			if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
				return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot use %s for --%s", *path,
						  opt->name);
			list_add(arena, kept, fd);
		}
	}
	return 0;
}

int descriptors_settle(const struct command_line *line, int *deferred_close, struct error *err)
{
	struct oci_arena *arena = line->reader.arena;
	const struct command *command = line->command;
	unsigned passed = 0;
	if (command->launch) {
		struct launch_options *launch = command->launch(line->args);
		if (read_socket_activation(launch, err) < 0)
			return -1;
		passed = launch->listen_fds + launch->preserve_fds;
	}

	/* The container's descriptors have the numbers from 3 up to first. */
	int first = 3 + (int)passed;
	if (*deferred_close < first)
		fd_drop(deferred_close);
	struct fd_list kept = { 0 };
	if (keep_named(arena, global_options, &line->global, first, deferred_close, &kept, err) < 0)
		return -1;
	if (keep_named(arena, command->options, line->args, first, deferred_close, &kept, err) < 0)
		return -1;
	list_add(arena, &kept, *deferred_close);
	if (self_fill_fds(passed, err) < 0)
		return -1;
	if (command->may_pass_fds && command->may_pass_fds(line->args))
		return 0;
	if (fd_close_others(first, kept.items, kept.count) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close inherited descriptors");
	return 0;
}

int descriptors_close_unpassed(int proc, struct fd_list passed, struct error *err)
{
	scoped_fd folder = procfs_open(proc, "self/fd", O_RDONLY | O_DIRECTORY);
	DIR *listing = folder < 0 ? NULL : fdopendir(folder);
	if (!listing)
		return fail_errno(err, ERROR_SYSTEM, "cannot list the inherited descriptors");
	fd_take(&folder);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		uint64_t number = 0;
		if (!number_parse(entry->d_name, INT_MAX, &number) || number < STREAM_COUNT)
			continue;
		/* Every descriptor that cleat has a use for is close-on-exec. */
		int fd = (int)number;
		if (!fd_list_has(passed, fd) && !(fcntl(fd, F_GETFD) & FD_CLOEXEC))
			close(fd);
	}
	closedir(listing);
	return 0;
}
