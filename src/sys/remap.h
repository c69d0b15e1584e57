/* Changing which file the running program is, without the cost of executing and linking it a second time. */
#pragma once

#include <stddef.h>

/* How much of our binary is loaded. Symbols and debug information follow, and are several times as large. */
size_t remap_loaded_size(void);

/*
 * Makes copy, which holds those bytes, the file that we run from and that /proc/self/exe leads to. Takes
 * CAP_SYS_ADMIN and a kernel built for checkpoints. The program is unharmed if it fails. One thread only.
 */
int remap_onto(int copy);
