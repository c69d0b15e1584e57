/*
 * How a flow gets its server. This is where the rules are applied. No step blocks.
 *
 *   [read CONNECT] ─▶ check the name ─▶ look it up ─▶ check each address ─▶ connect ─▶ open
 *                     or the address                   [look the upstream proxy up]  [ask it to CONNECT]
 *
 * A name is looked up once for the connection, and only an address that has been checked is dialled.
 */
#pragma once

#include "sandbox/egress/flow.h"

/* Each takes over the client's socket. */
void dial_direct(struct flows *all, int client, const struct destination *destination);
void dial_proxied(struct flows *all, int client);
void dial_published(struct flows *all, int client, uint16_t port);
