#include "cli/options/options.h"

#include <string.h>

#include "libocispec/keys.h"
#include "libocispec/list.h"

static const struct opt *find_letter(const struct opt *table, char letter)
{
	for (const struct opt *opt = table; opt && opt->name; opt++)
		if (opt->letter == letter)
			return opt;
	return NULL;
}

/* One dash or two make no difference, as in Go programs: engines write both. */
static const char *without_dashes(const char *word)
{
	return word + (word[1] == '-' ? 2 : 1);
}

const struct opt *options_find(const struct opt *table, const char *word)
{
	const char *name = without_dashes(word);
	size_t length = strcspn(name, "=");
	if (length == 1)
		return find_letter(table, *name);
	for (const struct opt *opt = table; opt && opt->name; opt++)
		if (strncmp(opt->name, name, length) == 0 && !opt->name[length])
			return opt;
	return NULL;
}

const char *options_closest(struct oci_arena *arena, const struct opt *table, const char *word)
{
	const char *name = without_dashes(word);
	size_t length = strcspn(name, "=");
	/* Any two letters are close to any other two. */
	if (length <= 2)
		return NULL;
	/* The search for a misspelt JSON key does the work, given a schema with the options as its keys. */
	struct OCI_LIST(struct oci_field) fields = { 0 };
	for (const struct opt *opt = table; opt && opt->name; opt++)
		list_add(arena, &fields, { .key = opt->name });
	return oci_key_closest(&(struct oci_schema){ fields.items, fields.count },
			       oci_copy(arena, name, length));
}

/* value is what followed "=", or null. */
static int read_value(struct option_reader *reader, const struct opt *opt, const char *value, void *args,
		      struct error *err)
{
	if (!value && opt->value && !*reader->words) {
		reader->unfinished = opt;
		return fail(err, ERROR_BAD_USAGE, "option --%s requires an argument", opt->name);
	}
	if (!value)
		value = opt->value ? *reader->words++ : "true";
	struct opt_value given = { value, opt->choices, reader->arena };
	if (opt->parse(&given, (char *)args + opt->offset, err))
		return 0;
	/* A flag that has a key gives the code and the path that the key would, under its own message. */
	error_set(err, opt->key ? ERROR_INVALID_VALUE : ERROR_BAD_USAGE, 0, opt->key,
		  "invalid value \"%s\" for --%s", value, opt->name);
	error_relabel(err, NULL);
	return -1;
}

/* Whether word is several short options in one, such as -td. Only the last may take a value. */
static bool is_cluster(const struct opt *table, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		const struct opt *opt = find_letter(table, *letter);
		if (!opt || (opt->value && letter[1]))
			return false;
	}
	return true;
}

static int read_option(struct option_reader *reader, const struct opt *table, const char *word, void *args,
		       struct error *err)
{
	const struct opt *opt = options_find(table, word);
	if (opt) {
		const char *equals = strchr(word, '=');
		return read_value(reader, opt, equals ? equals + 1 : NULL, args, err);
	}
	if (!is_cluster(table, word)) {
		reader->unknown = word;
		return fail(err, ERROR_BAD_USAGE, "unknown option %.*s", (int)strcspn(word, "="), word);
	}
	for (const char *letter = word + 1; *letter; letter++)
		if (read_value(reader, find_letter(table, *letter), NULL, args, err) < 0)
			return -1;
	return 0;
}

int options_read(struct option_reader *reader, const struct opt *table, void *args, struct error *err)
{
	while (!reader->ended && *reader->words) {
		const char *word = *reader->words;
		if (word[0] != '-' || !word[1])
			break;
		reader->words++;
		const char *name = without_dashes(word);
		if (!*name)
			reader->ended = true;
		else if (strcmp(name, "help") == 0 || strcmp(name, "h") == 0)
			reader->help = true;
		else if (read_option(reader, table, word, args, err) < 0)
			return -1;
	}
	return 0;
}

void options_end(struct option_reader *reader)
{
	if (!reader->ended && *reader->words && strcmp(*reader->words, "--") == 0)
		reader->words++;
	reader->ended = true;
}
