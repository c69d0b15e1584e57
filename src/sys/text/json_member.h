/* Members of the objects that scripts read: a key is always there, and null stands for none. */
#pragma once

#include "libocispec/writer.h"

/* Empty text is none too. */
void member_text(struct oci_writer *out, const char *key, const char *text);
void member_number(struct oci_writer *out, const char *key, bool known, uint64_t number);
void member_bool(struct oci_writer *out, const char *key, bool value);
void member_strings(struct oci_writer *out, const char *key, const struct oci_strings *strings);

/* These return present. If it is true, the caller fills the value and ends it. */
bool member_object(struct oci_writer *out, const char *key, bool present);
bool member_array(struct oci_writer *out, const char *key, bool present);
