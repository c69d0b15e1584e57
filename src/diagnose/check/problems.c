#include "diagnose/check/problems.h"

#include <stdlib.h>
#include <string.h>

#include "sys/json_file.h"

/* Whether one path is the other, or lies within it. */
static bool is_nested(const char *a, const char *b)
{
	size_t shared = strlen(a) < strlen(b) ? strlen(a) : strlen(b);
	return shared && strncmp(a, b, shared) == 0 && strchr(".[", a[shared] ? a[shared] : b[shared]);
}

void problems_add(void *collector, const struct error *err)
{
	struct problems *problems = ((struct collector *)collector)->problems;
	/* A value that could not be read is absent to the planner, which need not complain of it again. */
	for_each(known, *problems)
		if (strcmp(known->message, err->message) == 0 ||
		    (*err->path && is_nested(known->path, err->path) && strstr(err->message, " is required")))
			return;
	if (problems->count < MAX_PROBLEMS)
		problems->items[problems->count++] = *err;
}

void problems_add_warning(void *collector, const struct log_entry *entry)
{
	struct error err = { 0 };
	error_set(&err, ERROR_WARNING, 0, entry->field, "%s", entry->text);
	if (entry->level == LOG_LEVEL_WARNING)
		problems_add(collector, &err);
}

static void add_wrong_value(void *collector, const struct oci_error *cause)
{
	struct error err = { 0 };
	error_set(&err, ERROR_INVALID_VALUE, 0, cause->path, "%s", cause->message);
	problems_add(collector, &err);
}

static void add_unknown_key(void *collector, const char *path, const char *closest)
{
	struct error err = { 0 };
	error_set(&err, ERROR_UNKNOWN_KEY, 0, path, "unknown key, which would be ignored");
	if (closest)
		suggest(&err, "did you mean %s?", closest);
	else
		suggest(&err, "remove it");
	problems_add(collector, &err);
}

bool problems_touch(const struct collector *collector, const char *path)
{
	for_each(known, *collector->problems)
		if (is_nested(known->path, path))
			return true;
	return false;
}

bool problems_parse(struct collector *collector, const char *name, struct bundle *bundle)
{
	struct oci_observer observer = { add_unknown_key, add_wrong_value, collector };
	struct oci_error cause = { 0 };
	if (oci_read(collector->arena, &oci_config_schema, bundle->text, &bundle->config, &observer,
		     &cause) == 0 ||
	    (!cause.line && *cause.path && collector->problems->count))
		return bundle->config.linux_.namespaces.items || !*cause.path ||
		       !problems_touch(collector, "linux.namespaces");
	struct error err = { 0 };
	json_file_fail(&err, name, &cause);
	problems_add(collector, &err);
	return false;
}

/* A part of a config that the planner can do without: the items of a list, or an object as a whole. */
struct part {
	const char *path;
	size_t offset;
	size_t size; /* of an item, or of the object */
	enum { LIST, MAP, OBJECT } shape;
};
#define MEMBER(member) (((struct oci_config *)0)->member)
#define ITEMS(path, member, shape) \
	{ \
		path, offsetof(struct oci_config, member), sizeof(*MEMBER(member).items), shape \
	}
#define WHOLE(path, member) \
	{ \
		path, offsetof(struct oci_config, member), sizeof(MEMBER(member)), OBJECT \
	}

/* NOLINTBEGIN(bugprone-sizeof-expression): some items are pointers */
static const struct part parts[] = {
	ITEMS("mounts", mounts, LIST),
	ITEMS("process.env", process.env, LIST),
	ITEMS("process.rlimits", process.rlimits, LIST),
	ITEMS("hooks.prestart", hooks.prestart, LIST),
	ITEMS("hooks.createRuntime", hooks.create_runtime, LIST),
	ITEMS("hooks.createContainer", hooks.create_container, LIST),
	ITEMS("hooks.startContainer", hooks.start_container, LIST),
	ITEMS("hooks.poststart", hooks.poststart, LIST),
	ITEMS("hooks.poststop", hooks.poststop, LIST),
	ITEMS("linux.namespaces", linux_.namespaces, LIST),
	ITEMS("linux.devices", linux_.devices, LIST),
	ITEMS("linux.maskedPaths", linux_.masked_paths, LIST),
	ITEMS("linux.readonlyPaths", linux_.readonly_paths, LIST),
	ITEMS("linux.seccomp.syscalls", linux_.seccomp.syscalls, LIST),
	ITEMS("linux.resources.devices", linux_.resources.devices, LIST),
	ITEMS("linux.resources.hugepageLimits", linux_.resources.hugepage_limits, LIST),
	ITEMS("linux.resources.unified", linux_.resources.unified, MAP),
	ITEMS("linux.sysctl", linux_.sysctl, MAP),
	ITEMS("linux.netDevices", linux_.net_devices, MAP),
	WHOLE("hostname", hostname),
	WHOLE("domainname", domainname),
	WHOLE("process.oomScoreAdj", process.oom_score_adj),
	WHOLE("process.scheduler", process.scheduler),
	WHOLE("process.ioPriority", process.io_priority),
	WHOLE("process.execCPUAffinity", process.exec_cpu_affinity),
	WHOLE("linux.memoryPolicy", linux_.memory_policy),
	WHOLE("linux.rootfsPropagation", linux_.rootfs_propagation),
	WHOLE("linux.cgroupsPath", linux_.cgroups_path),
	WHOLE("linux.resources.memory", linux_.resources.memory),
	WHOLE("linux.resources.cpu", linux_.resources.cpu),
	WHOLE("linux.resources.pids", linux_.resources.pids),
	WHOLE("linux.resources.blockIO", linux_.resources.block_io),
	WHOLE("linux.resources.network", linux_.resources.network),
	WHOLE("linux.resources.rdma", linux_.resources.rdma),
};
/* NOLINTEND(bugprone-sizeof-expression) */

