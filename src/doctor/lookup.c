#include "doctor/lookup.h"

#include <fcntl.h>
#include <netdb.h>
#include <resolv.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "sys/file.h"
#include "sys/text/strings.h"

enum { LARGEST_HOSTS_FILE = 16 << 20, MOST_SECONDS_FOR_A_TRY = 3, MOST_TRIES = 2 };

static bool line_has_name(struct oci_strings words, const struct host_name *name)
{
	for (size_t i = 1; i < words.count; i++)
		if (strcasecmp(words.items[i], name->text) == 0)
			return true;
	return false;
}

struct addresses lookup_listed(struct oci_arena *arena, const struct host_name *name)
{
	struct addresses found = { 0 };
	struct oci_text file;
	if (file_read(arena, AT_FDCWD, "/etc/hosts", LARGEST_HOSTS_FILE, &file) < 0)
		return found;
	struct oci_strings lines = strings_split(arena, file.bytes, "\n");
	for_each(line, lines) {
		if (!strcasestr(*line, name->text) || found.count == ATTEMPT_MOST_ADDRESSES)
			continue;
		struct oci_strings words =
			strings_split(arena, oci_copy(arena, *line, strcspn(*line, "#")), " \t\r");
		if (line_has_name(words, name) &&
		    address_parse(words.items[0], strlen(words.items[0]), &found.items[found.count]))
			found.count++;
	}
	return found;
}

/* Moves past a name and the fixed fields after it. Returns null if the message ends before they do. */
static const uint8_t *skip_entry(const uint8_t *at, const uint8_t *end, int fixed_size)
{
	int length = dn_skipname(at, end);
	return length < 0 || end - at < length + fixed_size ? NULL : at + length + fixed_size;
}

static unsigned read_u16(const uint8_t *bytes)
{
	return (unsigned)bytes[0] << 8 | bytes[1];
}

/* Each family gets half of the room. */
static void add_answers(const uint8_t *message, const uint8_t *end, unsigned type, struct addresses *found)
{
	enum { ANSWER_COUNT_AT = 6 };
	size_t size = type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ;
	size_t most = found->count + ATTEMPT_MOST_ADDRESSES / 2;
	const uint8_t *at = skip_entry(message + NS_HFIXEDSZ, end, NS_QFIXEDSZ);
	for (unsigned left = read_u16(message + ANSWER_COUNT_AT); at && left && found->count < most; left--) {
		const uint8_t *data = skip_entry(at, end, NS_RRFIXEDSZ);
		size_t length = data ? read_u16(data - NS_INT16SZ) : 0;
		if (!data || (size_t)(end - data) < length)
			return;
		at = data + length;
		if (read_u16(data - NS_RRFIXEDSZ) != type || length != size)
			continue;
		struct address address = ADDRESS_V4(0, 0, 0, 0);
		memcpy(address.bytes + sizeof(address.bytes) - size, data, size);
		found->items[found->count++] = address;
	}
}

static void ask_dns(res_state resolver, const char *name, int type, struct addresses *found)
{
	uint8_t message[4096];
	int length = res_nsearch(resolver, name, ns_c_in, type, message, sizeof(message));
	if (length >= NS_HFIXEDSZ)
		add_answers(message, message + MIN((size_t)length, sizeof(message)), (unsigned)type, found);
}

const char *lookup_name(struct oci_arena *arena, const struct host_name *name, bool is_whole,
			struct addresses *found)
{
	*found = lookup_listed(arena, name);
	if (found->count)
		return NULL;
	struct __res_state resolver = { 0 };
	if (res_ninit(&resolver) < 0)
		return "/etc/resolv.conf cannot be read";
	resolver.retrans = MIN(resolver.retrans, MOST_SECONDS_FOR_A_TRY);
	resolver.retry = MIN(resolver.retry, MOST_TRIES);
	/* The resolver has no time limit for TCP, and an answer that is cut short has addresses enough. */
	resolver.options = (resolver.options | RES_IGNTC) & ~(unsigned long)RES_USEVC;
	const char *asked = oci_format(arena, "%s%s", name->text, is_whole ? "." : "");
	ask_dns(&resolver, asked, ns_t_a, found);
	bool is_unanswered = !found->count && resolver.res_h_errno == TRY_AGAIN;
	if (!is_unanswered)
		ask_dns(&resolver, asked, ns_t_aaaa, found);
	res_nclose(&resolver);
	if (found->count)
		return NULL;
	return is_unanswered ? "no name server gives an answer" : "the name does not resolve";
}
