#include "libocispec/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* calloc touches the whole of a block, so blocks are small, and a large allocation gets one of its own. */
enum { BLOCK_SIZE = 4 << 10, LARGE_ALLOCATION = BLOCK_SIZE / 4 };

struct oci_block {
	struct oci_block *next;
	size_t size;
	size_t used;
	alignas(max_align_t) char bytes[];
};

__attribute__((weak)) void oci_out_of_memory(void)
{
	abort();
}

static struct oci_block *arena_grow(struct oci_arena *arena, size_t needed)
{
	bool is_large = needed >= LARGE_ALLOCATION;
	size_t size = is_large ? needed : BLOCK_SIZE;
	struct oci_block *block = calloc(1, sizeof(*block) + size);
	if (!block)
		oci_out_of_memory();
	block->size = size;
	/* Allocations come from the first block, so one that is full at once goes second. */
	struct oci_block **place = is_large && arena->blocks ? &arena->blocks->next : &arena->blocks;
	block->next = *place;
	*place = block;
	ASAN_POISON_MEMORY_REGION(block->bytes, size);
	return block;
}

void *oci_alloc(struct oci_arena *arena, size_t count, size_t size)
{
	size_t wanted = 0;
	if (__builtin_mul_overflow(count, size, &wanted) || wanted > PTRDIFF_MAX / 2)
		oci_out_of_memory();

	/*
	 * Even an aligned size is rounded up, so that AddressSanitizer has a gap to guard after each
	 * allocation.
	 */
	size_t padded = (wanted | (alignof(max_align_t) - 1)) + 1;
	struct oci_block *block = arena->blocks;
	if (!block || block->size - block->used < padded)
		block = arena_grow(arena, padded);

	char *memory = block->bytes + block->used;
	block->used += padded;
	ASAN_UNPOISON_MEMORY_REGION(memory, wanted);
	return memory;
}

char *oci_copy(struct oci_arena *arena, const char *text, size_t length)
{
	return memcpy(oci_alloc(arena, length + 1, 1), text, length);
}

char *oci_format(struct oci_arena *arena, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length < 0)
		oci_out_of_memory();

	char *text = oci_alloc(arena, (size_t)length + 1, 1);
	va_start(args, format);
	vsnprintf(text, (size_t)length + 1, format, args);
	va_end(args);
	return text;
}

void oci_arena_free(struct oci_arena *arena)
{
	while (arena->blocks) {
		struct oci_block *block = arena->blocks;
		arena->blocks = block->next;
		free(block);
	}
}
