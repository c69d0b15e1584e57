#include "libocispec/keys.h"

#include <stdio.h>
#include <string.h>

#include "libocispec/unicode.h"

enum { LONGEST_GUESS = 48 };

static int lower(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

/*
 * Takes one character off key, and returns it in lower case. As in Go, two letters outside ASCII count as
 * ASCII ones: the long s and the Kelvin sign.
 */
static int fold_next(const char **key)
{
	const char *at = *key;
	if (at[0] == '\xc5' && at[1] == '\xbf') {
		*key += 2;
		return 's';
	}
	if (at[0] == '\xe2' && at[1] == '\x84' && at[2] == '\xaa') {
		*key += 3;
		return 'k';
	}
	*key += 1;
	return lower(*at);
}

static bool key_matches(const char *known, const char *key)
{
	for (; *known; known++)
		if (fold_next(&key) != lower(*known))
			return false;
	return !*key;
}

const struct oci_field *oci_key_find(const struct oci_schema *schema, const char *key)
{
	for (size_t i = 0; i < schema->count; i++)
		if (key_matches(schema->fields[i].key, key))
			return &schema->fields[i];
	return NULL;
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* How many edits turn a into b, ignoring case. Swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t edits[LONGEST_GUESS + 1][LONGEST_GUESS + 1] = { 0 };
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t best = i + j;
			if (i > 0 && j > 0) {
				best = edits[i - 1][j - 1] + (size_t)(lower(a[i - 1]) != lower(b[j - 1]));
				best = least(best, least(edits[i - 1][j], edits[i][j - 1]) + 1);
			}
			if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) &&
			    lower(a[i - 2]) == lower(b[j - 1]))
				best = least(best, edits[i - 2][j - 2] + 1U);
			edits[i][j] = (uint8_t)best;
		}
	}
	return edits[a_length][b_length];
}

const char *oci_key_closest(const struct oci_schema *schema, const char *key)
{
	size_t length = strlen(key);
	if (length > LONGEST_GUESS)
		return NULL;

	const char *closest = NULL;
	size_t to_beat = 2 + length / 5;
	for (size_t i = 0; i < schema->count; i++) {
		const char *known = schema->fields[i].key;
		size_t distance = edit_distance(key, length, known, strnlen(known, LONGEST_GUESS));
		if (distance < to_beat) {
			to_beat = distance;
			closest = known;
		}
	}
	return closest;
}

static bool is_plain(const char *key)
{
	size_t length = strspn(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
	return length > 0 && length < OCI_QUOTE_SIZE && !key[length];
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the document, which is capped */
static bool path_append(const struct oci_path *path, char *text, size_t size)
{
	if (!path)
		return true;
	if (!path_append(path->parent, text, size))
		return false;

	char step[OCI_QUOTE_SIZE + 2];
	char quoted[OCI_QUOTE_SIZE];
	if (!path->key)
		snprintf(step, sizeof(step), "[%zu]", path->index);
	else if (is_plain(path->key))
		snprintf(step, sizeof(step), "%s%s", path->parent ? "." : "", path->key);
	else
		snprintf(step, sizeof(step), "[%s]", oci_unicode_quote(path->key, strlen(path->key), quoted));

	size_t used = strlen(text);
	bool fits = used + strlen(step) + sizeof("...") <= size;
	snprintf(text + used, size - used, "%s", fits ? step : "...");
	return fits;
}

void oci_path_format(const struct oci_path *path, char *text, size_t size)
{
	text[0] = '\0';
	path_append(path, text, size);
}
