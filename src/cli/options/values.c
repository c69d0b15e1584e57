/* The parsers that option tables name, one for each type of member. */
#include <inttypes.h>
#include <string.h>

#include "cli/options/options.h"
#include "libocispec/list.h"
#include "sys/text/number.h"
#include "sys/text/units.h"

/* opt_count reads descriptors and counts of them. This is the kernel's default ceiling on those. */
enum { LARGEST_COUNT = 1 << 20 };

static bool read_number(const char *text, uint64_t max, uint64_t *number, struct error *err)
{
	if (number_parse(text, max, number))
		return true;
	suggest(err, "give a whole number from 0 to %" PRIu64, max);
	return false;
}

bool opt_switch(const struct opt_value *value, void *member, struct error *err)
{
	static const struct name truths[] = { { "true", 1 }, { "false", 0 }, { "1", 1 }, { "0", 0 }, { 0 } };
	const struct name *truth = names_find(truths, value->text);
	if (truth)
		*(bool *)member = truth->value;
	else
		suggest(err, "give true, false or no value");
	return truth;
}

bool opt_optional_switch(const struct opt_value *value, void *member, struct error *err)
{
	struct oci_bool *flag = member;
	flag->set = true;
	return opt_switch(value, &flag->value, err);
}

/* Empty text is the same as none: callers of runc rely on that. */
bool opt_text(const struct opt_value *value, void *member, struct error *err)
{
	(void)err;
	*(const char **)member = *value->text ? value->text : NULL;
	return true;
}

bool opt_exact_text(const struct opt_value *value, void *member, struct error *err)
{
	(void)err;
	*(const char **)member = value->text;
	return true;
}

bool opt_texts(const struct opt_value *value, void *member, struct error *err)
{
	(void)err;
	struct oci_strings *list = member;
	list_add(value->arena, list, value->text);
	return true;
}

bool opt_choice(const struct opt_value *value, void *member, struct error *err)
{
	const struct name **choice = member;
	*choice = names_convert(value->choices, value->text, err, "option");
	return *choice;
}

bool opt_count(const struct opt_value *value, void *member, struct error *err)
{
	uint64_t number = 0;
	bool valid = read_number(value->text, LARGEST_COUNT, &number, err);
	*(unsigned *)member = (unsigned)number;
	return valid;
}

bool opt_ids(const struct opt_value *value, void *member, struct error *err)
{
	/* To the kernel, the highest id means "leave it as it is". */
	uint64_t number = 0;
	if (!read_number(value->text, UINT32_MAX - 1, &number, err))
		return false;
	struct oci_u32s *list = member;
	list_add(value->arena, list, (uint32_t)number);
	return true;
}

bool opt_u16(const struct opt_value *value, void *member, struct error *err)
{
	uint64_t number = 0;
	bool valid = read_number(value->text, UINT16_MAX, &number, err);
	*(struct oci_u16 *)member = (struct oci_u16){ valid, (uint16_t)number };
	return valid;
}

bool opt_u64(const struct opt_value *value, void *member, struct error *err)
{
	struct oci_u64 *number = member;
	number->set = read_number(value->text, UINT64_MAX, &number->value, err);
	return number->set;
}

bool opt_i64(const struct opt_value *value, void *member, struct error *err)
{
	struct oci_i64 *number = member;
	number->set = number_parse_signed(value->text, &number->value);
	if (!number->set)
		suggest(err, "give a whole number");
	return number->set;
}

bool opt_size(const struct opt_value *value, void *member, struct error *err)
{
	uint64_t bytes = 0;
	bool unlimited = strcmp(value->text, "-1") == 0;
	if (!unlimited && !units_parse_size(value->text, &bytes)) {
		suggest(err, "give a size such as 4096, 64M or 1.5G, or -1 for no limit");
		return false;
	}
	*(struct oci_i64 *)member = (struct oci_i64){ true, unlimited ? -1 : (int64_t)bytes };
	return true;
}

bool opt_duration(const struct opt_value *value, void *member, struct error *err)
{
	struct oci_u64 *duration = member;
	duration->set = units_parse_duration(value->text, &duration->value) && duration->value > 0;
	if (!duration->set)
		suggest(err, "give a duration greater than 0, such as 100ms, 0.5s or 1m30s");
	return duration->set;
}
