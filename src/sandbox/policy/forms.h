/*
 * A policy may write some values in a form that no flag has: a number for a size or a time, and an object for
 * the environment. This puts them as the flag would, so that each option still has one parser.
 */
#pragma once

#include "libocispec/tree.h"

/* Returns a copy of the policy in which a count such as 8.0, an integer to JSON Schema, has no fraction. */
const struct oci_node *policy_unify_counts(struct oci_arena *arena, const struct oci_node *policy);

/* Returns a copy of the policy in which they are strings and an array, or null with error filled. */
const struct oci_node *policy_unify_forms(struct oci_arena *arena, const struct oci_node *policy,
					  struct oci_error *error);
