/* Finding process.args[0] in the container, and saying why the kernel would not run it. */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/*
 * As the final user, in the working folder. search is the container's $PATH, or null. Returns null on
 * failure.
 */
const char *program_find(struct oci_arena *arena, const char *name, const char *search, struct error *err);

/* Words the errno of an execve. "No such file" often means the interpreter or the loader. Returns -1. */
int program_fail(struct oci_arena *arena, const char *path, const char *cwd, struct error *err);

/*
 * The same for any caller. Returns what to put after the path in a message, such as `: its interpreter
 * "/bin/sh"`, or "". Suggests a remedy, in which place is where the program's files are.
 */
const char *program_blame(struct oci_arena *arena, const char *path, const char *cwd, int number,
			  const char *place, struct error *err);

/* From the first bytes of a file: the interpreter on its #! line, or the loader of an ELF file; else null. */
const char *program_interpreter(struct oci_arena *arena, const char *head, size_t length);
