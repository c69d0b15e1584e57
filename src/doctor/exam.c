#include "doctor/exam.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "doctor/files.h"
#include "doctor/hosts.h"

static struct exam_rlimit measure_rlimit(__rlimit_resource_t resource, const char *key, const char *label,
					 enum exam_unit unit)
{
	struct rlimit limit = { 0 };
	bool is_known = getrlimit(resource, &limit) == 0;
	return (struct exam_rlimit){
		key, label, unit, is_known, { limit.rlim_cur != RLIM_INFINITY, limit.rlim_cur }
	};
}

static struct oci_u64 count_processors(void)
{
	cpu_set_t sets[8];
	if (sched_getaffinity(0, sizeof(sets), sets) < 0)
		return (struct oci_u64){ 0 };
	return (struct oci_u64){ true, (uint64_t)CPU_COUNT_S(sizeof(sets), sets) };
}

/* A filesystem that keeps no account has 0 blocks, or more than a size can hold. */
static struct exam_space measure_space(const char *path)
{
	struct statvfs st;
	if (statvfs(path, &st) < 0 || !st.f_blocks || !st.f_frsize || st.f_blocks >= INT64_MAX / st.f_frsize)
		return (struct exam_space){ path };
	return (struct exam_space){ path,
				    { true, (uint64_t)st.f_blocks * st.f_frsize },
				    { true, (uint64_t)st.f_bavail * st.f_frsize } };
}

static bool has_name(struct oci_strings names, const char *name)
{
	for_each(each, names)
		if (strcmp(*each, name) == 0)
			return true;
	return false;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/*
 * An MCP client passes few of its variables on to a server, so the desk's names count beside our own. An
 * entry with no "=" is left out, as it might be a value.
 */
static struct oci_strings list_variables(struct oci_arena *arena, const struct status *status)
{
	struct oci_strings names = { 0 };
	for_each(name, status->variables)
		list_add(arena, &names, *name);
	for (char **entry = environ; *entry; entry++) {
		size_t length = strcspn(*entry, "=");
		const char *name = oci_copy(arena, *entry, length);
		if (length && (*entry)[length] && !has_name(names, name))
			list_add(arena, &names, name);
	}
	if (names.count)
		qsort(names.items, names.count, sizeof(*names.items), compare_names);
	return names;
}

struct exam exam_describe(struct oci_arena *arena)
{
	struct exam exam = {
		.status = status_ask(arena),
		.rlimits = { measure_rlimit(RLIMIT_STACK, "stackBytes", "stack", EXAM_BYTES),
			     measure_rlimit(RLIMIT_FSIZE, "fileSizeBytes", "file size", EXAM_BYTES),
			     measure_rlimit(RLIMIT_NOFILE, "openFiles", "open files", EXAM_COUNT) },
		.processors = count_processors(),
		.spaces = { measure_space("/tmp"), measure_space("/dev/shm") },
	};
	exam.variables = list_variables(arena, &exam.status);
	return exam;
}

static void check_variable(struct oci_arena *arena, const struct status *status, struct finding *finding)
{
	if (getenv(finding->target))
		finding_conclude(finding, VERDICT_OK, "it is set", NULL);
	else if (has_name(status->variables, finding->target))
		finding_conclude(finding, VERDICT_OK,
				 "the sandbox sets it, though it was not passed on to the doctor", NULL);
	else
		finding_conclude(finding, VERDICT_MISSING, "it is not set",
				 finding_is_plain(finding->target)
					 ? oci_format(arena, "add --env %s", finding->target)
					 : "pass it in with --env");
}

struct exam exam_perform(struct oci_arena *arena, struct findings findings, struct patience patience)
{
	struct exam exam = exam_describe(arena);
	/* cleat has refused to start with an entry that is not a check. */
	for_each(entry, exam.status.expect)
		if (finding_kind_named(entry->kind) != FINDING_KIND_COUNT)
			findings_add(arena, &findings, finding_kind_named(entry->kind), entry->target, true);
	for_each(finding, findings)
		if (finding->kind == FINDING_PATH)
			files_check_path(arena, &exam.status, finding);
		else if (finding->kind == FINDING_PROGRAM)
			files_check_program(arena, finding);
		else if (finding->kind == FINDING_ENV)
			check_variable(arena, &exam.status, finding);
	hosts_check(arena, &exam.status, findings, patience);
	exam.findings = findings;
	return exam;
}
