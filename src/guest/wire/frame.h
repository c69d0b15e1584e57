/*
 * The protocol between the monitor and the agent: frames on one byte stream. Both programs are of one build
 * and run on one architecture, so structures travel as they are. Those that the agent sends have no member
 * with invalid bit patterns, as the monitor takes every byte from the guest for hostile.
 *
 *   monitor                     agent
 *                           <-  AWAKE
 *   TEXT ... SPEC           ->               the pieces of TEXT are the spec's JSON
 *                           <-  READY        or FAILED, with an id of 0
 *
 *   TEXT ... RUN            ->               the pieces are the descriptors, and then the order's texts
 *                           <-  STARTED      or FAILED
 *   SIGNAL, RESIZE or KILL  ->               at any time
 *                           <-  ENDED        the program has; it may be left out after FAILED
 *                           <-  GONE         the whole tree is
 *
 *   CONNECT                 <->              a listener has accepted a connection; see ports.h
 *   DATA, MARK, END         <->              from a lane's source to its sink; see lane.h
 *   CREDIT, CLOSE           <->              and back
 *
 * Each side numbers the commands, connections and lanes that it begins, and no id serves twice.
 */
#pragma once

#include <sys/resource.h>

#include "sandbox/inside/order.h"

enum frame_type {
	FRAME_AWAKE = 1,
	FRAME_TEXT,
	FRAME_SPEC,
	FRAME_READY,
	FRAME_RUN,
	FRAME_STARTED,
	FRAME_FAILED,
	FRAME_SIGNAL,
	FRAME_RESIZE,
	FRAME_KILL,
	FRAME_ENDED,
	FRAME_GONE,
	FRAME_CONNECT,
	FRAME_DATA,
	FRAME_MARK,
	FRAME_END,
	FRAME_CREDIT,
	FRAME_CLOSE,
	FRAME_TYPE_COUNT
};

struct frame_header {
	uint32_t type;
	uint32_t length; /* of the payload that follows */
	uint64_t id;
};

enum { FRAME_LONGEST_PAYLOAD = 64 << 10 };

/* With SPEC: the resource limits of the sandbox's maker. */
struct frame_limits {
	struct rlimit values[RLIM_NLIMITS];
};

struct frame_order {
	struct order_settings settings;
	size_t descriptor_count, arg_count;
};

enum descriptor_kind {
	DESCRIPTOR_INPUT,
	DESCRIPTOR_OUTPUT,
	DESCRIPTOR_SOCKET,
	DESCRIPTOR_TERMINAL,
	DESCRIPTOR_COPY
};

/* A descriptor of a command. Each has two ids after the command's own: for input, and then for output. */
struct frame_descriptor {
	int number;
	enum descriptor_kind kind;
	size_t original; /* of a copy: the index of an earlier one */
	bool is_lent;    /* see lane.h */
};

enum { ENDED_IS_LAST = 1, ENDED_OOM_KILLED = 2, ENDED_HAS_PEAK = 4, ENDED_ALL_FLAGS = 7 };

struct frame_ending {
	uint32_t status, flags;
	uint64_t cpu_time, max_rss, peak_memory;
	uint64_t denials[DENIAL_COUNT];
};

enum route { ROUTE_IPV4, ROUTE_IPV6, ROUTE_DOCTOR };

struct frame_connection {
	uint16_t route, port;
	uint32_t address; /* for IPv4, in the host's byte order */
	uint64_t asker;   /* for the doctor: the id of a command, or 0 */
};

/* How a lane's input has ended. */
enum frame_end { END_CLOSED, END_SHUT_DOWN, END_RESET, END_COUNT };

/* A frame whose payload has the length that its type asks for. */
struct frame {
	enum frame_type type;
	uint64_t id;
	const char *bytes; /* the payload, in the parser's input */
	size_t length;
	union { /* a copy of it, unless the type is TEXT or DATA */
		struct frame_limits limits;
		struct frame_order order;
		struct error error;
		struct winsize size;
		struct frame_ending ending;
		struct frame_connection connection;
		uint32_t number; /* with SIGNAL, END and CREDIT */
	};
};

/* Returns how many bytes the first frame takes, 0 if more have to come, or -1 if they begin no frame. */
ssize_t frame_parse(const char *bytes, size_t length, struct frame *frame);

/* Words a breach of the protocol, and returns -1. */
#define frame_refuse(err, what) \
	fail(err, ERROR_PROCESS_DIED, "the sandbox's guest has broken its protocol: " what)
