/* The file of --report: one JSON object that says how the command has ended. */
#pragma once

#include "sandbox/options.h"
#include "supervise/ending.h"

struct report {
	int fd;         /* -1 for no report */
	bool is_stream; /* it is a descriptor of the caller's, which is never emptied */
	const char *path;
	enum sandbox_isolation isolation; /* that of the backend; it starts as the weakest */
};

/* The descriptor that a path such as /dev/fd/3 names, or -1. */
int report_find_stream(const char *path);

/*
 * Call it before anything runs, so that the command cannot send the report elsewhere by replacing its path.
 * path may be null, for no report.
 */
int report_open(const char *path, struct report *report, struct error *err);
void report_close(struct report *report);
#define scoped_report __attribute__((cleanup(report_close))) struct report

/* failure is null unless cleat itself has failed at operation. */
int report_write(struct oci_arena *arena, const struct report *report, const struct ending *ending,
		 const char *operation, const struct error *failure, struct error *err);

/* The two halves of that, for when the keeper and the holder of the file are different processes. */
const char *report_text(struct oci_arena *arena, enum sandbox_isolation isolation,
			const struct ending *ending, const char *operation, const struct error *failure);
int report_write_text(struct oci_arena *arena, const struct report *report, const char *text,
		      struct error *err);

/* The report's "outcome", if cleat itself has not failed. */
const char *report_outcome(const struct ending *ending);
