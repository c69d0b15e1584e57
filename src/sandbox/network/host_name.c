#include "sandbox/network/host_name.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_LABEL = 63 };

static bool is_number(const char *label)
{
	if (strncmp(label, "0x", 2) == 0)
		return !label[2 + strspn(label + 2, "0123456789abcdef")];
	return !label[strspn(label, "0123456789")];
}

bool host_name_parse(const char *bytes, size_t length, struct host_name *name)
{
	struct host_name parsed = { "" };
	if (length && bytes[length - 1] == '.')
		length--;
	if (length > HOST_NAME_LONGEST)
		return false;
	size_t label = 0; /* where the current one starts */
	for (size_t i = 0; i < length; i++) {
		char byte = bytes[i];
		if (byte >= 'A' && byte <= 'Z')
			byte = (char)(byte - 'A' + 'a');
		bool is_plain = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '-' ||
				byte == '_';
		if (byte == '.' ? i == label : !is_plain || i - label >= LONGEST_LABEL)
			return false;
		if (byte == '.')
			label = i + 1;
		parsed.text[i] = byte;
	}
	/* An empty label passes for a number too. */
	if (is_number(parsed.text + label))
		return false;
	*name = parsed;
	return true;
}

bool port_parse(const char *bytes, size_t length, uint16_t *port)
{
	uint32_t number = 0;
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] < '0' || bytes[i] > '9' || number > UINT16_MAX)
			return false;
		number = number * 10 + (uint32_t)(bytes[i] - '0');
	}
	if (!number || number > UINT16_MAX)
		return false;
	*port = (uint16_t)number;
	return true;
}

bool destination_parse(const char *bytes, size_t length, struct destination *destination)
{
	*destination = (struct destination){ 0 };
	struct endpoint *endpoint = &destination->endpoint;
	bool has_brackets = length && *bytes == '[';
	const char *mark = memchr(bytes, has_brackets ? ']' : ':', length);
	size_t host = mark ? (size_t)(mark - bytes) + has_brackets : length;
	if (host < length &&
	    (bytes[host] != ':' || !port_parse(bytes + host + 1, length - host - 1, &endpoint->port)))
		return false;
	if (has_brackets)
		return mark && memchr(bytes, ':', host) &&
		       address_parse(bytes + 1, host - 2, &endpoint->address);
	return address_parse(bytes, host, &endpoint->address) ||
	       host_name_parse(bytes, host, &destination->name);
}

struct destination_text destination_format(const struct destination *destination)
{
	struct destination_text result;
	uint16_t port = destination->endpoint.port;
	struct address_text address = address_format(destination->endpoint.address, port);
	const char *host = *destination->name.text ? destination->name.text : address.text;
	if (port)
		snprintf(result.text, sizeof(result.text), "%s:%u", host, port);
	else
		snprintf(result.text, sizeof(result.text), "%s", host);
	return result;
}
