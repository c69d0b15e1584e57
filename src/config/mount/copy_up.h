/* tmpcopyup: seeding a new tmpfs with the folder that it will cover. */
#pragma once

#include "sys/error.h"

/* Follows no link. What is mounted below from is copied too, as the tmpfs will hide it. */
int copy_up(int from, int to, struct error *err);
