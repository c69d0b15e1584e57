/*
 * Finds process.args[0] in the container, and says why the kernel would not run a program. Nothing here is
 * planned, as it all depends on the image.
 */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/*
 * In the child, once it has its final user and working folder. search is the container's $PATH, or null.
 * Returns the program's path, or null on failure.
 */
const char *program_find(struct oci_arena *arena, const char *name, const char *search, struct error *err);

/*
 * In the child. Turns the errno of a failed execve into an error, and returns -1. ENOENT often means that the
 * interpreter or the dynamic loader is missing, and the message then names that.
 */
int program_fail(struct oci_arena *arena, const char *path, const char *cwd, struct error *err);

/*
 * The part of program_fail that hooks use too, in any process. number is the errno. Returns what to put after
 * the path in a message, such as `: its interpreter "/bin/sh"`, or "". It may suggest a remedy, in which
 * place ("image" or "host") says where to add a missing file.
 */
const char *program_blame(struct oci_arena *arena, const char *path, const char *cwd, int number,
			  const char *place, struct error *err);

/* From the first bytes of a file: the interpreter on its #! line, or the loader of an ELF file; else null. */
const char *program_interpreter(struct oci_arena *arena, const char *head, size_t length);

/* The same for the file at an absolute path. It follows no magic link of /proc. */
const char *program_read_interpreter(struct oci_arena *arena, const char *path);
