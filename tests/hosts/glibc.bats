#!/usr/bin/env bats
# The build against glibc 2.34. Run it with tests/hosts/glibc.
# shellcheck disable=SC2154 # variables of the harness

load helpers

@test "the program needs no symbol version after glibc 2.34" {
	capture readelf --wide --version-info "$CLEAT"
	assert_success
	assert_equal "$(grep -o 'GLIBC_[0-9.]*' <<<"$output" | sort -V | tail -n 1)" GLIBC_2.34
}

@test "a created container runs on the loader and libc of glibc 2.34, and then starts its program" {
	local libc loader
	set_script 'echo started; exec sleep 1000'
	create_container
	libc=$(grep -o '/.*/libc\.so\.6$' "/proc/$PID/maps" | sort -u)
	loader=$(grep -o '/.*/ld-linux.*' "/proc/$PID/maps" | sort -u)
	# Seen from outside, the path of a file on a detached mount starts at that mount's root.
	[[ -e $libc ]] || libc=/run$libc loader=/run$loader
	capture "$loader" --version
	assert_output_has 'release version 2.34.'
	capture "$loader" "$libc"
	assert_output_has 'release version 2.34.'

	cleat start "$ID"
	wait_output started
	run_cleat exec "$ID" echo joined
	assert_output joined
}

@test "a sandbox runs, for root and for a user" {
	for_both writes_only_where_shared
}

@test "a sandbox's network works" {
	run_cleat check --json
	assert_json '.capabilities[] | select(.name == "network-policy") | .status == "ok"'
}