struct list OCI_LIST(char);

struct pruning {
	struct collector *collector;
	struct oci_config config; /* what the planner reads */
	struct oci_config next;   /* and that without what it has objected to */
	size_t removed[COUNT(parts)];
	bool changed;
};

static void remove_item(struct oci_arena *arena, struct list *list, size_t size, size_t index)
{
	char *items = oci_alloc(arena, list->count, size);
	memcpy(mempcpy(items, list->items, index * size), list->items + (index + 1) * size,
	       (list->count - index - 1) * size);
	*list = (struct list){ items, list->count - 1 };
}

/* The item of a map that the message is about: the one with the longest key in it. */
static size_t find_key(const struct list *list, size_t size, const char *message)
{
	size_t found = list->count;
	size_t longest = 0;
	for (size_t i = 0; i < list->count; i++) {
		const char *key = NULL;
		memcpy(&key, list->items + i * size, sizeof(key));
		if (strlen(key) >= longest && strstr(message, key)) {
			found = i;
			longest = strlen(key);
		}
	}
	return found;
}

static void prune(struct pruning *pruning, const struct part *part, struct error *err)
{
	struct oci_arena *arena = pruning->collector->arena;
	char *member = (char *)&pruning->next + part->offset;
	if (part->shape == OBJECT) {
		pruning->changed |= memcmp(member, oci_alloc(arena, part->size, 1), part->size) != 0;
		memset(member, 0, part->size);
		return;
	}

	struct list list;
	memcpy(&list, member, sizeof(list));
	char *rest = err->path + strlen(part->path);
	size_t index = part->shape == MAP ? find_key(&list, part->size, err->message + strlen(part->path))
		       : *rest == '['     ? strtoul(rest + 1, &rest, 10)
					  : list.count;
	if (index >= list.count)
		return;
	remove_item(arena, &list, part->size, index);
	memcpy(member, &list, sizeof(list));
	pruning->changed = true;

	/* Lists are planned in order, so all that were removed came before this item. */
	size_t *removed = &pruning->removed[part - parts];
	if (part->shape != LIST)
		return;
	struct error_field field = error_format_field("%s[%zu%s", part->path, index + (*removed)++, rest);
	error_relabel(err, NULL);
	error_blame(err, field.text);
}

/* The planner cannot do without these two, so it gets others in their place. */
static void replace_command(struct pruning *pruning, const char *path)
{
	struct oci_process *process = &pruning->next.process;
	if (is_nested(path, "process.args")) {
		process->args =
			(struct oci_strings){ oci_new(pruning->collector->arena, const char *, 2), 1 };
		*process->args.items = "true";
		pruning->changed = true;
	} else if (is_nested(path, "process.cwd")) {
		process->cwd = "/";
		pruning->changed = true;
	}
}

static void take_problem(void *context, const struct error *given)
{
	struct pruning *pruning = context;
	struct error err = *given;
	for (const struct part *part = parts; part < parts + COUNT(parts); part++) {
		size_t length = strlen(part->path);
		if (strncmp(err.path, part->path, length) == 0 && strchr(".[", err.path[length]))
			prune(pruning, part, &err);
	}
	replace_command(pruning, err.path);
	problems_add(pruning->collector, &err);
}

bool problems_plan(struct collector *collector, struct plan_request request, struct plan *plan)
{
	struct pruning *pruning = oci_new(collector->arena, struct pruning, 1);
	*pruning = (struct pruning){ collector, .next = *request.config };
	request.config = &pruning->config;
	request.problem = take_problem;
	request.context = pruning;
	for (int round = 0;; round++) {
		pruning->config = pruning->next;
		pruning->changed = false;
		int result = plan_container(&request, plan, &(struct error){ 0 });
		if (!pruning->changed || round == MAX_PROBLEMS)
			return result == 0;
		request.log = NULL; /* it would repeat its warnings, with shifted indexes */
	}
}
