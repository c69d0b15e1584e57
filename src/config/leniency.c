#include "config/leniency.h"

#include <string.h>

#include "sys/error.h"

void leniency_warn_container(const struct oci_config *config, const struct log *log)
{
	/* A later 1.x only adds fields. */
	const char *version = config->oci_version;
	if (version && *version && strncmp(version, "1.", 2) != 0)
		log_warning_at(log, "ociVersion",
			       "\"%s\" is not known, so the config is read as " OCI_VERSION_MAX, version);
	if (config->linux_.personality.flags.count)
		log_warning_at(log, "linux.personality.flags", "ignored, as the specification defines none");
}

void leniency_warn_process(const struct oci_process *process, const struct log *log)
{
	for_each(entry, process->env)
		if (!strchr(*entry, '='))
			log_warning_at(log, FIELD("process.env[%zu]", index_of(entry, process->env)),
				       "left out, as it is not NAME=VALUE");

	const struct oci_user *user = &process->user;
	if ((!user->uid.set && user->gid.value) || (!user->gid.set && user->uid.value))
		log_warning_at(log, FIELD("process.user.%s", user->uid.set ? "gid" : "uid"),
			       "missing, so it is 0");
}
