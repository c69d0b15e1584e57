/* The monitor's end of a command's descriptors: the keeper's pipes, a terminal, and those that are passed. */
#pragma once

#include "guest/wire/lane.h"

struct outlet {
	int fd;                    /* until the lanes have it */
	struct lane input, output; /* as the command sees them */
	bool is_file;
	bool is_enlarged; /* the pipe of the output is */
};

struct outlets {
	struct OCI_LIST(struct outlet) list;
	struct OCI_LIST(struct frame_descriptor) descriptors; /* one for each outlet */
	struct link *link;
	uint64_t command; /* its id */

	/* The raw terminal, of which the keeper has the master side; or -1. The real one is in the guest. */
	int terminal;
	struct winsize size; /* the last that the agent has heard of */
};
#define OUTLETS_NONE ((struct outlets){ .terminal = -1 })

/* Takes fd over, for the command to get under this number. */
void outlets_add(struct oci_arena *arena, struct outlets *outlets, int fd, int number);

/* Makes a terminal for the three standard streams, and returns its master side. */
int outlets_add_terminal(struct oci_arena *arena, struct outlets *outlets, struct winsize size,
			 struct error *err);

/* Opens the lanes, once the agent has been told of the command. No outlet may be added afterwards. */
void outlets_connect(struct outlets *outlets, struct lanes *lanes, uint64_t command);

/* Tells the agent if the terminal's size has changed. */
void outlets_pass_size(struct outlets *outlets);

/* Fails if a file did not take all of its output. The command may not have noticed. */
int outlets_check_files(const struct outlets *outlets, struct error *err);

void outlets_close(struct outlets *outlets);
