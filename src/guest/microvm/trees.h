/* In the microVM, each command's tree is a cgroup, below one that has the limits for them all. See wall.h. */
#pragma once

#include "guest/wall.h"

int trees_prepare(struct oci_arena *arena, const struct guest_spec *spec, struct error *err);

struct wall_tree *trees_make(struct oci_arena *arena, uint64_t number, const struct order_settings *settings,
			     struct error *err);
int trees_enter(const struct wall_tree *tree, struct error *err);
void trees_kill(struct wall_tree *tree);
bool trees_is_empty(struct wall_tree *tree);
bool trees_holds(const struct wall_tree *tree, pid_t pid);
void trees_measure(const struct wall_tree *tree, struct note *end);
void trees_remove(struct wall_tree *tree);
