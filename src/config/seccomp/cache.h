/* The runtime keeps compiled filters in the state root. Any fault in the cache counts as a miss. */
#pragma once

#include "config/seccomp/compile.h"

/*
 * An entry's name is this and its slot's number. No container id has an @. Other runtimes may share the state
 * root: runc takes every folder there for a container, and crun every name that does not start with a dot.
 */
#define SECCOMP_CACHE_PREFIX ".@seccomp-"

/* A key chooses one of the slots, and replaces what was there. These two bound the cache's size. */
enum { SECCOMP_CACHE_SLOTS = 64, SECCOMP_CACHE_ENTRY_SIZE = 128 * 1024 };

/* Everything that shapes a filter. An entry holds its whole key, so a collision of hashes is only a miss. */
struct seccomp_key {
	char *bytes;
	size_t length;
	uint64_t hash;
};

struct seccomp_key seccomp_cache_key(struct oci_arena *arena, const struct seccomp_plan *plan);

bool seccomp_cache_read(struct oci_arena *arena, int state_root, const struct seccomp_key *key,
			struct seccomp_filter *filter);

/* Returns -1 with errno set. */
int seccomp_cache_write(int state_root, const struct seccomp_key *key, const struct seccomp_filter *filter);
