#include "tests/unit/scratch.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "sys/fd.h"
#include "sys/file.h"

int scratch_enter(void **state)
{
	char *path = strdup("/tmp/cleat-unit.XXXXXX");
	*state = path;
	return path && mkdtemp(path) ? chdir(path) : -1;
}

int scratch_leave(void **state)
{
	int result = chdir("/") < 0 ? -1 : file_remove_tree(AT_FDCWD, *state);
	free(*state);
	return result;
}

void scratch_write(const char *path, const char *text)
{
	scoped_arena arena = { 0 };
	assert_int_equal(
		file_make_dirs(oci_format(&arena, "./%.*s", (int)(basename(path) - path), path), 0755), 0);
	scoped_fd fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	assert_int_equal(fd_write_all(fd, text, strlen(text)), 0);
}
