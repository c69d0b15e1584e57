/*
 * One direction of a connection. It has a buffer only while it holds bytes, and reads no more until they have
 * gone.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { LANE_SIZE = 64 << 10 };

/* Begin with all zeros. */
struct lane {
	char *bytes;
	size_t sent, held; /* bytes[sent] up to bytes[held] wait to be written */
	bool has_ended;    /* its source has sent all */
	bool is_cut_short; /* its source has been reset, so the end of the data is an error */
	bool is_shut;      /* its target has been told of the end */
};

/* Adds what has arrived, up to most bytes in all. Returns how many that were, which may be 0, or -1. */
ssize_t lane_read(struct lane *lane, int source, size_t most);

/* Writes what the target takes, and passes the end on. Returns false, with errno, if the target has failed.
 */
bool lane_write(struct lane *lane, int target);

bool lane_is_empty(const struct lane *lane);
void lane_clear(struct lane *lane);
