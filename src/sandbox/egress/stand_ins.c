#include "sandbox/egress/stand_ins.h"

#include <string.h>

#include "sandbox/network/layout.h"

/* Some programs take an address that ends in 0 or 255 for that of a network, so those are left out. */
enum { BLOCK = 256, USED_OF_BLOCK = BLOCK - 2 };

static uint32_t number_of(size_t index)
{
	return (uint32_t)(LAYOUT_FIRST_NAME_NUMBER + index / USED_OF_BLOCK * BLOCK + index % USED_OF_BLOCK +
			  1);
}

/* The name's own place, or else a free one, or else that of the name which has gone unasked the longest. */
static size_t find_place(const struct stand_ins *stand_ins, const struct host_name *name)
{
	size_t stalest = 0;
	for (size_t i = 0; i < STAND_INS_MOST; i++) {
		if (!stand_ins->asked[i] || strcmp(stand_ins->names[i].text, name->text) == 0)
			return i;
		if (stand_ins->asked[i] < stand_ins->asked[stalest])
			stalest = i;
	}
	return stalest;
}

uint32_t stand_ins_number(struct stand_ins *stand_ins, const struct host_name *name)
{
	size_t index = find_place(stand_ins, name);
	stand_ins->names[index] = *name;
	stand_ins->asked[index] = ++stand_ins->questions;
	return number_of(index);
}

struct destination stand_ins_find(const struct stand_ins *stand_ins, struct endpoint dialled)
{
	struct destination destination = { .endpoint = dialled };
	uint32_t number = layout_number(dialled.address);
	uint32_t offset = number - number_of(0);
	size_t index = (size_t)offset / BLOCK * USED_OF_BLOCK + offset % BLOCK;
	if (index < STAND_INS_MOST && number_of(index) == number)
		destination.name = stand_ins->names[index];
	return destination;
}
