#include "config/process/program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libocispec/document.h"
#include "sys/fd.h"
#include "sys/text/path.h"

#define DEFAULT_SEARCH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { HEAD_SIZE = 8192, SCRIPT_LINE_SIZE = 256, MAX_INTERPRETERS = 5 };

/* 0, or the errno that execve would give. */
static int program_check(const char *path, bool *is_folder)
{
	struct stat st;
	if (stat(path, &st) < 0)
		return errno;
	*is_folder = S_ISDIR(st.st_mode);
	if (!S_ISREG(st.st_mode))
		return EACCES;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0 ? errno : 0;
}

/* Engines choose between exit codes 126 and 127 by the words of these messages. */
const char *program_find(struct oci_arena *arena, const char *name, const char *search, struct error *err)
{
	bool is_folder = false;
	if (strchr(name, '/')) {
		int number = program_check(name, &is_folder);
		if (number)
			error_set(err,
				  number == ENOENT ? ERROR_PROGRAM_NOT_FOUND : ERROR_PROGRAM_NOT_EXECUTABLE,
				  number, "process.args[0]", "cannot execute \"%s\"%s", name,
				  is_folder ? ", which is a directory" : "");
		return number ? NULL : name;
	}

	const char *refused = NULL;
	search = search ? search : DEFAULT_SEARCH;
	for (char *rest = oci_copy(arena, search, strlen(search)); rest;) {
		const char *folder = strsep(&rest, ":");
		const char *path = oci_format(arena, "%s/%s", *folder ? folder : ".", name);
		int number = program_check(path, &is_folder);
		if (!number)
			return path;
		if (number == EACCES && !refused && faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0)
			refused = path;
	}
	if (refused) {
		error_set(err, ERROR_PROGRAM_NOT_EXECUTABLE, EACCES, "process.args[0]",
			  "cannot execute \"%s\"", refused);
		return NULL;
	}
	error_set(err, ERROR_PROGRAM_NOT_FOUND, 0, "process.args[0]",
		  "\"%s\": executable file not found in $PATH", name);
	err->number = ENOENT;
	return NULL;
}

static const char *elf_loader(struct oci_arena *arena, const char *head, size_t length)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} file;
	union {
		Elf32_Phdr narrow;
		Elf64_Phdr wide;
	} segment;
	if (length < sizeof(file))
		return NULL;
	memcpy(&file, head, sizeof(file));
	bool wide = file.wide.e_ident[EI_CLASS] == ELFCLASS64;
	uint64_t next = wide ? file.wide.e_phoff : file.narrow.e_phoff;
	size_t step = wide ? sizeof(segment.wide) : sizeof(segment.narrow);

	for (unsigned left = wide ? file.wide.e_phnum : file.narrow.e_phnum; left && next <= length - step;
	     left--) {
		memcpy(&segment, head + next, step);
		next += step;
		uint64_t start = wide ? segment.wide.p_offset : segment.narrow.p_offset;
		if (segment.narrow.p_type == PT_INTERP && start < length)
			return oci_copy(arena, head + start, strnlen(head + start, length - (size_t)start));
	}
	return NULL;
}

const char *program_interpreter(struct oci_arena *arena, const char *head, size_t length)
{
	if (length >= SELFMAG && memcmp(head, ELFMAG, SELFMAG) == 0)
		return elf_loader(arena, head, length);
	const char *line = oci_copy(arena, head, length < SCRIPT_LINE_SIZE ? length : SCRIPT_LINE_SIZE);
	if (strncmp(line, "#!", 2) != 0)
		return NULL;
	line += 2 + strspn(line + 2, " \t");
	size_t name_length = strcspn(line, " \t\n");
	return name_length ? oci_copy(arena, line, name_length) : NULL;
}

static void suggest_format(const struct oci_text *head, struct error *err)
{
	if (strncmp(head->bytes, ELFMAG, SELFMAG) == 0)
		suggest(err, "use an image built for this machine's architecture");
	else if (strncmp(head->bytes, "\xef\xbb\xbf#!", 5) == 0)
		suggest(err, "save the script without a byte order mark");
	else
		suggest(err, "start a script with a line such as #!/bin/sh");
}

