/* All that the doctor reports: what the desk says, what can be measured from inside, and the checks. */
#pragma once

#include "doctor/connection.h"
#include "doctor/finding.h"
#include "doctor/status.h"

enum exam_unit { EXAM_COUNT, EXAM_BYTES, EXAM_SECONDS };

/* A limit that each process has for itself. */
struct exam_rlimit {
	const char *key, *label;
	enum exam_unit unit;
	bool is_known;
	struct oci_u64 value; /* absent if there is no limit */
};

struct exam_space {
	const char *path;
	struct oci_u64 size, free; /* absent if unknown */
};

struct exam {
	struct status status;
	struct exam_rlimit rlimits[3];
	struct oci_u64 processors; /* absent if unknown */
	struct exam_space spaces[2];
	struct oci_strings variables; /* their names, sorted */
	struct findings findings;
};

/* Makes no check, not even those of `expect`. */
struct exam exam_describe(struct oci_arena *arena);

/* Makes the checks of `expect`, and these. */
struct exam exam_perform(struct oci_arena *arena, struct findings findings, struct patience patience);
