/* Sizes, durations, numbers and lists of them. */
#include <stdlib.h>

#include "sys/text/number.h"
#include "sys/text/units.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	uint64_t value = 0;
	int64_t signed_value = 0;
	if (units_parse_size(input.bytes, &value))
		assert(value <= INT64_MAX);
	if (units_parse_duration(input.bytes, &value))
		assert(value <= INT64_MAX);
	if (number_parse(input.bytes, UINT64_MAX, &value))
		assert(value == strtoull(input.bytes, NULL, 10));
	if (number_parse_signed(input.bytes, &signed_value))
		assert(signed_value == strtoll(input.bytes, NULL, 10));
	number_parse_list(input.bytes, oci_alloc(arena, 1024 / 8, 1), 1024);
}
