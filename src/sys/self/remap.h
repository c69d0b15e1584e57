/*
 * Changes where /proc/self/exe leads, without the cost of executing and linking cleat a second time. The
 * runtime does this as it starts, before it has any child.
 */
#pragma once

#include <sys/types.h>

/* How much of our binary is loaded. Symbols and debug information follow, and are several times as large. */
size_t remap_loaded_size(void);

/* Where in our binary's file the byte at this address comes from, or 0 if it comes from nowhere in it. */
off_t remap_file_offset(const volatile void *address);

/*
 * Makes stand_in, which may be empty, the file that /proc/self/exe leads to. binary is the one that it leads
 * to now. It needs CAP_SYS_ADMIN and a kernel with CONFIG_CHECKPOINT_RESTORE. If it fails, the program can
 * carry on. Either way, *twin_mount may be set to the descriptor of a mount that is no longer needed, which
 * the caller has to close.
 */
int remap_exe(int binary, int stand_in, int *twin_mount);
