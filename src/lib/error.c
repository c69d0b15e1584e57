#include "lib/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* All threads share this one, so it cannot name an operation. Nothing ever writes to it. */
static cleat_error no_memory = {
	.code = "out-of-memory",
	.kind = "system",
	.message = "out of memory",
	.number = ENOMEM,
};

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

cleat_error *error_copy(const cleat_error *draft)
{
	cleat_error copy = *draft;
	const char **texts[] = { &copy.code,  &copy.kind,    &copy.operation,
				 &copy.field, &copy.message, &copy.remedy };
	size_t count = sizeof(texts) / sizeof(texts[0]), size = sizeof(copy);
	for (size_t i = 0; i < count; i++)
		size += strlen(or_empty(*texts[i])) + 1;
	cleat_error *error = malloc(size);
	if (!error)
		return &no_memory;

	char *room = (char *)(error + 1);
	for (size_t i = 0; i < count; i++) {
		const char *text = or_empty(*texts[i]);
		*texts[i] = room;
		room = stpcpy(room, text) + 1;
	}
	*error = copy;
	return error;
}

const char *error_describe(int number)
{
	const char *text = strerrordesc_np(number);
	return text ? text : "Unknown error";
}

const char *cleat_error_code(const cleat_error *error)
{
	return error ? error->code : "";
}

const char *cleat_error_kind(const cleat_error *error)
{
	return error ? error->kind : "";
}

const char *cleat_error_operation(const cleat_error *error)
{
	return error ? or_empty(error->operation) : "";
}

int cleat_error_errno(const cleat_error *error)
{
	return error ? error->number : 0;
}

const char *cleat_error_field(const cleat_error *error)
{
	return error ? or_empty(error->field) : "";
}

const char *cleat_error_message(const cleat_error *error)
{
	return error ? error->message : "";
}

const char *cleat_error_remedy(const cleat_error *error)
{
	return error ? or_empty(error->remedy) : "";
}

void cleat_error_free(cleat_error *error)
{
	if (error != &no_memory)
		free(error);
}
