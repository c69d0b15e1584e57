#include "doctor/finding.h"

#include <ctype.h>
#include <string.h>

const struct finding_names finding_names[FINDING_KIND_COUNT] = {
	[FINDING_HOST] = { "host", "hosts" },          [FINDING_PATH] = { "path", "paths" },
	[FINDING_PROGRAM] = { "program", "programs" }, [FINDING_ENV] = { "env", "env" },
	[FINDING_PORT] = { "port", "ports" },
};

enum finding_kind finding_kind_named(const char *name)
{
	enum finding_kind kind = 0;
	while (kind < FINDING_KIND_COUNT && strcmp(name, finding_names[kind].one) != 0)
		kind++;
	return kind;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_UNKNOWN] = "unknown",         [VERDICT_OK] = "ok",
		[VERDICT_BLOCKED] = "blocked",         [VERDICT_DNS_FAILED] = "dns-failed",
		[VERDICT_UNREACHABLE] = "unreachable", [VERDICT_MISSING] = "missing",
		[VERDICT_HIDDEN] = "hidden",           [VERDICT_UNUSABLE] = "unusable",
		[VERDICT_CLOSED] = "closed",
	};
	return names[verdict];
}

static const char *read_host(const char *target, struct destination *destination)
{
	enum { HTTPS_PORT = 443 };
	if (!destination_parse(target, strlen(target), destination) &&
	    !address_parse(target, strlen(target), &destination->endpoint.address))
		return "give a name or an address, and not a URL, as in example.com, example.com:22 or [::1]:5432";
	if (!destination->endpoint.port)
		destination->endpoint.port = HTTPS_PORT;
	return NULL;
}

static const char *read_target(struct finding *finding)
{
	const char *target = finding->target;
	if (finding->kind == FINDING_HOST)
		return read_host(target, &finding->destination);
	if (finding->kind == FINDING_ENV)
		return *target && !strchr(target, '=') ? NULL : "give a variable's name, with no value";
	if (finding->kind != FINDING_PORT)
		return *target ? NULL : "give a name that is not empty";
	finding->destination.name = (struct host_name){ "localhost" };
	return port_parse(target, strlen(target), &finding->destination.endpoint.port)
		       ? NULL
		       : "give a port from 1 to 65535";
}

const char *findings_add(struct oci_arena *arena, struct findings *findings, enum finding_kind kind,
			 const char *target, bool is_expected)
{
	for_each(listed, *findings)
		if (listed->kind == kind && strcmp(listed->target, target) == 0) {
			listed->is_expected |= is_expected;
			return NULL;
		}
	struct finding finding = { kind, target, .is_expected = is_expected, .detail = "it was not checked" };
	const char *fault = read_target(&finding);
	if (!fault)
		list_add(arena, findings, finding);
	return fault;
}

void finding_conclude(struct finding *finding, enum verdict verdict, const char *detail, const char *remedy)
{
	finding->verdict = verdict;
	finding->detail = detail;
	finding->remedy = remedy;
}

bool finding_is_plain(const char *word)
{
	for (; *word; word++)
		if (!isalnum((unsigned char)*word) && !strchr("_@%+,./-", *word))
			return false;
	return true;
}

bool findings_are_ok(struct findings findings)
{
	for_each(finding, findings)
		if (finding->verdict != VERDICT_OK)
			return false;
	return true;
}
