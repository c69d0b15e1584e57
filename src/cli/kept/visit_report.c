#include "cli/kept/visit_report.h"

#include <limits.h>
#include <string.h>

#include "sandbox/locate.h"
#include "sandbox/serve/answer.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

/* A keeper that has hung up is found out by the request that follows. */
static int vet(int keeper, struct oci_strings links, const char *path, struct error *err)
{
	scoped_wire question = { PROTOCOL_VET_REPORT };
	scoped_wire answer = { 0 };
	for_each(link, links)
		wire_add(&question, "path", *link);
	wire_add(&question, "path", path);
	if (wire_send(keeper, &question, NULL, 0, 0) < 0 && errno != EPIPE && errno != ECONNRESET)
		return fail_errno(err, ERROR_SYSTEM, "cannot ask the keeper about the report");
	if (wire_await(keeper, &answer) < 0)
		return errno == EPIPE ? 0
				      : fail_errno(err, ERROR_NO_KEEPER, "cannot read the keeper's answer");
	return answer.type == PROTOCOL_OK ? 0 : answer_read_error(&answer, err);
}

static int open_stream(const struct runtime *rt, int keeper, const char *path, struct report *report,
		       struct error *err)
{
	char real[PATH_MAX];
	if (report_open(path, report, err) < 0)
		return -1;
	if (procfs_fd_path(rt->proc, report->fd, real, sizeof(real)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot find where the file is");
	return *real == '/' ? vet(keeper, (struct oci_strings){ 0 }, real, err) : 0;
}

int visit_report_open(const struct runtime *rt, int keeper, const char *path, struct report *report,
		      struct error *err)
{
	if (keeper < 0 || !path || !*path || strcmp(path, "-") == 0)
		return report_open(path, report, err);
	if (report_find_stream(path) >= 0)
		return open_stream(rt, keeper, path, report, err);

	/* What is opened is the path that has been vetted. The file itself may not be a link in any case. */
	const char *slash = strrchr(path, '/');
	const char *parent = slash ? oci_copy(rt->arena, path, (size_t)(slash - path) + 1) : ".";
	struct location folder = locate_on_host(&(struct locator){ rt->arena }, parent);
	if (!location_exists(&folder))
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "--report", "cannot open \"%s\"", path);
	const char *real = path_from(rt->arena, folder.path, slash ? slash + 1 : path);
	return vet(keeper, folder.links, real, err) < 0 ? -1 : report_open(real, report, err);
}