static bool is_regular(int dir, const char *name, struct stat *st)
{
	return fstatat(dir, name, st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 && S_ISREG(st->st_mode);
}

/*
 * Opens path if it is a regular file. This cannot use root_open, as a seccomp filter may be refusing openat2
 * by now. Instead realpath reads each link as text, and the kernel is then allowed to follow none. So no
 * magic link of /proc leads out of the root.
 */
static int open_regular(const char *path, struct stat *st)
{
	char real[PATH_MAX];
	if (!realpath(path, real))
		return -1;
	scoped_fd fd = open("/", O_PATH | O_CLOEXEC);
	for (char *rest = real + 1; rest && fd >= 0;) {
		scoped_fd dir = fd_take(&fd);
		const char *name = strsep(&rest, "/");
		int flags = rest ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
		if (rest || is_regular(dir, name, st))
			fd = openat(dir, name, flags | O_NOFOLLOW | O_CLOEXEC);
	}
	return fd >= 0 && is_regular(fd, "", st) ? fd_take(&fd) : -1;
}

/* A file of /proc looks regular, but has the size 0. Nothing is read from such a file. */
static bool read_head(struct oci_arena *arena, const char *path, struct oci_text *head)
{
	struct stat st;
	char *bytes = oci_alloc(arena, HEAD_SIZE + 1, 1);
	scoped_fd fd = open_regular(path, &st);
	if (fd < 0)
		return false;
	ssize_t length = st.st_size ? read(fd, bytes, HEAD_SIZE) : 0;
	*head = (struct oci_text){ bytes, (size_t)length };
	return length >= 0;
}

const char *program_read_interpreter(struct oci_arena *arena, const char *path)
{
	struct oci_text head;
	return read_head(arena, path, &head) ? program_interpreter(arena, head.bytes, head.length) : NULL;
}

/* As program_blame. *has_crlf is set if the culprit's name is spoilt by a carriage return. */
static const char *find_culprit(struct oci_arena *arena, const char *path, const char *cwd, int number,
				const char *place, bool *has_crlf, struct error *err)
{
	struct oci_text head;
	const char *culprit = path;
	for (int depth = 0; depth < MAX_INTERPRETERS; depth++) {
		if (!read_head(arena, path_from(arena, cwd, culprit), &head))
			break;
		const char *role = *head.bytes == '#' ? "interpreter" : "dynamic loader";
		culprit = program_interpreter(arena, head.bytes, head.length);
		if (number == ENOEXEC && *head.bytes != '#')
			suggest_format(&head, err);
		if (!culprit || number == ENOEXEC)
			break;

		bool is_folder = false;
		if (program_check(culprit, &is_folder) != number)
			continue;
		size_t length = strcspn(culprit, "\r");
		*has_crlf = culprit[length];
		if (*has_crlf)
			suggest(err, "the script has CRLF line ends: save it with LF");
		else if (number == ENOENT)
			suggest(err, "add the %s to the %s", role, place);
		return oci_format(arena, ": its %s \"%.*s%s\"", role, (int)length, culprit,
				  *has_crlf ? "\\r" : "");
	}
	return "";
}

const char *program_blame(struct oci_arena *arena, const char *path, const char *cwd, int number,
			  const char *place, struct error *err)
{
	return find_culprit(arena, path, cwd, number, place, &(bool){ false }, err);
}

int program_fail(struct oci_arena *arena, const char *path, const char *cwd, struct error *err)
{
	int number = errno;
	bool has_crlf = false;
	const char *cause = find_culprit(arena, path, cwd, number, "image", &has_crlf, err);
	if (number == E2BIG)
		suggest(err, "shorten process.args and process.env");
	enum error_code code = ERROR_PROGRAM_NOT_EXECUTABLE;
	if (number == ENOENT && has_crlf)
		code = ERROR_SCRIPT_HAS_CRLF;
	else if (number == ENOENT)
		code = *cause ? ERROR_INTERPRETER_NOT_FOUND : ERROR_PROGRAM_NOT_FOUND;
	error_set(err, code, number, "process.args[0]", "cannot execute \"%s\"%s", path, cause);
	return -1;
}
