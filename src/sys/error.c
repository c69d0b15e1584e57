#include "sys/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SEPARATOR ": "

/* The names are arrays, not pointers, so that the table needs no relocating when cleat starts. */
#define ROW(constant, name, kind, meaning) [ERROR_##constant] = { name, ERROR_KIND_##kind },
static const struct {
	char name[28];
	enum error_kind kind;
} codes[] = { ERROR_CODES(ROW) };

/* Sets the message to "HEAD: TAIL". The cause comes last, so an overlong message loses its middle. */
static void join_message(struct error *err, const char *head, const char *tail)
{
	char text[sizeof(err->message)];
	size_t room = sizeof(text) - sizeof("..." SEPARATOR);
	int tail_length = (int)strnlen(tail, room / 2);
	int head_length = (int)strnlen(head, room - (size_t)tail_length);
	snprintf(text, sizeof(text), "%.*s%s%s%s", head_length, head, head[head_length] ? "..." : "",
		 *tail ? SEPARATOR : "", tail + strlen(tail) - tail_length);
	memcpy(err->message, text, sizeof(text));
}

/* Writes "LABEL: " to text, or nothing if label is null. Returns its length. */
static size_t write_label(char text[static ERROR_PATH_SIZE + sizeof(SEPARATOR)], const char *label)
{
	if (!label) {
		*text = '\0';
		return 0;
	}
	return (size_t)sprintf(text, "%.*s" SEPARATOR, ERROR_PATH_SIZE - 1, label);
}

static void set_path(struct error *err, const char *field)
{
	/* memmove, because field may be err->path itself. */
	size_t length = field && *field != '-' ? strnlen(field, sizeof(err->path) - 1) : 0;
	if (length)
		memmove(err->path, field, length);
	err->path[length] = '\0';
}

void error_set(struct error *err, enum error_code code, int number, const char *field, const char *format,
	       ...)
{
	int saved = errno;
	char head[2 * sizeof(err->message)];
	size_t label_length = write_label(head, field);
	va_list args;
	va_start(args, format);
	vsnprintf(head + label_length, sizeof(head) - label_length, format, args);
	va_end(args);

	/* Engines match on the untranslated text of errno, in lower case. */
	char reason[128] = "";
	const char *description = number ? strerrordesc_np(number) : "";
	snprintf(reason, sizeof(reason), "%s", description ? description : "unknown error");
	reason[0] = (char)tolower((unsigned char)reason[0]);

	err->code = code;
	err->number = number;
	err->cause = label_length;
	set_path(err, field);
	join_message(err, head, reason);
	errno = saved;
}

struct error_field error_format_field(const char *format, ...)
{
	int saved = errno;
	struct error_field field;
	va_list args;
	va_start(args, format);
	vsnprintf(field.text, sizeof(field.text), format, args);
	va_end(args);
	errno = saved;
	return field;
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

void error_prefix(struct error *err, const char *format, ...)
{
	int saved = errno;
	char head[sizeof(err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(head, sizeof(head), format, args);
	va_end(args);
	join_message(err, head, err->message);
	err->cause = 0;
	errno = saved;
}

void error_blame(struct error *err, const char *field)
{
	error_prefix(err, "%.*s", ERROR_PATH_SIZE - 1, field);
	err->cause = strnlen(field, ERROR_PATH_SIZE - 1) + strlen(SEPARATOR);
	set_path(err, field);
}

const char *error_cause(const struct error *err)
{
	return err->message + strnlen(err->message, err->cause);
}

void error_relabel(struct error *err, const char *label)
{
	int saved = errno;
	char text[sizeof(err->message)];
	size_t label_length = write_label(text, label);
	/* As in join_message, it is the end of an overlong message that must survive. */
	const char *cause = error_cause(err);
	size_t length = strlen(cause);
	size_t kept = strnlen(cause, sizeof(text) - label_length - 1);
	memcpy(text + label_length, cause + length - kept, kept + 1);
	memcpy(err->message, text, label_length + kept + 1);
	err->cause = label_length;
	errno = saved;
}

int error_accept(struct error *err, const struct error *sent)
{
	*err = *sent;
	if ((unsigned)err->code >= ERROR_CODE_COUNT)
		err->code = ERROR_SYSTEM;
	err->path[sizeof(err->path) - 1] = '\0';
	err->message[sizeof(err->message) - 1] = '\0';
	err->remedy[sizeof(err->remedy) - 1] = '\0';
	return -1;
}

enum error_kind error_kind(const struct error *err)
{
	return codes[err->code].kind;
}

const char *error_kind_name(const struct error *err)
{
	static const char *const names[] = {
		[ERROR_KIND_SYSTEM] = "system",
		[ERROR_KIND_CONFIG] = "config",
		[ERROR_KIND_HOST] = "host",
		[ERROR_KIND_STATE] = "state",
	};
	return names[error_kind(err)];
}

const char *error_code_name(enum error_code code)
{
	return codes[code].name;
}

bool error_code_find(const char *name, enum error_code *code)
{
	for (enum error_code each = 0; each < ERROR_CODE_COUNT; each++)
		if (strcmp(codes[each].name, name) == 0) {
			*code = each;
			return true;
		}
	return false;
}
