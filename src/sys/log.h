/* Warnings and debug lines go to whoever called us; nothing below src/cli prints. */
#pragma once

enum log_level { LOG_LEVEL_WARNING, LOG_LEVEL_DEBUG };

struct log {
	void (*write)(void *context, enum log_level level, const char *text);
	void *context;
};

/* A null log discards. Preserves errno. */
void log_line(const struct log *log, enum log_level level, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define log_warning(log, ...) log_line(log, LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_debug(log, ...) log_line(log, LOG_LEVEL_DEBUG, __VA_ARGS__)
