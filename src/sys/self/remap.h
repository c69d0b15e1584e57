/* Changing where /proc/self/exe leads, without the cost of executing and linking it a second time. */
#pragma once

#include <stddef.h>

/* How much of our binary is loaded. Symbols and debug information follow, and are several times as large. */
size_t remap_loaded_size(void);

/*
 * Makes stand_in, which may be empty, the file that /proc/self/exe leads to. binary is the one that it leads
 * to now. Takes CAP_SYS_ADMIN and a kernel built for checkpoints. The program is unharmed if it fails.
 * *twin_mount may get a descriptor that is of no more use, for the caller to close.
 */
int remap_exe(int binary, int stand_in, int *twin_mount);
