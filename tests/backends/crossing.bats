# What has to cross a guest's wall, in more depth than the conformance suite has it. The same checks pass with namespaces.
# shellcheck shell=bash disable=SC2154,SC2317 # the harness calls and sets these

load helpers

cross() { # MODE
	require backend "$BACKEND"
	require tool /usr/bin/python3
	capture env WAIT_SECONDS="$WAIT_SECONDS" /usr/bin/python3 -B "$BATS_TEST_DIRNAME/crossing.py" "$1" "$CLEAT" --root "$STATE" sandbox "$BACKEND"
	[[ $1 != kept ]] || cleat delete --force dev
	assert_success
	assert_equal "$output$stderr" ''
}

@test "input, terminals, trees, the doctor and ports behave alike in a kept sandbox" {
	cross kept
}

@test "passed descriptors and a connection's last data leave a one-off sandbox" {
	cross one-off
}
