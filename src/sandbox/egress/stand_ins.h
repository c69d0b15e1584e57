/*
 * An allowed name resolves, in the sandbox, to an address that stands for it (network/layout.h). That is how
 * the relay knows which name a connection is meant for, whatever protocol it speaks.
 */
#pragma once

#include "sandbox/network/host_name.h"

/*
 * Beyond this many, the name that has gone unasked the longest gives up its number. Its address then leads to
 * another allowed name.
 */
enum { STAND_INS_MOST = 8192 };

/* Begin with all zeros. */
struct stand_ins {
	uint64_t questions;
	uint64_t asked[STAND_INS_MOST]; /* the last question about each name, or 0 for a free place */
	struct host_name names[STAND_INS_MOST];
};

/* The name's number for layout_address. */
uint32_t stand_ins_number(struct stand_ins *stand_ins, const struct host_name *name);

/* What the sandbox has dialled, with the name if the address stands for one. */
struct destination stand_ins_find(const struct stand_ins *stand_ins, struct endpoint dialled);
