/*
 * An error is a fixed-size value: it needs no freeing, crosses a socket whole and is printed once.
 *
 * Code that reacts to an error looks at its code, its errno and its path. The message and the remedy are for
 * people, and nothing may search them.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#include "sys/error_code.h"

enum { ERROR_PATH_SIZE = 256 };

struct error {
	enum error_code code;
	int number;                 /* errno, or 0 */
	char path[ERROR_PATH_SIZE]; /* JSON path of the field at fault, or empty */
	char message[1024];         /* starts with "FIELD: " if the error is about a field */
	size_t cause;               /* where the message goes on after that start, or 0 */
	char remedy[512];
};

/*
 * field is a JSON path such as "process.cwd", a flag such as "--pid-file", or null. It heads the message, and
 * unless it is a flag it becomes err->path. The text of number, unless that is 0, ends the message.
 * Every function here preserves errno. Those marked cold make the compiler move the paths that fail out of
 * line, where they stay unmapped.
 */
void error_set(struct error *err, enum error_code code, int number, const char *field, const char *format,
	       ...) __attribute__((cold, format(printf, 5, 6)));

/* The usual ways to call error_set. Each returns -1. */
#define fail(err, code, ...) (error_set(err, code, 0, NULL, __VA_ARGS__), -1)
#define fail_errno(err, code, ...) (error_set(err, code, errno, NULL, __VA_ARGS__), -1)
#define fail_at(err, code, field, ...) (error_set(err, code, 0, field, __VA_ARGS__), -1)
#define fail_errno_at(err, code, field, ...) (error_set(err, code, errno, field, __VA_ARGS__), -1)

/* Formats a field, as in FIELD("mounts[%zu]", index). The text lasts until the end of the statement. */
#define FIELD(...) (error_format_field(__VA_ARGS__).text)
struct error_field {
	char text[ERROR_PATH_SIZE];
};
struct error_field error_format_field(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says what the user can do about the error. Call it before or after failing. */
void suggest(struct error *err, const char *format, ...) __attribute__((cold, format(printf, 2, 3)));

/* For a caller that knows more than the function that failed: puts "WORDS: " before the message. */
void error_prefix(struct error *err, const char *format, ...) __attribute__((cold, format(printf, 2, 3)));
#define fail_within(err, ...) (error_prefix(err, __VA_ARGS__), -1)

/* The same, when the caller knows which field it was working on. */
void error_blame(struct error *err, const char *field);
#define fail_within_field(err, field) (error_blame(err, field), -1)

/* The message without the field that heads it. */
const char *error_cause(const struct error *err);

/* Replaces the field that heads the message by label, or by nothing if that is null. err->path stays. */
void error_relabel(struct error *err, const char *label);

/* Copies an error that another process sent, trusting none of its bytes. Returns -1. */
int error_accept(struct error *err, const struct error *sent);

enum error_kind error_kind(const struct error *err);
const char *error_kind_name(const struct error *err);
const char *error_code_name(enum error_code code);
bool error_code_find(const char *name, enum error_code *code);
