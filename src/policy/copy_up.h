/* tmpcopyup: seeding a new tmpfs with the folder that it will cover. */
#pragma once

#include <stdbool.h>

#include "sys/error.h"

/* Follows no link and enters no other mount. With keep_owner, to itself gets the owner of from. */
int copy_up(int from, int to, bool keep_owner, struct error *err);
