/* Reports what resctrl shows of a container's class and monitoring group, as far as it can be read. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/path.h"
#include "cgroup/stats/stats.h"
#include "libocispec/writer.h"
#include "sys/text/strings.h"

/* Writes the number in each file under the file's name. names has spaces between the files. */
static void write_numbers(struct oci_writer *out, const char *folder, const char *names)
{
	struct oci_strings files = strings_split(out->arena, names, " ");
	for_each(file, files) {
		uint64_t value = 0;
		if (cgroup_file_number(folder, *file, &value) < 0)
			continue;
		oci_write_key(out, *file);
		oci_write_u64(out, value);
	}
}

/* Returns the file's lines, without the spaces that the kernel pads them with on the left. */
static struct oci_strings read_lines(struct oci_arena *arena, const char *folder, const char *file)
{
	const char *text = cgroup_file_text(arena, folder, file);
	struct oci_strings lines = strings_split(arena, text ? text : "", "\n");
	for_each(line, lines)
		*line += strspn(*line, " ");
	return lines;
}

/* Writes the first line of the file that starts with prefix. */
static void write_line(struct oci_writer *out, const char *key, const char *folder, const char *file,
		       const char *prefix)
{
	struct oci_strings lines = read_lines(out->arena, folder, file);
	for_each(line, lines) {
		if (strncmp(*line, prefix, strlen(prefix)) == 0) {
			oci_write_key(out, key);
			oci_write_string(out, *line);
			return;
		}
	}
}

/*
 * For one resource, L3 or MB, writes what the machine offers, what the default class has, and what the
 * container's class has.
 */
static void write_resource(struct oci_writer *out, const char *root, const char *class, const char *resource,
			   const char *key)
{
	struct oci_arena *arena = out->arena;
	const char *info = oci_format(arena, "%s/info/%s", root, resource);
	if (access(info, F_OK) < 0)
		return;
	oci_write_key(out, oci_format(arena, "%s_info", key));
	oci_write_begin_object(out);
	write_line(out, "cbm_mask", info, "cbm_mask", "");
	write_numbers(out, info, "min_cbm_bits bandwidth_gran delay_linear min_bandwidth num_closids");
	oci_write_end_object(out);
	const char *prefix = oci_format(arena, "%s:", resource);
	write_line(out, oci_format(arena, "%s_schema_root", key), root, "schemata", prefix);
	write_line(out, oci_format(arena, "%s_schema", key), class, "schemata", prefix);
}

/* Writes an object for each cache domain, if the machine has the first of counters. */
static void write_domains(struct oci_writer *out, const char *key, const glob_t *domains,
			  const char *counters)
{
	int length = (int)strcspn(counters, " ");
	if (access(oci_format(out->arena, "%s/%.*s", domains->gl_pathv[0], length, counters), F_OK) < 0)
		return;
	oci_write_key(out, key);
	oci_write_begin_array(out);
	for (size_t i = 0; i < domains->gl_pathc; i++) {
		oci_write_begin_object(out);
		write_numbers(out, domains->gl_pathv[i], counters);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

void cgroup_stats_write_rdt(struct oci_writer *out, const char *class, const char *monitor)
{
	struct oci_arena *arena = out->arena;
	/* The default class is the root of resctrl, which alone has the info folder. */
	char *root = oci_copy(arena, class, strlen(class));
	if (access(oci_format(arena, "%s/info", root), F_OK) < 0)
		cgroup_path_up(root);
	write_resource(out, root, class, "L3", "l3_cache");
	write_resource(out, root, class, "MB", "mem_bw");

	struct oci_strings lines = read_lines(arena, class, "schemata");
	oci_write_key(out, "schemata");
	oci_write_begin_array(out);
	for_each(line, lines)
		oci_write_string(out, *line);
	oci_write_end_array(out);

	const char *pattern = oci_format(arena, "%s/mon_data/mon_L3_*", monitor ? monitor : class);
	glob_t domains;
	if (glob(pattern, 0, NULL, &domains) != 0)
		return;
	write_domains(out, "mbm_stats", &domains, "mbm_total_bytes mbm_local_bytes");
	write_domains(out, "cmt_stats", &domains, "llc_occupancy");
	globfree(&domains);
}
