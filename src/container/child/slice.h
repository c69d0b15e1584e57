/* The scheduler's time slice, for the two processes that have to end a container on time. */
#pragma once

/*
 * Asks for the shortest, which makes a waking process run before a crowd of busy ones. It gains no more CPU
 * time by that. Linux before 6.12 ignores it. Children inherit it.
 */
void slice_shorten(void);
