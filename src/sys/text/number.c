#include "sys/text/number.h"

#include <limits.h>
#include <string.h>

bool number_scan(const char **cursor, uint64_t max, uint64_t *value)
{
	const char *next = *cursor;
	uint64_t sum = 0;
	for (; *next >= '0' && *next <= '9'; next++)
		if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *next - '0', &sum))
			return false;
	if (next == *cursor || sum > max)
		return false;
	*cursor = next;
	*value = sum;
	return true;
}

bool number_parse(const char *text, uint64_t max, uint64_t *value)
{
	return number_scan(&text, max, value) && !*text;
}

bool number_parse_signed(const char *text, int64_t *value)
{
	bool negative = *text == '-';
	uint64_t magnitude = 0;
	if (!number_parse(text + negative, (uint64_t)INT64_MAX + negative, &magnitude))
		return false;
	*value = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

bool number_parse_list(const char *text, unsigned long *mask, size_t bits)
{
	for (;;) {
		uint64_t first = 0;
		text += strspn(text, " ");
		if (!number_scan(&text, bits - 1, &first))
			return false;
		uint64_t last = first;
		if (*text == '-') {
			text++;
			if (!number_scan(&text, bits - 1, &last) || last < first)
				return false;
		}
		for (uint64_t bit = first; bit <= last; bit++)
			mask[bit / LONG_BIT] |= 1UL << bit % LONG_BIT;
		text += strspn(text, " ");
		if (*text != ',')
			return !*text;
		text++;
	}
}
