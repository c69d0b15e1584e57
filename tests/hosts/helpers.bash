# What the tests of older hosts share.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load ../integration/helpers
load ../integration/sandbox

# For for_both.
writes_only_where_shared() {
	box --rw "$DIR" -- sh -c 'echo kept >"$1/file"; touch /usr/file 2>/dev/null || echo refused' - "$DIR"
	assert_success
	assert_output refused
	assert_file "$DIR/file" kept
}
