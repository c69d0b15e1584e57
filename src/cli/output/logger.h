/* Writes errors, warnings and debug lines to stderr and to the file that --log names, one line each. */
#pragma once

#include <stdbool.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"
#include "sys/log.h"

enum logger_format { LOGGER_TEXT, LOGGER_JSON };
enum logger_level { LOGGER_ERROR, LOGGER_WARNING, LOGGER_DEBUG };

/* One line of the log. */
struct logger_entry {
	enum logger_level level;
	const char *text;          /* escaped */
	const struct error *error; /* of an error; otherwise null */
	const char *path; /* of the config's field that a warning is about, escaped; otherwise null */
};

struct logger {
	/* Set by the caller. */
	struct oci_arena *arena;
	const char *path; /* of the log; null for stderr */
	enum logger_format format;
	enum logger_level level;
	const char *operation; /* the command's name, or null */
	bool quiet_stderr;     /* warnings go to a log file or nowhere */
	int fd;                /* of the log, or -1 until that is open */

	struct OCI_LIST(struct logger_entry) held_warnings;
};

int logger_open(struct logger *logger, struct error *err);

/*
 * The log for the layers below. It holds warnings back, except when debugging: Podman reads the log of a
 * failed call as a single JSON object, so an error must stand alone.
 */
struct log logger_log(struct logger *logger);

/* Writes the warnings held so far. Call once the operation has succeeded. */
void logger_flush_warnings(struct logger *logger);

/* Writes the error to the log and to stderr. It opens the log if logger_open has not been called yet. */
void logger_error(struct logger *logger, const struct error *err);
