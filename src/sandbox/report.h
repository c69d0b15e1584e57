/* The file of --report: one JSON object that says how the program ended. */
#pragma once

#include "libocispec/arena.h"
#include "supervise/ending.h"
#include "sys/error.h"

struct result_file {
	int fd;         /* -1 for no report */
	bool is_stream; /* a descriptor of the caller's, which is never emptied */
	const char *path;
};

/* Before anything runs, so that only this descriptor decides where the report goes. path may be null. */
int result_open(const char *path, struct result_file *file, struct error *err);
void result_close(struct result_file *file);
#define scoped_result_file __attribute__((cleanup(result_close))) struct result_file

/* failure is null unless cleat itself has failed at operation. */
int result_write(struct oci_arena *arena, const struct result_file *file, const struct ending *ending,
		 const char *operation, const struct error *failure, struct error *err);
