/* An arena hands out memory that is all freed at once. A zeroed arena is ready for use. */
#pragma once

#include <stddef.h>

struct oci_arena {
	struct oci_block *blocks;
};

/*
 * Called when memory runs out, which spares every caller a check.
 * It aborts, unless the program defines a function of this name itself.
 */
_Noreturn void oci_out_of_memory(void);

/* Zeroed room for count items. Never null, also for a count of zero. */
void *oci_alloc(struct oci_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define oci_new(arena, type, count) ((type *)oci_alloc(arena, count, sizeof(type)))

/* Copies length bytes, and adds a terminating zero. */
char *oci_copy(struct oci_arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));
char *oci_format(struct oci_arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));

void oci_arena_free(struct oci_arena *arena);
#define scoped_arena __attribute__((cleanup(oci_arena_free))) struct oci_arena
