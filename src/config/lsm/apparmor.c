#include <fcntl.h>
#include <string.h>
#include <sys/apparmor.h>
#include <sys/prctl.h>

#include "config/lsm/module.h"
#include "sys/fd.h"
#include "sys/library.h"
#include "sys/procfs.h"

/* The shared file attr/current may belong to another module, so AppArmor's own is used. */
#define CURRENT "thread-self/attr/apparmor/current"

const bool apparmor_built = true;

struct libapparmor {
	LIBRARY_MEMBER(aa_is_enabled);
	LIBRARY_MEMBER(aa_splitcon);
};

static const struct library_symbol symbols[] = {
	LIBRARY_SYMBOL(struct libapparmor, aa_is_enabled),
	LIBRARY_SYMBOL(struct libapparmor, aa_splitcon),
	{ 0 },
};

/* Our own confinement, as "PROFILE (MODE)". Fails with ENOENT or EINVAL where AppArmor is off. */
static int apparmor_read_current(int proc, char *text, size_t size)
{
	scoped_fd fd = procfs_open(proc, CURRENT, O_RDONLY);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
	if (length < 0)
		return -1;
	text[length] = '\0';
	return 0;
}

static bool apparmor_confines(const struct libapparmor *library, char *current)
{
	char *mode = NULL;
	const char *profile = library->aa_splitcon(current, &mode);
	return !profile || strcmp(mode ? mode : profile, APPARMOR_UNCONFINED) != 0;
}

int lsm_apparmor_prepare(struct lsm_plan *plan, int proc, struct error *err)
{
	char current[4096];
	int read_errno = apparmor_read_current(proc, current, sizeof(current)) < 0 ? errno : 0;
	if ((read_errno == ENOENT || read_errno == EINVAL) &&
	    strcmp(plan->apparmor_profile, APPARMOR_UNCONFINED) == 0) {
		plan->apparmor_profile = NULL;
		return 0;
	}

	struct libapparmor library;
	if (library_load("libapparmor.so.1", symbols, &library, err) < 0)
		return fail_within_field(err, "process.apparmorProfile");
	/*
	 * aa_is_enabled also needs securityfs mounted, which applying a profile does not. So it is asked only
	 * to explain a failure.
	 */
	if (read_errno && !library.aa_is_enabled()) {
		suggest(err, "boot with AppArmor on, or remove the field");
		return fail_at(err, ERROR_NO_LSM, "process.apparmorProfile",
			       "cannot apply \"%s\": AppArmor is not enabled", plan->apparmor_profile);
	}
	if (read_errno) {
		errno = read_errno;
		return fail_errno_at(err, ERROR_NO_LSM, "process.apparmorProfile",
				     "cannot read `/proc/" CURRENT "`");
	}

	/* Under no-new-privileges a confined process cannot leave its profile, only add another to it. */
	plan->apparmor_stacks = apparmor_confines(&library, current) &&
				(plan->no_new_privileges || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1);
	return 0;
}
