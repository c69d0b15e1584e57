/* Errors, warnings and debug lines: on stderr and in the log, one line each. */
#pragma once

#include <stdbool.h>

#include "libocispec/arena.h"
#include "sys/error.h"
#include "sys/log.h"

enum report_format { REPORT_TEXT, REPORT_JSON };
enum report_level { REPORT_ERROR, REPORT_WARNING, REPORT_DEBUG };

struct report {
	/* Set by the caller. */
	struct oci_arena *arena;
	const char *path; /* of the log; null for stderr */
	enum report_format format;
	enum report_level level;
	const char *operation; /* the command's name, or null */
	bool quiet_stderr;     /* warnings go to a log file or nowhere */

	int fd; /* start from -1 */
	struct held_warning *first, *last;
};

int report_open(struct report *report, struct error *err);

/*
 * The log for the layers below. It holds warnings back, except when debugging: Podman reads the log of a
 * failed call as a single JSON object, so an error must stand alone.
 */
struct log report_log(struct report *report);

/* Writes the warnings held so far. Call once the operation has succeeded. */
void report_warnings(struct report *report);

/* Opens the log first, if the failure came before report_open. */
void report_error(struct report *report, const struct error *err);
