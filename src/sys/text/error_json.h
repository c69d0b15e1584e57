/* An error as the members of a JSON object: the same keys in the log, in a report and in `check`. */
#pragma once

#include "libocispec/writer.h"
#include "sys/error.h"

/* Writes all but the message, which the log words and names differently. operation is the command's name. */
void error_json_members(struct oci_writer *out, const struct error *err, const char *operation);
