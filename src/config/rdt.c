#include "config/rdt.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "libocispec/schema.h"
#include "sys/file.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

#define RESCTRL "/sys/fs/resctrl"

enum { MAX_SCHEMATA_SIZE = 64 * 1024 };

static const struct oci_field record_fields[] = {
	{ "class", OCI_VALUE(struct rdt_record, class), .required = true },
	{ "monitor", OCI_VALUE(struct rdt_record, monitor) },
	{ "ownsClass", OCI_VALUE(struct rdt_record, owns_class) },
};
const struct oci_schema rdt_record_schema = OCI_OPTIONAL_SCHEMA(struct rdt_record, record_fields);

static int add_line(struct oci_arena *arena, const char **text, const char *field, const char *line,
		    struct error *err)
{
	if (!line || !*line)
		return 0;
	/* Version 1.0 of the specification let l3CacheSchema hold several lines. */
	if (strchr(line, '\n') && strcmp(field, "l3CacheSchema") != 0)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("linux.intelRdt.%s", field),
			       "expected one line");
	*text = oci_format(arena, "%s%s\n", *text, line);
	if (strlen(*text) > MAX_SCHEMATA_SIZE)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("linux.intelRdt.%s", field),
			       "longer than %d bytes", MAX_SCHEMATA_SIZE);
	return 0;
}

static int plan_schemata(struct oci_arena *arena, const struct oci_intel_rdt *spec, const char **text,
			 struct error *err)
{
	*text = "";
	if (spec->mem_bw_schema && *spec->mem_bw_schema && strncmp(spec->mem_bw_schema, "MB:", 3) != 0)
		return fail_at(err, ERROR_INVALID_VALUE, "linux.intelRdt.memBwSchema",
			       "expected a line that starts with MB:");
	if (add_line(arena, text, "l3CacheSchema", spec->l3_cache_schema, err) < 0 ||
	    add_line(arena, text, "memBwSchema", spec->mem_bw_schema, err) < 0)
		return -1;
	for_each(line, spec->schemata)
		if (add_line(arena, text, "schemata", *line, err) < 0)
			return -1;
	return 0;
}

int rdt_plan(struct oci_arena *arena, const struct oci_intel_rdt *spec, const char *id, struct rdt_plan *plan,
	     struct error *err)
{
	bool named = spec->clos_id && *spec->clos_id;
	*plan = (struct rdt_plan){
		.enabled = spec->set,
		.class = named ? spec->clos_id : id,
		.named = named,
		.monitor = spec->enable_monitoring || spec->enable_cmt || spec->enable_mbm ? id : NULL,
	};
	if (named && strcmp(plan->class, "/") != 0 &&
	    (!path_is_name(plan->class) || strchr(plan->class, '\n')))
		return fail_at(err, ERROR_INVALID_VALUE, "linux.intelRdt.closID",
			       "\"%s\" is not the name of a folder", plan->class);
	return plan_schemata(arena, spec, &plan->schemata, err);
}

const char *rdt_find_mount(struct error *err)
{
	struct statfs fs;
	if (statfs(RESCTRL, &fs) == 0 && fs.f_type == RDTGROUP_SUPER_MAGIC)
		return RESCTRL;
	suggest(err, "on a processor that has RDT, run `mount -t resctrl resctrl " RESCTRL "`");
	error_set(err, ERROR_HOST, 0, "linux.intelRdt", "resctrl is not mounted on " RESCTRL);
	return NULL;
}

/*
 * Rewrites schemata as ";L3:0=ff;L3:1=f;", with one entry for each domain and no padding. They can then be
 * compared, though the kernel pads values with spaces and zeros.
 */
static const char *schemata_entries(struct oci_arena *arena, const char *text)
{
	const char *entries = ";";
	for (char *lines = oci_copy(arena, text, strlen(text)); lines;) {
		char *domains = strsep(&lines, "\n");
		const char *resource = strsep(&domains, ":");
		while (domains) {
			char *value = strsep(&domains, ";");
			const char *domain = strsep(&value, "=");
			if (value)
				entries = oci_format(
					arena, "%s%s:%s=%s;", entries, resource + strspn(resource, " "),
					domain + strspn(domain, " "), value + strspn(value, " 0x"));
		}
	}
	return entries;
}

