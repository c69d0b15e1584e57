#include "cgroup/fs/text.h"

#include <string.h>

#include "sys/text/number.h"

bool cgroup_text_has(const char *list, const char *word, size_t length)
{
	while (*list) {
		size_t item = strcspn(list, ", \n");
		if (item == length && memcmp(list, word, length) == 0)
			return true;
		list += item + (list[item] != '\0');
	}
	return false;
}

bool cgroup_text_number(const char *text, uint64_t *value)
{
	uint64_t number = UINT64_MAX;
	if (strncmp(text, "max", 3) == 0)
		text += 3;
	else if (!number_scan(&text, UINT64_MAX, &number))
		return false;
	if (*text && *text != ' ' && *text != '\n')
		return false;
	*value = number;
	return true;
}

/* Finds the piece of text, between separators, that starts with key and mark. Returns what follows them. */
static const char *text_after(const char *text, char separator, const char *key, char mark)
{
	size_t length = strlen(key);
	while (strncmp(text, key, length) != 0 || text[length] != mark) {
		text = strchr(text, separator);
		if (!text)
			return NULL;
		text++;
	}
	return text + length + 1;
}

bool cgroup_text_keyed(const char *text, const char *key, uint64_t *value)
{
	const char *number = text_after(text, '\n', key, ' ');
	return number && cgroup_text_number(number, value);
}

const char *cgroup_text_pair(const char *line, const char *key)
{
	return text_after(line, ' ', key, '=');
}

bool cgroup_text_cpuset(const char *text, struct cgroup_cpuset *set)
{
	*set = (struct cgroup_cpuset){ 0 };
	return number_parse_list(text, set->mask, CGROUP_MAX_CPUS);
}

bool cgroup_cpuset_has(const struct cgroup_cpuset *set, unsigned member)
{
	return set->mask[member / LONG_BIT] >> member % LONG_BIT & 1;
}
