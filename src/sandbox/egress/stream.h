/* The options of the TCP sockets that the relay carries bytes between. */
#pragma once

#include <stdbool.h>

/*
 * Call it on a new socket. If that is a listener, its connections inherit the options. From then on, closing
 * the socket resets the connection. So if the relay is killed, no peer takes half of the data for the whole.
 */
int stream_prepare(int socket);

/* Chooses whether closing the socket resets the connection, or ends it once the data has been delivered. */
int stream_reset_on_close(int socket, bool resets);
