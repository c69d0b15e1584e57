# The code-interpreter service in contrib/examples. The tests are in python/test_interpreter.py.
# shellcheck shell=bash disable=SC2016,SC2154 # Markdown; variables of the harness

load python

@test "the interpreter service outlasts hostile snippets and requests" {
	export INTERPRETER=$PROGRAMS/interpreter.py
	install -m 755 "$CHECKOUT/contrib/examples/interpreter.py" "$INTERPRETER"
	unit_tests test_interpreter
}

@test "the guide's example starts the service, and gets the answer that it shows" {
	local example
	require tool curl
	install -D "$CHECKOUT/contrib/examples/interpreter.py" "$WORK/contrib/examples/interpreter.py"
	mapfile -t example < <(sed -n '/^```console$/,/^```$/{/^```/d;s/^\$ //;p}' "$CHECKOUT/docs/library-python.md")
	cd "$WORK"
	PATH=/usr/bin:/bin background bash -c "exec ${example[0]% &}" >"$WORK/log" 2>&1
	wait_output listening "$WORK/log"
	no_proxy=localhost capture bash -c "${example[1]}"
	assert_success
	assert_output "${example[2]}"
}
