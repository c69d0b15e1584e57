/* The doctor's report for people. */
#pragma once

#include "doctor/exam.h"

/* These print to standard output. */
void exam_print_description(struct oci_arena *arena, const struct exam *exam);
void exam_print_findings(struct oci_arena *arena, const struct exam *exam);
