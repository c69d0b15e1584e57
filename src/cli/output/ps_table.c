#include "cli/output/ps_table.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/escape.h"
#include "sys/text/number.h"

enum { OUTPUT_LIMIT = 256 << 20 };

/* Without PATH, posix_spawnp looks in the system's standard folders. */
static int run_to_end(const char *const *argv, int output, int errors, int *status, struct error *err)
{
	pid_t pid = 0;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	int number = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (!number)
		number = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	if (!number)
		number = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (number) {
		errno = number;
		suggest(err, "install procps, or use --format json");
		return fail_errno(err, ERROR_HOST, "cannot run ps");
	}
	return waitpid(pid, status, 0) < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot wait for ps") : 0;
}

static int capture(struct oci_arena *arena, struct oci_strings options, struct oci_text *text,
		   struct error *err)
{
	struct oci_strings argv = { 0 };
	list_add(arena, &argv, "ps");
	if (!options.count)
		list_add(arena, &argv, "-ef");
	for_each(option, options)
		list_add(arena, &argv, *option);

	scoped_fd output = memfd_create("ps-output", MFD_CLOEXEC);
	scoped_fd errors = memfd_create("ps-errors", MFD_CLOEXEC);
	if (output < 0 || errors < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make room for the output of ps");
	int status = 0;
	if (run_to_end(argv.items, output, errors, &status, err) < 0)
		return -1;

	int wanted = status == 0 ? output : errors;
	if (lseek(wanted, 0, SEEK_SET) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the output of ps");
	if (file_read_fd(arena, wanted, OUTPUT_LIMIT, text) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the output of ps");
	if (status == 0)
		return 0;
	const char *cause = text->length ? text->bytes : "it selected no process or was killed";
	return fail(err, ERROR_INVALID_VALUE, "the host's ps failed: %.*s", (int)strcspn(cause, "\n"), cause);
}

/* Where the word at index starts, or the end of the line. */
static const char *word_at(const char *line, size_t index)
{
	line += strspn(line, " ");
	for (; index > 0; index--) {
		line += strcspn(line, " ");
		line += strspn(line, " ");
	}
	return line;
}

static bool find_pid_column(const char *heading, size_t *column)
{
	for (*column = 0;; ++*column) {
		const char *word = word_at(heading, *column);
		if (!*word)
			return false;
		if (strcspn(word, " ") == strlen("PID") && strncmp(word, "PID", strlen("PID")) == 0)
			return true;
	}
}

static bool has_pid(const struct cgroup_pids *pids, uint64_t wanted)
{
	for_each(pid, *pids)
		if (*pid == (pid_t)wanted)
			return true;
	return false;
}

int ps_table_print(struct oci_arena *arena, struct oci_strings options, const struct cgroup_pids *pids,
		   struct error *err)
{
	struct oci_text text;
	if (capture(arena, options, &text, err) < 0)
		return -1;
	char *rest = oci_copy(arena, text.bytes, text.length);
	const char *heading = strsep(&rest, "\n");
	size_t column = 0;
	if (!find_pid_column(heading, &column)) {
		suggest(err, "give ps options that show one");
		return fail(err, ERROR_INVALID_VALUE, "the output of ps has no PID column");
	}

	puts(text_escape(arena, heading));
	while (rest && *rest) {
		const char *line = strsep(&rest, "\n");
		const char *word = word_at(line, column);
		uint64_t pid = 0;
		if (!number_scan(&word, INT_MAX, &pid) || (*word && *word != ' ')) {
			suggest(err, "put pid before any column that may contain a space");
			return fail(err, ERROR_INVALID_VALUE,
				    "a line from ps has no number in the PID column");
		}
		if (has_pid(pids, pid))
			puts(text_escape(arena, line));
	}
	return 0;
}
