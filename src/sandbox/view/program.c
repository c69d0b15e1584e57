#include "sandbox/view/program.h"

#include <fcntl.h>
#include <string.h>

#include "config/process/program.h"
#include "sandbox/locate.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

enum { HEAD_SIZE = 4096 };

/* Returns whether place, which messages call subject, was reached through a link and is missing. */
static bool explain(struct oci_arena *arena, const char *subject, const struct location *place,
		    struct error *err)
{
	if (!place->links.count || location_exists(place))
		return false;
	/* Only the host can say where the links that the sandbox lacks go on to. */
	struct location target = locate_on_host(&(struct locator){ arena }, place->path);
	if (place->host_path || !location_exists(&target))
		suggest(err, "%s is a link to %s, which does not exist", subject, place->path);
	else if (target.links.count)
		suggest(err, "%s is a link to %s and on to %s: share both with --ro", subject, place->path,
			target.path);
	else
		suggest(err, "%s is a link to %s: share that with --ro", subject, place->path);
	return true;
}

/* A name that is missing from a linked folder, such as /bin, is not a link itself. */
static struct location locate_name(struct oci_arena *arena, const struct view *view, const char *path)
{
	struct location place = locate_in_view(arena, view, path);
	struct location folder =
		locate_in_view(arena, view, oci_copy(arena, path, (size_t)(strrchr(path, '/') - path)));
	if (location_exists(&folder) && folder.links.count == place.links.count)
		place.links = (struct oci_strings){ 0 };
	return place;
}

static const char *find_interpreter(struct oci_arena *arena, const char *host_path)
{
	struct oci_text head;
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || root_read(arena, root, host_path, HEAD_SIZE, &head) < 0)
		return NULL;
	return program_interpreter(arena, head.bytes, head.length);
}

void view_explain_link(const struct view *view, const char *program, const char *search, const char *cwd,
		       struct error *err)
{
	scoped_arena arena = { 0 };
	struct oci_strings folders = strings_split(&arena, strchr(program, '/') ? "." : search, ":");
	for_each(folder, folders) {
		const char *path = path_from(&arena, path_from(&arena, cwd, *folder), program);
		struct location place = locate_name(&arena, view, path);
		if (explain(&arena, path, &place, err))
			return;
		const char *interpreter =
			location_exists(&place) ? find_interpreter(&arena, place.host_path) : NULL;
		if (!interpreter)
			continue;
		place = locate_name(&arena, view, path_from(&arena, cwd, interpreter));
		explain(&arena, "the interpreter", &place, err);
		return;
	}
}
