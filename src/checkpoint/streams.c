#include "checkpoint/streams.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/text/names.h"

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const char *streams_external(struct oci_arena *arena, const char *name)
{
	const char *inode = after(name, STREAM_NAME_SOCKET);
	if (inode)
		return oci_format(arena, "unix[%s", inode);
	return *name && !after(name, STREAM_NAME_PIPE) ? name : NULL;
}

bool streams_is_name(const char *name)
{
	static const char *const kinds[] = { STREAM_NAME_PIPE, STREAM_NAME_SOCKET, STREAM_NAME_TERMINAL,
					     STREAM_NAME_FILE };
	for (size_t i = 0; i < COUNT(kinds); i++) {
		const char *numbers = after(name, kinds[i]);
		if (numbers)
			return strcmp(numbers + strspn(numbers, "0123456789abcdef:"), "]") == 0;
	}
	return !*name;
}

const char *streams_key(const char *name)
{
	/*
	 * Under its whole name CRIU opens a file again, and wants the old size and mode. It first looks for
	 * the name as a path, less the leading slash, and takes what it finds there as it is.
	 */
	return after(name, STREAM_NAME_FILE) ? name + 1 : name;
}

int streams_replace(const struct oci_strings *names, int stream, int given, struct error *err)
{
	/* A pipe it always opens again, which in a file would start at the beginning. */
	struct stat st;
	const char *name = names->items[stream];
	if (stream != STREAM_INPUT && after(name, STREAM_NAME_PIPE) && fstat(given, &st) == 0 &&
	    S_ISREG(st.st_mode) && st.st_size) {
		suggest(err, "redirect it to a pipe, or to an empty file");
		return fail(err, ERROR_CONFLICT, "descriptor %d was a pipe, so its file would be overwritten",
			    stream);
	}

	/* The first of equal names serves them all, so it has to work both ways. That was /dev/null. */
	bool both_ways = stream == STREAM_INPUT && after(name, STREAM_NAME_FILE) &&
			 (strcmp(name, names->items[STREAM_OUTPUT]) == 0 ||
			  strcmp(name, names->items[STREAM_ERRORS]) == 0);
	int fd = both_ways ? open("/dev/null", O_RDWR | O_CLOEXEC) : fcntl(given, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot pass on descriptor %d", stream) : fd;
}
