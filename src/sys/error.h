/* An error is a fixed-size value: it needs no freeing, crosses a socket whole and is printed once. */
#pragma once

#include <errno.h>

enum error_kind {
	ERROR_SYSTEM, /* a system call failed, for a reason that fits none of the others */
	ERROR_CONFIG, /* fix the request */
	ERROR_HOST,   /* fix the machine */
	ERROR_STATE,  /* the container is not in a state that allows this */
};

struct error {
	enum error_kind kind;
	int number;     /* errno, or 0 */
	char path[256]; /* JSON path of the field at fault, or empty */
	char message[1024];
	char remedy[512];
};

void error_set(struct error *err, enum error_kind kind, int number, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/*
 * These return -1 and preserve errno. A message about a field starts with its JSON path and a colon,
 * which is where err->path comes from. The errno forms append errno's text.
 */
#define fail(err, kind, ...) (error_set(err, kind, 0, __VA_ARGS__), -1)
#define fail_config(err, ...) fail(err, ERROR_CONFIG, __VA_ARGS__)
#define fail_errno_as(err, kind, ...) (error_set(err, kind, errno, __VA_ARGS__), -1)
#define fail_errno(err, ...) fail_errno_as(err, ERROR_SYSTEM, __VA_ARGS__)

/* What the user can do about it. Call before or after failing; preserves errno. */
void suggest(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "PREFIX: " before the message, for a caller that knows which field it was working on. */
void error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define fail_within(err, ...) (error_prefix(err, __VA_ARGS__), -1)

/* Copies an error that another process sent, trusting none of its bytes. Returns -1. */
int error_accept(struct error *err, const struct error *sent);

const char *error_kind_name(enum error_kind kind);
