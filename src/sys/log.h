/* Warnings and debug lines go to whoever called us; nothing below src/cli prints. */
#pragma once

#include <stddef.h>

enum log_level { LOG_LEVEL_WARNING, LOG_LEVEL_DEBUG };

struct log_entry {
	enum log_level level;
	const char *field; /* what the line is about, as for error_set; or null */
	const char *text;  /* without the field */
};

struct log {
	void (*write)(void *context, const struct log_entry *entry);
	void *context;
};

/* Does nothing if log is null. Preserves errno. */
void log_line(const struct log *log, enum log_level level, const char *field, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
#define log_warning(log, ...) log_line(log, LOG_LEVEL_WARNING, NULL, __VA_ARGS__)
#define log_warning_at(log, field, ...) log_line(log, LOG_LEVEL_WARNING, field, __VA_ARGS__)
#define log_debug(log, ...) log_line(log, LOG_LEVEL_DEBUG, NULL, __VA_ARGS__)
