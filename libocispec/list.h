/* The one way to build a list (OCI_LIST) whose length is not known beforehand. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

/*
 * Appends an item to *list, which may be zeroed or hold items from anywhere. The item is an expression or an
 * initialiser in braces. A zeroed item follows the last, so a list of strings suits execve. That holds only
 * if nobody has lowered count, which leaves the old items in place.
 *
 * The items may move, so earlier pointers to them go stale. Two copies of one list share their spare room, so
 * only one of them may be added to.
 */
#define list_add(arena, list, ...) \
	do { \
		__typeof__(list) list_ = (list); \
		__typeof__(*list_->items) item_ = __VA_ARGS__; \
		list_->items = oci_make_room(arena, list_->items, list_->count, &list_->room, \
					     sizeof(__typeof__(item_))); \
		list_->items[list_->count++] = item_; \
	} while (0)

/* The last item of a list that is not empty. */
#define list_last(list) (&(list)->items[(list)->count - 1])

/* For list_add: returns items, or a larger copy of them if *room does not allow for one more. */
void *oci_make_room(struct oci_arena *arena, void *items, size_t count, size_t *room, size_t size)
	__attribute__((returns_nonnull));
