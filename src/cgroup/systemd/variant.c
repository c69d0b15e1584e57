/* The org.systemd.property.* annotations, whose values are GVariant text. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup/systemd/properties.h"
#include "libocispec/list.h"
#include "sys/text/names.h"
#include "sys/text/number.h"

#define ANNOTATION "org.systemd.property."
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MICROSECONDS = 1000000 };

/* A number with no keyword has the first of these types. most_negative is 0 for an unsigned one. */
static const struct integer_type {
	const char *keyword, *type;
	uint64_t most, most_negative;
} integer_types[] = {
	{ "int32", "i", INT32_MAX, UINT64_C(1) << 31 },
	{ "int16", "n", INT16_MAX, UINT64_C(1) << 15 },
	{ "int64", "x", INT64_MAX, UINT64_C(1) << 63 },
	{ "byte", "y", UINT8_MAX },
	{ "uint16", "q", UINT16_MAX },
	{ "uint32", "u", UINT32_MAX },
	{ "uint64", "t", UINT64_MAX },
};

/* If word is at the cursor, moves past it and any white space after it. An empty word skips white space. */
static bool take(const char **cursor, const char *word)
{
	if (strncmp(*cursor, word, strlen(word)) != 0)
		return false;
	*cursor += strlen(word);
	*cursor += strspn(*cursor, " \t\r\n");
	return true;
}

static char unescape(char letter)
{
	if (letter == 'n')
		return '\n';
	if (letter == 't')
		return '\t';
	return letter;
}

/* Reads a quoted string into the buffer at *out, and moves *out past it. Returns the string, or null. */
static const char *take_string(const char **cursor, char **out)
{
	const char *at = *cursor;
	const char *start = *out;
	char quote = *at++;
	if (quote != '\'' && quote != '"')
		return NULL;
	for (; *at != quote; at++) {
		bool escaped = *at == '\\';
		at += escaped;
		if (!*at || (escaped && !strchr("\\'\"nt", *at)))
			return NULL;
		*(*out)++ = (char)(escaped ? unescape(*at) : *at);
	}
	*(*out)++ = '\0';
	*cursor = at + 1;
	take(cursor, "");
	return start;
}

static bool take_strings(struct oci_arena *arena, const char **cursor, char *out, struct oci_strings *texts)
{
	if (take(cursor, "]"))
		return true;
	do {
		const char *text = take_string(cursor, &out);
		if (!text)
			return false;
		list_add(arena, texts, text);
	} while (take(cursor, ","));
	return take(cursor, "]");
}

static bool take_integer(struct oci_arena *arena, const char **cursor, struct systemd_property *property)
{
	const struct integer_type *type = integer_types;
	for (size_t i = 0; i < COUNT(integer_types); i++) {
		if (take(cursor, integer_types[i].keyword) ||
		    take(cursor, oci_format(arena, "@%s", integer_types[i].type))) {
			type = &integer_types[i];
			break;
		}
	}
	bool negative = take(cursor, "-");
	/* GVariant writes octal and hexadecimal as C does. */
	if (!isdigit((unsigned char)**cursor))
		return false;
	char *end = NULL;
	errno = 0;
	uint64_t magnitude = strtoull(*cursor, &end, 0);
	if (errno || magnitude > (negative ? type->most_negative : type->most))
		return false;
	*cursor = end;
	property->type = type->type;
	property->number = negative ? 0 - magnitude : magnitude;
	return take(cursor, "");
}

bool systemd_variant_parse(struct oci_arena *arena, const char *text, struct systemd_property *property)
{
	char *out = oci_alloc(arena, strlen(text) + 1, 1);
	take(&text, "");
	if (take(&text, "@as") || *text == '[') {
		property->type = "as";
		return take(&text, "[") && take_strings(arena, &text, out, &property->texts) && !*text;
	}
	if (take(&text, "@s") || take(&text, "string") || *text == '\'' || *text == '"') {
		property->type = "s";
		property->text = take_string(&text, &out);
		return property->text && !*text;
	}
	if (take(&text, "@b") || take(&text, "boolean") || *text == 't' || *text == 'f') {
		property->type = "b";
		property->number = take(&text, "true");
		return (property->number || take(&text, "false")) && !*text;
	}
	return take_integer(arena, &text, property) && !*text;
}

static bool is_in_seconds(const char *name)
{
	size_t length = strlen(name);
	return length > strlen("Sec") && strcmp(name + length - strlen("Sec"), "Sec") == 0 &&
	       name[length - strlen("USec")] != 'U';
}

/* Reads seconds with a decimal point, such as 1.5. Digits beyond the microseconds are dropped. */
static bool parse_fraction(const char *text, uint64_t *microseconds)
{
	uint64_t whole = 0;
	if (!number_scan(&text, UINT64_MAX / MICROSECONDS - 1, &whole) || *text++ != '.')
		return false;
	*microseconds = whole * MICROSECONDS;
	for (uint64_t place = MICROSECONDS / 10; isdigit((unsigned char)*text); text++, place /= 10)
		*microseconds += place * (uint64_t)(*text - '0');
	return !*text;
}

static bool parse_whole_seconds(struct oci_arena *arena, const char *text, struct systemd_property *property)
{
	if (!systemd_variant_parse(arena, text, property))
		return false;
	bool is_integer = strchr("ynqiuxt", *property->type);
	return is_integer && !__builtin_mul_overflow(property->number, MICROSECONDS, &property->number);
}

/* Unit files have names such as TimeoutStopSec, but the bus has only TimeoutStopUSec, in microseconds. */
static bool convert_seconds(struct oci_arena *arena, const char *text, struct systemd_property *property)
{
	if (!parse_fraction(text, &property->number) && !parse_whole_seconds(arena, text, property))
		return false;
	property->name =
		oci_format(arena, "%.*sUSec", (int)(strlen(property->name) - strlen("Sec")), property->name);
	property->type = "t";
	return true;
}

int systemd_properties_annotate(struct oci_arena *arena, const struct oci_map *annotations,
				struct systemd_properties *properties, struct error *err)
{
	for_each(pair, *annotations) {
		if (strncmp(pair->key, ANNOTATION, strlen(ANNOTATION)) != 0)
			continue;
		struct systemd_property property = { .name = pair->key + strlen(ANNOTATION) };
		if (!*property.name || property.name[strspn(property.name, LETTERS)])
			return fail_at(err, ERROR_INVALID_VALUE, FIELD("annotations.%s", pair->key),
				       "a property's name has only letters");
		bool seconds = is_in_seconds(property.name);
		if (seconds && !convert_seconds(arena, pair->value, &property))
			return fail_at(err, ERROR_INVALID_VALUE, FIELD("annotations.%s", pair->key),
				       "expected seconds, not \"%s\"", pair->value);
		if (!seconds && !systemd_variant_parse(arena, pair->value, &property)) {
			suggest(err, "write it like true, uint64 5, 'text' or ['a.service']");
			return fail_at(err, ERROR_INVALID_VALUE, FIELD("annotations.%s", pair->key),
				       "cannot read the value \"%s\"", pair->value);
		}
		list_add(arena, properties, property);
	}
	return 0;
}
