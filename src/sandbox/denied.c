#include "sandbox/denied.h"

#include "libocispec/list.h"

void denied_add_limits(struct oci_arena *arena, struct denied_list *list, const struct ending *ending)
{
	static const struct {
		const char *target, *remedy, *what;
	} limits[DENIAL_COUNT] = {
		[DENIAL_PIDS] = { "pids", "raise --pids, which counts threads too",
				  "a process or thread could not be started" },
		[DENIAL_FILE_SIZE] = { "fileSize", "raise --file-size",
				       "a file has reached the largest size" },
		[DENIAL_SCRATCH_SIZE] = { "tmpSize", "raise --tmp-size, or share a folder with --rw",
					  "/tmp or /dev/shm was full" },
	};
	for (size_t i = 0; i < DENIAL_COUNT; i++)
		if (ending->denials[i])
			list_add(arena, list,
				 { "limit", limits[i].target, ending->denials[i], limits[i].remedy,
				   .what = limits[i].what });
}

struct denied denied_from_refusal(struct oci_arena *arena, const struct refusal *refusal)
{
	const char *target = oci_format(arena, "%s", refusal->target.text);
	return (struct denied){
		.kind = "network",
		.target = target,
		.count = refusal->count,
		.remedy = oci_format(arena, "%s", refusal_remedy(refusal).text),
		.reason = refusal_reason_name(refusal->reason),
		.what = oci_format(arena, "%s could not be reached", target),
	};
}

void denied_add_refusals(struct oci_arena *arena, struct denied_list *list, const struct refusals *refusals)
{
	if (!refusals)
		return;
	for (const struct refusal *refusal = refusals->items; refusal < refusals->items + refusals->count;
	     refusal++)
		list_add(arena, list, denied_from_refusal(arena, refusal));
	if (refusals->unlisted)
		list_add(arena, list,
			 { "network", "(others)", refusals->unlisted,
			   "deal with those that are listed, and run it again", "unlisted",
			   .what = "more connections were refused" });
}

const char *denied_describe(struct oci_arena *arena, const struct ending *ending)
{
	enum { MOST_LINES = 10 };
	const struct denied_list *list = ending->explained;
	if (!list || (!list->count && !ending->status))
		return NULL;
	if (!list->count)
		return "cleat: the sandbox was not seen to refuse anything, so the cause is probably the command's own";
	const char *text = "cleat: the sandbox refused these, the most likely cause first:";
	for (size_t i = 0; i < list->count && i < MOST_LINES; i++)
		text = oci_format(arena, "%s\ncleat: %2zu. %s; %s", text, i + 1, list->items[i].what,
				  list->items[i].remedy);
	if (list->count > MOST_LINES)
		text = oci_format(arena, "%s\ncleat: and %zu more, which --report lists", text,
				  list->count - MOST_LINES);
	return text;
}
