/*
 * All of a guest's questions come to the doctor's desk from the monitor. So that the desk can tell which
 * command asks, the monitor binds each of those sockets to an abstract name of this form.
 */
#pragma once

#include <sys/socket.h>
#include <sys/types.h>

struct guest_label {
	sa_family_t family;
	char zeros[2];
	pid_t command;          /* the value of its NOTE_BEGUN */
	unsigned char salt[16]; /* makes the name unique */
};
