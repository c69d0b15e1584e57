/* virtiofsd, which shows GUEST_VIEW to the guest. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"

/* Its arguments. It takes one client from listener. */
struct oci_strings file_server_arguments(struct oci_arena *arena, const struct guest_spec *spec,
					 int listener);

/* The namespaces that it has to be born in. */
#define FILE_SERVER_NAMESPACES (CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)

/* Readies the process that is to execute it. Returns -1 with errno set. */
int file_server_confine(struct oci_arena *arena, const struct guest_spec *spec);
