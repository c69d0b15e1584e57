/* The doctor's report for programs. A value that cannot be told is "unknown", and null means "none". */
#pragma once

#include "doctor/exam.h"
#include "libocispec/writer.h"

/* Each of these writes one object. */
void exam_json(struct oci_writer *out, const struct exam *exam);
void exam_json_status(struct oci_writer *out, const struct exam *exam);   /* without the checks */
void exam_json_requests(struct oci_writer *out, const struct exam *exam); /* only `requests` */
void exam_json_finding(struct oci_writer *out, const struct finding *finding);
