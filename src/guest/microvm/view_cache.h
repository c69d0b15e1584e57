/*
 * What the guest's kernel remembers of the host's files. It trusts that for a second, which would hide from a
 * command what the host has just changed. And virtiofsd holds a descriptor for each such file, of which it
 * has only so many. So the kernel is made to forget before each command, and whenever it knows too many.
 */
#pragma once

#include "sandbox/guest/spec.h"
#include "sys/error.h"

/* The spec has to last. */
int view_cache_prepare(const struct guest_spec *spec, struct error *err);

/* Only between these two is the number of files watched, so that an idle guest sleeps. They nest. */
void view_cache_begin_command(void);
void view_cache_end_command(void);
