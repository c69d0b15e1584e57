#include "sys/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The cause comes last in a message, so an overlong one loses its middle. */
static void error_store(struct error *err, const char *head, const char *tail)
{
	char text[sizeof(err->message)];
	size_t room = sizeof(text) - sizeof("...: ");
	int tail_length = (int)strnlen(tail, room / 2);
	int head_length = (int)strnlen(head, room - (size_t)tail_length);
	snprintf(text, sizeof(text), "%.*s%s%s%s", head_length, head, head[head_length] ? "..." : "",
		 *tail ? ": " : "", tail + strlen(tail) - tail_length);
	memcpy(err->message, text, sizeof(text));

	const char *colon = strstr(text, ": ");
	size_t length = colon ? (size_t)(colon - text) : 0;
	if (!islower((unsigned char)*text) || memchr(text, ' ', length))
		length = 0;
	snprintf(err->path, sizeof(err->path), "%.*s", (int)length, text);
}

void error_set(struct error *err, enum error_kind kind, int number, const char *format, ...)
{
	int saved = errno;
	char head[2 * sizeof(err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(head, sizeof(head), format, args);
	va_end(args);

	/* Engines match on the untranslated text, in lower case. */
	char cause[128] = "";
	const char *description = number ? strerrordesc_np(number) : "";
	snprintf(cause, sizeof(cause), "%s", description ? description : "unknown error");
	cause[0] = (char)tolower((unsigned char)cause[0]);

	err->kind = kind;
	err->number = number;
	error_store(err, head, cause);
	errno = saved;
}

void error_prefix(struct error *err, const char *format, ...)
{
	int saved = errno;
	char head[sizeof(err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(head, sizeof(head), format, args);
	va_end(args);
	error_store(err, head, err->message);
	errno = saved;
}

void suggest(struct error *err, const char *format, ...)
{
	int saved = errno;
	va_list args;
	va_start(args, format);
	vsnprintf(err->remedy, sizeof(err->remedy), format, args);
	va_end(args);
	errno = saved;
}

int error_accept(struct error *err, const struct error *sent)
{
	*err = *sent;
	if ((unsigned)err->kind > ERROR_STATE)
		err->kind = ERROR_SYSTEM;
	err->path[sizeof(err->path) - 1] = '\0';
	err->message[sizeof(err->message) - 1] = '\0';
	err->remedy[sizeof(err->remedy) - 1] = '\0';
	return -1;
}

const char *error_kind_name(enum error_kind kind)
{
	static const char *const names[] = {
		[ERROR_SYSTEM] = "system",
		[ERROR_CONFIG] = "config",
		[ERROR_HOST] = "host",
		[ERROR_STATE] = "state",
	};
	return names[kind];
}
