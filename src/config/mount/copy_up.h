/*
 * The option tmpcopyup: fills a new tmpfs from the folder that it will cover, in the process that builds the
 * root.
 */
#pragma once

#include "sys/error.h"

/* Follows no link. Mounts below the folder are copied too, as the tmpfs will hide them. */
int copy_up(int from, int to, struct error *err);
