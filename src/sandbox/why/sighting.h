/*
 * What the watcher has seen a command try in vain, as a bounded list. A sighting is only a candidate: whether
 * the host has what the sandbox lacks is for the keeper to find out.
 */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

enum sighting_kind {
	/* The text of these is a path of the sandbox, with no link in it. */
	SIGHTING_MISSING,
	SIGHTING_HIDDEN,
	SIGHTING_READ_ONLY,
	/* The text of the rest is given. */
	SIGHTING_CALL,       /* the call's name */
	SIGHTING_FALLBACK,   /* the same, for a call that programs try, and then mostly do without */
	SIGHTING_HOST,       /* HOST or HOST:PORT, in a sandbox with no way out; empty if it is not known */
	SIGHTING_LOOPBACK,   /* a port of the loopback at which nothing listens inside */
	SIGHTING_OPEN_FILES, /* empty */
	SIGHTING_KIND_COUNT,
};

/* What was to be done with a path, from the least telling to the most. */
enum path_use { PATH_LOOK, PATH_TEST_WRITE, PATH_READ, PATH_RUN, PATH_WRITE, PATH_USE_COUNT };

enum { SIGHTING_LONGEST = 511, SIGHTINGS_MOST = 512 };

struct sighting {
	enum sighting_kind kind;
	enum path_use use;
	uint32_t is_named; /* the path is on the command line of the process, so this was no routine probe */
	uint32_t permit;   /* the enum sandbox_permit that would allow the call, or 0 */
	uint64_t count;
	uint64_t turn; /* a later sighting has a higher one */
	char text[SIGHTING_LONGEST + 1];
};

struct sightings OCI_LIST(struct sighting);

/* A failure's cause is mostly among the last things tried, so in a full list the oldest gives way. */
void sightings_add(struct oci_arena *arena, struct sightings *sightings, const struct sighting *sighting);

/* Whether a sighting that has come from the watcher is well-formed. */
bool sighting_is_valid(const struct sighting *sighting);
