/* One table of options drives parsing, --help and completion. */
#pragma once

#include <stddef.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"
#include "sys/text/names.h"

struct opt_value {
	const char *text;
	const struct name *choices;
	struct oci_arena *arena;
};

/* Stores the value in member. If it refuses, it must suggest a right value; the caller words the error. */
typedef bool opt_parser(const struct opt_value *value, void *member, struct error *err);

/* A table ends with a null name. */
struct opt {
	const char *name;
	char letter; /* or 0 */
	/* What help calls the value, or null for a switch. The descriptor of a "FILE" or "FD" is kept. */
	const char *value;
	const char *help;
	size_t offset;
	opt_parser *parse;
	const struct name *choices; /* for opt_choice, which points the member at the chosen row */
	const char *key; /* the JSON key that says the same, as the path of an error in the value; or null */
};

opt_parser opt_switch, opt_optional_switch, opt_text, opt_exact_text, opt_texts, opt_choice, opt_count,
	opt_ids, opt_u16, opt_u64, opt_i64;

/* The member's type selects the parser, so the two cannot disagree. */
/* clang-format off */
#define OPT(type, member) OPT_WITH(type, member, _Generic(((type *)0)->member, \
	bool: opt_switch, \
	struct oci_bool: opt_optional_switch, \
	const char *: opt_text, \
	struct oci_strings: opt_texts, \
	const struct name *: opt_choice, \
	unsigned: opt_count, \
	struct oci_u32s: opt_ids, \
	struct oci_u16: opt_u16, \
	struct oci_u64: opt_u64, \
	struct oci_i64: opt_i64))
/* clang-format on */
#define OPT_WITH(type, member, parser) .offset = offsetof(type, member), .parse = (parser)

/*
 * These two have to be named with OPT_WITH. opt_size stores bytes in a struct oci_i64, or -1 for no limit.
 * opt_duration stores nanoseconds in a struct oci_u64.
 */
opt_parser opt_size, opt_duration;

struct option_reader {
	struct oci_arena *arena;
	const char *const *words;     /* those not yet read, up to a null */
	bool help;                    /* -h or --help was seen; every table accepts them */
	bool ended;                   /* "--" was seen */
	const struct opt *unfinished; /* the last word was this option, and its value is missing */
	const char *unknown;          /* reading failed at this word, which is no option in the table */
};

/* Reads options into args, up to the next operand or the end. A null table has no options. */
int options_read(struct option_reader *reader, const struct opt *table, void *args, struct error *err);

/* The option that a word such as "--name", "-name=value" or "-n" stands for, or null. */
const struct opt *options_find(const struct opt *table, const char *word);

/* The name of the option that such a word is a likely slip for, or null. */
const char *options_closest(struct oci_arena *arena, const struct opt *table, const char *word);

/* Makes all remaining words operands. A "--" at this point is dropped, as it says the same. */
void options_end(struct option_reader *reader);
