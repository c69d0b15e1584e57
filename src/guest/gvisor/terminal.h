/*
 * gVisor cannot open /dev/tty, and has no mount namespaces. So a command with a terminal gets a copy of the
 * view as its root, in which that terminal is mounted on /dev/tty.
 */
#pragma once

#include "libocispec/arena.h"

/*
 * The agent's root has to be the view. folder is the copy's, below bundle_root, and terminal is a master
 * side. Returns -1 with errno set.
 */
int terminal_make_view(struct oci_arena *arena, int bundle_root, const char *folder, int terminal);

void terminal_remove_view(int bundle_root, const char *folder);
