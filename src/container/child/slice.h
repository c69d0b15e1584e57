/* The scheduler's time slice, for the supervisor and the tiny init, which must end a container on time. */
#pragma once

/*
 * Asks for the shortest slice, so that this process runs ahead of a crowd of busy ones when it wakes. It
 * gains no more CPU time by that. Linux before 6.12 ignores the request. Children inherit the slice.
 */
void slice_shorten(void);
