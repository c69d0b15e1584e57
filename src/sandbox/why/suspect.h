/* An entry for the report, with how likely it is to be the cause of a failure. */
#pragma once

#include "sandbox/denied.h"

enum likelihood {
	LIKELIHOOD_FAINT, /* listed only after a failure for which there is nothing else */
	LIKELIHOOD_LOW,
	LIKELIHOOD_FAIR,
	LIKELIHOOD_HIGH,
	LIKELIHOOD_HIGHEST,
};

struct suspect {
	struct denied denied;
	enum likelihood likelihood;
	bool is_probe; /* programs also try this when all is well, so it is listed only after a failure */
	uint64_t turn; /* of two that are equally likely, the later one comes first */
};
