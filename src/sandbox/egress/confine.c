#include "sandbox/egress/confine.h"

#include <unistd.h>

#include "sandbox/egress/filter.h"
#include "sandbox/helper.h"

int egress_confine(bool reads_hosts, struct error *err)
{
	/* Otherwise the caller's folder could not be unmounted while a kept sandbox lives. */
	if (chdir("/") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot move the network's relay to /");
	if (helper_give_up_privilege(0) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take the privilege from the network's relay");
	return egress_filter(reads_hosts, err);
}
