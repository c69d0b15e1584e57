/* In gVisor a command's tree is a cgroup of the pids controller. These are functions of struct wall_inside.
 */
#pragma once

#include "guest/wall.h"

struct wall_tree {
	const char *folder, *members; /* of its cgroup */
	const char *own_view;         /* null unless it has a terminal: see terminal.h */
};

/* Mounts the cgroups outside the view, in a folder that is closed to commands. pids is the limit on all
 * commands. */
int tree_set_up(uint64_t pids, struct error *err);

struct wall_tree *tree_make(struct oci_arena *arena, uint64_t number, const struct order_settings *settings,
			    struct error *err);
int tree_enter(const struct wall_tree *tree, struct error *err);
void tree_kill(struct wall_tree *tree);
bool tree_is_empty(struct wall_tree *tree);
bool tree_holds(const struct wall_tree *tree, pid_t pid);
void tree_remove(struct wall_tree *tree);
