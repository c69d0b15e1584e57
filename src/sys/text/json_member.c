#include "sys/text/json_member.h"

/* Writes the key, and null if there is no value. Returns present. */
static bool begin(struct oci_writer *out, const char *key, bool present)
{
	oci_write_key(out, key);
	if (!present)
		oci_write_null(out);
	return present;
}

void member_text(struct oci_writer *out, const char *key, const char *text)
{
	if (begin(out, key, text && *text))
		oci_write_string(out, text);
}

void member_number(struct oci_writer *out, const char *key, bool known, uint64_t number)
{
	if (begin(out, key, known))
		oci_write_u64(out, number);
}

void member_seconds(struct oci_writer *out, const char *key, bool known, uint64_t nanoseconds)
{
	uint64_t microseconds = nanoseconds / 1000;
	if (begin(out, key, known))
		oci_write_double(out, (double)microseconds / 1e6);
}

void member_bool(struct oci_writer *out, const char *key, bool value)
{
	oci_write_key(out, key);
	oci_write_bool(out, value);
}

void member_strings(struct oci_writer *out, const char *key, const struct oci_strings *strings)
{
	member_array(out, key, true);
	for_each(text, *strings)
		oci_write_string(out, *text);
	oci_write_end_array(out);
}

bool member_object(struct oci_writer *out, const char *key, bool present)
{
	if (begin(out, key, present))
		oci_write_begin_object(out);
	return present;
}

bool member_array(struct oci_writer *out, const char *key, bool present)
{
	if (begin(out, key, present))
		oci_write_begin_array(out);
	return present;
}
