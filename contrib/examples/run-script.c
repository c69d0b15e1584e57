/*
 * Runs an untrusted shell script in a sandbox, and passes on its output and its exit code.
 *
 *	cc run-script.c -o run-script $(pkg-config --cflags --libs cleat)
 *	./run-script 'echo $((6 * 7))'
 */
#include <cleat.h>
#include <stdio.h>
#include <string.h>

enum { FAILED = 125 };

/* The script goes in as input, so none of it has to be escaped for JSON. */
static const char request[] = "{\"command\": [\"sh\"], \"timeout\": \"10s\", \"outputLimit\": \"64K\"}";

static int pass_on(const cleat_result *result)
{
	size_t size = 0;
	const char *bytes = cleat_result_stdout(result, &size);
	fwrite(bytes, 1, size, stdout);
	bytes = cleat_result_stderr(result, &size);
	fwrite(bytes, 1, size, stderr);

	if (strcmp(cleat_result_outcome(result), "exited") == 0)
		return cleat_result_exit_code(result);
	fprintf(stderr, "run-script: the script was ended: %s\n", cleat_result_outcome(result));
	return FAILED;
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fprintf(stderr, "usage: run-script SCRIPT\n");
		return FAILED;
	}
	cleat_error *error = NULL;
	cleat_result *result = cleat_run(CLEAT_NEW_SANDBOX, request, argv[1], strlen(argv[1]), &error);
	if (!result) {
		fprintf(stderr, "run-script: %s\n", cleat_error_message(error));
		cleat_error_free(error);
		return FAILED;
	}
	int status = pass_on(result);
	cleat_result_free(result);
	return status;
}
