/*
 * Fails each of the library's allocations in turn. This is linked with the static archive and with the
 * linker's --wrap for the functions below, so that only the library's calls come here.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "scenario.h"

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
char *__real_strdup(const char *text);

/* The allocation with this number fails, and so do all later ones if the shortage lasts. */
static int first_failure, allocations;
static bool is_lasting;

static bool fails(void)
{
	allocations++;
	if (!first_failure || allocations < first_failure || (allocations > first_failure && !is_lasting))
		return false;
	errno = ENOMEM;
	return true;
}

void *__wrap_malloc(size_t size)
{
	return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
	return fails() ? NULL : __real_realloc(old, size);
}

char *__wrap_strdup(const char *text)
{
	return fails() ? NULL : __real_strdup(text);
}

/* An attempt returns whether it succeeded. */
static void starve(bool (*attempt)(cleat_sandbox *box), cleat_sandbox *box)
{
	for (int number = 1;; number++) {
		for (int lasting = 0; lasting < 2; lasting++) {
			allocations = 0;
			first_failure = number;
			is_lasting = lasting;
			bool has_succeeded = attempt(box);
			first_failure = 0;
			if (!has_succeeded)
				CHECK_ERROR(cleat_error_errno(error) == ENOMEM, "out-of-memory");
			if (allocations >= number)
				continue;
			CHECK(has_succeeded && number > 1);
			return;
		}
	}
}

static bool try_run(cleat_sandbox *box)
{
	cleat_result *result = cleat_run(box, SH("cat"), "text", 4, &error);
	if (!result)
		return false;
	CHECK_EXITED(result, 0, "text");
	return true;
}

static bool try_open(const char *name)
{
	cleat_sandbox *box = cleat_open(name, "{}", &error);
	if (!box)
		return false;
	cleat_close(box);
	cleat_sandbox_free(box);
	return true;
}

/* A failed call must leave no sandbox, or the next attempt would find the name taken. */
static bool try_both_opens(cleat_sandbox *box)
{
	(void)box;
	return try_open(NULL) && try_open("named");
}

static void running(cleat_sandbox *box)
{
	starve(try_run, box);
}

static void opening(void)
{
	starve(try_both_opens, CLEAT_NEW_SANDBOX);
}

const struct scenario scenarios[] = { { IN_BOTH(running) }, { ALONE(opening) }, { 0 } };
