#include "sys/text/units.h"

#include <string.h>
#include <strings.h>

#include "sys/text/names.h"
#include "sys/text/number.h"

/* A number such as 1.5, kept as written so that scaling it loses nothing. */
struct decimal {
	uint64_t whole;
	const char *fraction;
	size_t places;
};

static bool decimal_scan(const char **cursor, struct decimal *number)
{
	*number = (struct decimal){ 0 };
	if (**cursor != '.' && !number_scan(cursor, INT64_MAX, &number->whole))
		return false;
	if (**cursor != '.')
		return true;
	number->fraction = *cursor + 1;
	number->places = strspn(number->fraction, "0123456789");
	*cursor = number->fraction + number->places;
	return number->places > 0;
}

/* Adds number times unit, rounded down, to *sum. Returns false if that exceeds INT64_MAX. */
static bool decimal_add(const struct decimal *number, uint64_t unit, uint64_t *sum)
{
	uint64_t part = 0;
	for (size_t place = number->places; place > 0; place--)
		part = (part + (uint64_t)(number->fraction[place - 1] - '0') * unit) / 10;

	uint64_t whole = 0;
	return !__builtin_mul_overflow(number->whole, unit, &whole) &&
	       !__builtin_add_overflow(*sum + part, whole, sum) && *sum <= INT64_MAX;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kKmMgGtTpP";
	struct decimal number;
	if (!decimal_scan(&text, &number))
		return false;

	uint64_t unit = 1;
	const char *prefix = *text ? strchr(prefixes, *text) : NULL;
	if (prefix) {
		unit <<= 10 * (1 + (prefix - prefixes) / 2);
		text += strcasecmp(text + 1, "ib") == 0 ? 2 : 1;
	} else if (number.places) {
		return false; /* more likely a forgotten unit than a wish for part of a byte */
	}

	uint64_t sum = 0;
	if ((*text && strcasecmp(text, "b") != 0) || !decimal_add(&number, unit, &sum))
		return false;
	*bytes = sum;
	return true;
}

/* Moves *cursor past a unit and returns its length in nanoseconds, or returns 0 if there is no unit. */
static uint64_t duration_scan_unit(const char **cursor)
{
	static const struct name units[] = {
		{ "ns", 1 },         { "us", 1000 },       { "\u00b5s", 1000 },    { "ms", 1000000 },
		{ "s", 1000000000 }, { "m", 60000000000 }, { "h", 3600000000000 }, { 0 },
	};
	for (const struct name *unit = units; unit->name; unit++) {
		size_t length = strlen(unit->name);
		if (strncmp(*cursor, unit->name, length) == 0) {
			*cursor += length;
			return unit->value;
		}
	}
	return 0;
}

bool units_parse_duration(const char *text, uint64_t *nanoseconds)
{
	uint64_t sum = 0;
	if (strcmp(text, "0") != 0) {
		do {
			struct decimal number;
			if (!decimal_scan(&text, &number))
				return false;
			uint64_t unit = duration_scan_unit(&text);
			if (!unit || !decimal_add(&number, unit, &sum))
				return false;
		} while (*text);
	}
	*nanoseconds = sum;
	return true;
}
