/* Turns the caller's choices for a command's three streams into descriptors. */
#pragma once

#include "lib/call.h"

enum { STREAM_COUNT = 3 };

struct streams {
	int sent[STREAM_COUNT]; /* what the keeper gets: the caller's own descriptors, or those below */
	int made[STREAM_COUNT]; /* the command's end of a new pipe, or /dev/null; or -1 */
	int kept[STREAM_COUNT]; /* the caller's end of a new pipe, or -1 */
};

#define STREAMS_NONE ((struct streams){ .made = { -1, -1, -1 }, .kept = { -1, -1, -1 } })

/* Closes what was made and kept. Set a descriptor to -1 to take it. */
void streams_close(struct streams *streams);
#define scoped_streams __attribute__((cleanup(streams_close))) struct streams

/* Each choice is a descriptor, or one of the constants that cleat.h has for a stream. */
int streams_open(const struct call *call, const int choices[STREAM_COUNT], struct streams *streams);
