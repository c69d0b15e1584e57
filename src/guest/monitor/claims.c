#include "guest/monitor/claims.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

/* Figures are added up, and written as JSON, whose readers lose digits beyond this. */
#define LARGEST_FIGURE (UINT64_C(1) << 53)

enum { LARGEST_ERRNO = 4095 };

/* The keeper and its callers act on an error's code and path, so a guest has only those of a failed start. */
static bool is_guests_code(enum error_code code)
{
	static const enum error_code codes[] = {
		ERROR_HOST,
		ERROR_UNSAFE,
		ERROR_NO_ISOLATION,
		ERROR_INVALID_VALUE,
		ERROR_PATH_UNUSABLE,
		ERROR_PROGRAM_NOT_FOUND,
		ERROR_PROGRAM_NOT_EXECUTABLE,
		ERROR_INTERPRETER_NOT_FOUND,
	};
	for (size_t i = 0; i < COUNT(codes); i++)
		if (code == codes[i])
			return true;
	return false;
}

static bool is_guests_path(const char *path)
{
	static const char *const paths[] = { "process.args[0]", "process.cwd", "stack", "fileSize",
					     "openFiles",       "memory",      "pids" };
	for (size_t i = 0; i < COUNT(paths); i++)
		if (strcmp(path, paths[i]) == 0)
			return true;
	return false;
}

int claims_read_error(const struct error *claim, struct error *accepted, struct error *err)
{
	error_accept(accepted, claim);
	if (!*accepted->message || accepted->cause > strlen(accepted->message) || accepted->number < 0 ||
	    accepted->number > LARGEST_ERRNO)
		return frame_refuse(err, "an error is malformed");
	if (!is_guests_code(accepted->code))
		accepted->code = ERROR_SYSTEM;
	if (!is_guests_path(accepted->path))
		*accepted->path = '\0';
	return 0;
}

static bool is_status_of_end(uint32_t status)
{
	uint32_t signal_number = status & ~(uint32_t)WCOREFLAG;
	return !(status & ~(uint32_t)W_EXITCODE(UINT8_MAX, 0)) || (signal_number && signal_number < NSIG);
}

int claims_read_ending(const struct frame_ending *claim, struct note *accepted, struct error *err)
{
	if (!is_status_of_end(claim->status) || claim->flags & ~(uint32_t)ENDED_ALL_FLAGS)
		return frame_refuse(err, "a command's ending is malformed");
	bool has_peak = claim->flags & ENDED_HAS_PEAK;
	*accepted = (struct note){
		.type = NOTE_ENDED,
		.value = (int)claim->status,
		.is_last = claim->flags & ENDED_IS_LAST,
		.cpu_time = MIN(claim->cpu_time, LARGEST_FIGURE),
		.max_rss = MIN(claim->max_rss, LARGEST_FIGURE),
		.oom_killed = claim->flags & ENDED_OOM_KILLED,
		.peak_memory = { has_peak, has_peak ? MIN(claim->peak_memory, LARGEST_FIGURE) : 0 },
	};
	for (size_t i = 0; i < DENIAL_COUNT; i++)
		accepted->denials[i] = MIN(claim->denials[i], LARGEST_FIGURE);
	return 0;
}
