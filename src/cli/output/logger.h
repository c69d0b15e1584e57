/* Errors, warnings and debug lines: on stderr and in the log, one line each. */
#pragma once

#include <stdbool.h>

#include "libocispec/arena.h"
#include "sys/error.h"
#include "sys/log.h"

enum logger_format { LOGGER_TEXT, LOGGER_JSON };
enum logger_level { LOGGER_ERROR, LOGGER_WARNING, LOGGER_DEBUG };

struct logger {
	/* Set by the caller. */
	struct oci_arena *arena;
	const char *path; /* of the log; null for stderr */
	enum logger_format format;
	enum logger_level level;
	const char *operation; /* the command's name, or null */
	bool quiet_stderr;     /* warnings go to a log file or nowhere */

	int fd; /* start from -1 */
	struct held_warning *first, *last;
};

int logger_open(struct logger *logger, struct error *err);

/*
 * The log for the layers below. It holds warnings back, except when debugging: Podman reads the log of a
 * failed call as a single JSON object, so an error must stand alone.
 */
struct log logger_log(struct logger *logger);

/* Writes the warnings held so far. Call once the operation has succeeded. */
void logger_flush_warnings(struct logger *logger);

/* Opens the log first, if the failure came before logger_open. */
void logger_error(struct logger *logger, const struct error *err);
