/* /run/cleat/doctor, the program that describes a sandbox from inside. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "doctor/exam_json.h"
#include "doctor/exam_text.h"
#include "doctor/mcp/server.h"
#include "sys/text/escape.h"

enum { EXIT_ALL_OK, EXIT_CHECK_FAILED, EXIT_TROUBLE };
enum { FLAG_JSON = FINDING_KIND_COUNT, FLAG_MCP, FLAG_HELP, FLAG_COUNT };

static const char help[] =
	"Usage: doctor [--json] [CHECK]...\n"
	"       doctor --mcp\n"
	"\n"
	"Describes the sandbox that it runs in, or checks whether the sandbox is why something fails.\n"
	"The checks that the sandbox's policy expects are made every time.\n"
	"\n"
	"Checks, which can be repeated:\n"
	"  --host NAME[:PORT]  connect to this host (default port: 443)\n"
	"  --path PATH         see whether this can be read, and written\n"
	"  --program NAME      see whether this can be run\n"
	"  --env NAME          see whether this variable is set\n"
	"  --port PORT         see whether a server listens on localhost:PORT\n"
	"\n"
	"Options:\n"
	"  --json              print the description and the checks as one JSON object\n"
	"  --mcp               serve the Model Context Protocol on standard input and output\n"
	"  -h, --help          print this\n"
	"\n"
	"A flag that it suggests is for `cleat sandbox`, and only the sandbox's caller can add it.\n"
	"The exit status is 0 if every check is ok, 1 if one is not, and 2 if the doctor itself fails.\n";

struct arguments {
	bool has[FLAG_COUNT];
	struct findings findings;
};

/* What follows "=" is left out, as it may be the value of a variable. */
static const char *quote(struct oci_arena *arena, const char *word)
{
	return oci_format(arena, "\"%s\"", text_escape(arena, oci_copy(arena, word, strcspn(word, "="))));
}

/* Returns null, or what is wrong. */
static const char *parse(struct oci_arena *arena, int count, char **words, struct arguments *arguments)
{
	struct option options[FLAG_COUNT + 1] = {
		[FLAG_JSON] = { "json", no_argument, NULL, FLAG_JSON },
		[FLAG_MCP] = { "mcp", no_argument, NULL, FLAG_MCP },
		[FLAG_HELP] = { "help", no_argument, NULL, FLAG_HELP },
	};
	for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
		options[kind] = (struct option){ finding_names[kind].one, required_argument, NULL, kind };

	for (int at = optind, flag = 0; (flag = getopt_long(count, words, "+:h", options, NULL)) >= 0;
	     at = optind) {
		if (flag == '?' || flag == ':')
			return oci_format(arena, flag == ':' ? "%s needs a value" : "invalid option %s",
					  quote(arena, words[at]));
		arguments->has[flag == 'h' ? FLAG_HELP : flag] = true;
		const char *fault = flag < FINDING_KIND_COUNT
					    ? findings_add(arena, &arguments->findings,
							   (enum finding_kind)flag, optarg, false)
					    : NULL;
		if (fault)
			return oci_format(arena, "--%s: %s", finding_names[flag].one, fault);
	}
	if (optind < count)
		return oci_format(arena, "unexpected argument %s", quote(arena, words[optind]));
	if (arguments->has[FLAG_MCP] && (arguments->has[FLAG_JSON] || arguments->findings.count))
		return "--mcp goes with no other option";
	return NULL;
}

/* A person who asks about one thing gets only the checks. */
static int report(struct oci_arena *arena, const struct arguments *arguments)
{
	struct exam exam = exam_perform(arena, arguments->findings, (struct patience){ 0 });
	if (arguments->has[FLAG_JSON]) {
		struct oci_writer out = { arena, OCI_INDENTED };
		exam_json(&out, &exam);
		puts(oci_writer_text(&out).bytes);
	} else {
		if (!arguments->findings.count)
			exam_print_description(arena, &exam);
		if (!arguments->findings.count && exam.findings.count)
			puts("");
		exam_print_findings(arena, &exam);
	}
	return findings_are_ok(exam.findings) ? EXIT_ALL_OK : EXIT_CHECK_FAILED;
}

int main(int count, char **words)
{
	scoped_arena arena = { 0 };
	struct arguments arguments = { 0 };
	const char *fault = parse(&arena, count, words, &arguments);
	if (fault) {
		fprintf(stderr, "doctor: %s; see --help\n", fault);
		return EXIT_TROUBLE;
	}
	int status = EXIT_ALL_OK;
	if (arguments.has[FLAG_HELP])
		fputs(help, stdout);
	else if (arguments.has[FLAG_MCP])
		mcp_serve();
	else
		status = report(&arena, &arguments);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	fputs("doctor: cannot write to standard output\n", stderr);
	return EXIT_TROUBLE;
}
