/* The other paths at which the host's bind mounts show a file or folder. */
#pragma once

#include "sandbox/view/builder.h"

struct view_alias {
	const char *path;     /* on the host */
	const char *original; /* the guard's path, or the part of it that the alias shows */
};
struct view_aliases OCI_LIST(struct view_alias);

/* The first is the guard's own path. Of the others, only those that have to do with a bind are listed. */
int view_find_aliases(struct view_builder *builder, const struct view_guard *guard,
		      struct view_aliases *aliases);

/* The original of a path of the host that lies in the alias, or null if it lies elsewhere. */
const char *view_alias_original(struct oci_arena *arena, const struct view_alias *alias,
				const char *host_path);

/* Adds the links' other paths to the list, since a writable share may hold a link under any of them. */
int view_add_link_aliases(struct view_builder *builder, const struct sandbox_value *given,
			  struct oci_strings *links);
