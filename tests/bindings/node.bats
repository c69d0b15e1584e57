# contrib/examples/test-server.mjs, from a copy outside the checkout, with an installed cleat in $PATH.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load ../library/helpers

setup() {
	library_setup
	require tool node
	mkdir "$WORK/bin"
	cp "$CLEAT_PROGRAM" "$WORK/bin/cleat"
	cp "$CHECKOUT/contrib/examples/test-server.mjs" "$WORK/bin"
	PATH=$WORK/bin:$PATH
}

# Tests a server that answers with this expression.
test_server() {
	echo "require('http').createServer((request, response) => $1).listen(3000)" >"$WORK/server.js"
	client test-server.mjs "$WORK/server.js"
}

passes() {
	client test-server.mjs
	assert_success
	assert_output '200 hello'
	assert_nothing_left
}

@test "node: the example starts a server, tests it and cleans up" {
	for_both passes
}

fails() {
	test_server "response.writeHead(500).end(String(require('fs').existsSync('$WORK/server.js')))"
	assert_error 'test-server: exit code 1: 500 false'
	assert_nothing_left

	test_server "response.end('x'.repeat(100000))"
	assert_error 'test-server: output-limit'
	assert_nothing_left
}

@test "node: the example tells a failed test from a limit, and cleans up after both" {
	for_both fails
}
