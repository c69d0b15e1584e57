/* Writes the members of JSON objects that scripts read. The key is always written, with null for no value. */
#pragma once

#include "libocispec/writer.h"

/* Writes null if text is null or empty. */
void member_text(struct oci_writer *out, const char *key, const char *text);
void member_number(struct oci_writer *out, const char *key, bool known, uint64_t number);
/* Writes nanoseconds as seconds, cut to whole microseconds. */
void member_seconds(struct oci_writer *out, const char *key, bool known, uint64_t nanoseconds);
void member_bool(struct oci_writer *out, const char *key, bool value);
void member_strings(struct oci_writer *out, const char *key, const struct oci_strings *strings);

/* These return present. If it is true, the caller fills the value and ends it. */
bool member_object(struct oci_writer *out, const char *key, bool present);
bool member_array(struct oci_writer *out, const char *key, bool present);
