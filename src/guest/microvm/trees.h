/* In the microVM, each command's tree is a cgroup, below one that has the limits for them all. See wall.h. */
#pragma once

#include "guest/wall.h"

int trees_prepare(struct oci_arena *arena, const struct guest_spec *spec, struct error *err);

struct wall_tree *tree_make(struct oci_arena *arena, uint64_t number, const struct order_settings *settings,
			    struct error *err);
int tree_enter(const struct wall_tree *tree, struct error *err);
void tree_kill(struct wall_tree *tree);
bool tree_is_empty(struct wall_tree *tree);
bool tree_holds(const struct wall_tree *tree, pid_t pid);
void tree_measure(const struct wall_tree *tree, struct note *end);
void tree_remove(struct wall_tree *tree);
