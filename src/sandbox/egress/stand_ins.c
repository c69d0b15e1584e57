#include "sandbox/egress/stand_ins.h"

#include <string.h>

#include "sandbox/network/layout.h"

/* Some programs take an address that ends in 0 for that of a network. */
enum { FIRST_NUMBER = LAYOUT_FIRST_NAME_NUMBER + 1 };

uint32_t stand_ins_number(struct stand_ins *stand_ins, const struct host_name *name)
{
	size_t index = 0;
	while (index < stand_ins->count && strcmp(stand_ins->names[index].text, name->text) != 0)
		index++;
	if (index == stand_ins->count) {
		index = stand_ins->next;
		stand_ins->next = (index + 1) % STAND_INS_MOST;
		stand_ins->count += stand_ins->count < STAND_INS_MOST;
		stand_ins->names[index] = *name;
	}
	return FIRST_NUMBER + (uint32_t)index;
}

struct destination stand_ins_find(const struct stand_ins *stand_ins, struct endpoint dialled)
{
	struct destination destination = { .endpoint = dialled };
	uint32_t number = layout_number(dialled.address);
	if (number >= FIRST_NUMBER && number - FIRST_NUMBER < stand_ins->count)
		destination.name = stand_ins->names[number - FIRST_NUMBER];
	return destination;
}
