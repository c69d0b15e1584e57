# The doctor's MCP server, with the official client. tests/sandbox/doctor-mcp.bats has the lines on the wire.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

WALLS=(--doctor --expect program:sh --env TOKEN=hunter2)

setup() {
	local installed
	harness_setup
	require tool node
	installed=$("$BATS_TEST_DIRNAME/install")
	NODE=$(realpath "$(command -v node)")
	CLIENT=$BATS_FILE_TMPDIR/client
	[[ ! -d $CLIENT ]] || return 0
	chmod 755 "${BATS_FILE_TMPDIR%/*}" "$BATS_FILE_TMPDIR"
	cp -R "$installed" "$CLIENT"
	cp "$BATS_TEST_DIRNAME/client.mjs" "$CLIENT"
}

talks_inside() { # NEGOTIATION REVISION
	judged "${WALLS[@]}" --ro "$CLIENT" --ro "$NODE" -- "$NODE" "$CLIENT/client.mjs" "$@" /run/cleat/doctor --mcp
	assert_success
	assert_output passed
	assert_report "[.requests[] | [.kind, .target, .reason]] == [[\"host\", \"$1.$2.test\", \"to fetch \\\"it\\\"\"]]"
}

with_handshake() {
	talks_inside handshake 2025-11-25
}

@test "mcp client: the newest revision with a handshake" {
	for_both with_handshake
}

@test "mcp client: the older ones" {
	talks_inside handshake 2025-06-18
	talks_inside handshake 2025-03-26
	talks_inside handshake 2024-11-05
}

without_handshake() {
	talks_inside pin 2026-07-28
}

@test "mcp client: 2026-07-28, pinned and by discovery" {
	for_both without_handshake
	talks_inside auto 2026-07-28
}

from_outside() {
	local server=("$CLEAT" --root "$STATE" sandbox --in dev -- /run/cleat/doctor --mcp)
	keep "${WALLS[@]}"
	capture "${RUN_AS[@]}" "$NODE" "$CLIENT/client.mjs" handshake 2025-11-25 "${server[@]}"
	assert_success
	capture "${RUN_AS[@]}" "$NODE" "$CLIENT/client.mjs" auto 2026-07-28 "${server[@]}"
	assert_success
	close_kept
}

@test "mcp client: an agent outside reaches the doctor of a kept sandbox" {
	for_both from_outside
}
