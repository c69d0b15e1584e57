/*
 * The cargo is a large part of cleat's binary that few commands read: the doctor's program. It would double
 * the cost of the sealed copy that self_protect may execute. So the copy has a hole in its place, and maps
 * those pages from the original, as it does a shared library's.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/document.h"

/* It is empty in a program that was linked without it, such as a unit test. */
struct oci_text cargo_bytes(void);

/* The part of the binary's file that a copy may leave out. */
struct cargo_hole {
	off_t start, end;
};
struct cargo_hole cargo_hole(void);

/* Before the copy is sealed: lets it inherit binary, and tells it the number. These two set errno. */
int cargo_hand_over(int binary, int copy);

/* In the copy, before all else: fills the hole, and closes the descriptor that was inherited for that. */
int cargo_take_over(void);