static int check_shared_class(struct oci_arena *arena, const struct rdt_plan *plan, const char *class,
			      struct error *err)
{
	struct oci_text text;
	if (file_read(arena, AT_FDCWD, path_from(arena, class, "schemata"), MAX_SCHEMATA_SIZE, &text) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.intelRdt.closID",
				     "cannot read the schemata of %s", class);
	const char *present = schemata_entries(arena, text.bytes);
	for (const char *next = schemata_entries(arena, plan->schemata); next[1];) {
		size_t length = 1 + strcspn(next + 1, ";");
		if (!strcasestr(present, oci_copy(arena, next, length + 1))) {
			suggest(err, "use another closID, or leave the schemata out");
			return fail_at(err, ERROR_CONFLICT, "linux.intelRdt.closID", "%s exists without %.*s",
				       class, (int)length - 1, next + 1);
		}
		next += length;
	}
	return 0;
}

int rdt_claim(struct oci_arena *arena, const struct rdt_plan *plan, const char *mount,
	      struct rdt_record *record, struct error *err)
{
	const char *class = path_tidy(arena, oci_format(arena, "%s/%s", mount, plan->class));
	bool exists = access(class, F_OK) == 0;
	if (plan->named && !exists && !*plan->schemata)
		return fail_at(err, ERROR_HOST, "linux.intelRdt.closID",
			       "there is no class %s, and no schemata to make it from", class);
	if (plan->named && exists && *plan->schemata && check_shared_class(arena, plan, class, err) < 0)
		return -1;
	*record = (struct rdt_record){
		.set = true,
		.class = class,
		.monitor = plan->monitor ? oci_format(arena, "%s/mon_groups/%s", class, plan->monitor) : NULL,
		.owns_class = !plan->named && !exists,
	};
	return 0;
}

static int write_schemata(struct oci_arena *arena, const struct rdt_record *record, const char *text,
			  struct error *err)
{
	/*
	 * Each line is written by itself. The kernel refuses a write that names a domain twice, whereas the
	 * later line is meant to win.
	 */
	for (size_t length = 0; *text; text += length) {
		length = strcspn(text, "\n") + 1;
		if (length > 1 && file_set(AT_FDCWD, path_from(arena, record->class, "schemata"),
					   oci_copy(arena, text, length)) < 0) {
			suggest(err, RESCTRL "/info/last_cmd_status has the kernel's reason");
			return fail_errno_at(err, ERROR_SYSTEM, "linux.intelRdt", "cannot set %.*s",
					     (int)length - 1, text);
		}
	}
	return 0;
}

int rdt_create(struct oci_arena *arena, const struct rdt_plan *plan, const struct rdt_record *record,
	       struct error *err)
{
	if (!record->set)
		return 0;
	if (mkdir(record->class, 0755) < 0 && errno != EEXIST)
		return fail_errno_at(err, ERROR_HOST, "linux.intelRdt", "cannot make %s", record->class);
	if (record->monitor && mkdir(record->monitor, 0755) < 0 && errno != EEXIST)
		return fail_errno_at(err, ERROR_HOST, "linux.intelRdt.enableMonitoring", "cannot make %s",
				     record->monitor);
	return write_schemata(arena, record, plan->schemata, err);
}

int rdt_add(struct oci_arena *arena, const struct rdt_record *record, pid_t pid, struct error *err)
{
	/* The class comes first, as a monitoring group takes only tasks of its own class. */
	const char *const groups[] = { record->class, record->monitor };
	for (size_t i = 0; i < COUNT(groups) && groups[i]; i++)
		if (file_set(AT_FDCWD, path_from(arena, groups[i], "tasks"), oci_format(arena, "%d\n", pid)) <
		    0)
			return fail_errno_at(err, ERROR_SYSTEM, "linux.intelRdt", "cannot join %s",
					     groups[i]);
	return 0;
}

int rdt_update(struct oci_arena *arena, const struct rdt_record *record, const struct oci_intel_rdt *spec,
	       struct error *err)
{
	const char *text = NULL;
	if (!record->set)
		return fail_at(err, ERROR_STATE, "linux.intelRdt", "the container was created without it");
	return plan_schemata(arena, spec, &text, err) < 0 ? -1 : write_schemata(arena, record, text, err);
}

int rdt_remove(const struct rdt_record *record, struct error *err)
{
	const char *const groups[] = { record->monitor, record->owns_class ? record->class : NULL };
	for (size_t i = 0; i < COUNT(groups); i++)
		if (groups[i] && rmdir(groups[i]) < 0 && errno != ENOENT)
			return fail_errno_at(err, ERROR_SYSTEM, "linux.intelRdt", "cannot remove %s",
					     groups[i]);
	return 0;
}
