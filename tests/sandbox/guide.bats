# The examples in the guides of docs/.
# shellcheck shell=bash disable=SC2016,SC2154 # scripts and Markdown; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/guide

@test "the guide's examples print what it shows" {
	require controller memory pids
	require tool cc python3
	[[ -z ${TEST_GUEST:-} ]] || require path /usr/bin/git # a guest need not have it
	check_guide sandbox-guide.md
}

@test "so do those on kept sandboxes" {
	require controller memory
	require tool python3
	check_guide sandbox-kept.md
}

@test "so do those on the doctor" {
	[[ -z ${TEST_GUEST:-} ]] || require path /usr/bin/sh /usr/bin/jq # a guest need not have them there
	check_guide sandbox-doctor.md
}

@test "so do those on the network" {
	[[ -z ${TEST_GUEST:-} ]] || require path /usr/bin/curl # a guest need not have it
	require tool curl python3
	check_guide sandbox-network.md
}

@test "so do those on --why" {
	require tool python3
	check_guide sandbox-why.md
}

@test "so do those on permits" {
	require path /usr/bin/chromium # the browser's suite installs it
	require tool strace unshare
	check_guide sandbox-permits.md
}
