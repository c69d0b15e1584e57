# The doctor's MCP server, line by line. tests/mcp has the official client.
# shellcheck shell=bash disable=SC2016,SC2154 # filters for jq; variables of the harness

load ../integration/helpers
load ../integration/sandbox

VERSION=io.modelcontextprotocol/protocolVersion
META="\"_meta\": {\"$VERSION\": \"2026-07-28\", \"io.modelcontextprotocol/clientCapabilities\": {}}"

old() { # ID METHOD [MEMBERS OF PARAMS]
	printf '{"jsonrpc": "2.0", "id": %s, "method": "%s", "params": {%s}}\n' "$1" "$2" "${3:-}"
}

new() {
	old "$1" "$2" "$META${3:+, $3}"
}

handshake() { # REVISION
	old 0 initialize "\"protocolVersion\": \"$1\", \"capabilities\": {}"
	echo '{"jsonrpc": "2.0", "method": "notifications/initialized"}'
}

tool() { # ID NAME ARGUMENTS
	new "$1" tools/call "\"name\": \"$2\", \"arguments\": $3"
}

# Serves $WORK/lines, and makes $output a list of the replies, each of which has to be one line.
serve() {
	judged --doctor -- /run/cleat/doctor --mcp <"$WORK/lines"
	assert_success
	assert_equal "$stderr" ''
	output=$(jq -Rn '[inputs | fromjson]' <<<"$output")
}

@test "doctor mcp: a handshake agrees on a revision, and results have the old form" {
	{
		old '"early"' ping
		handshake 2024-11-05
		old 1 tools/list
		old 2 resources/read '"uri": "cleat://absent"'
		old 3 server/discover
		handshake 1999-01-01
	} >"$WORK/lines"
	serve
	assert_json '[.[].id] == ["early", 0, 1, 2, 3, 0] and .[0].result == {}'
	assert_json '[.[1, 5].result.protocolVersion] == ["2024-11-05", "2025-11-25"]'
	assert_json '(.[2].result | keys) == ["tools"] and [.[3, 4].error.code] == [-32002, -32601]'
}

@test "doctor mcp: 2026-07-28 needs no handshake, but its _meta in every request" {
	{
		new 0 server/discover
		new 1 resources/read '"uri": "cleat://status"'
		tool 2 env_doctor '{}'
		new 3 resources/read '"uri": "cleat://absent"'
		new 4 ping
		old 5 tools/list
		old 6 tools/list "\"_meta\": {\"$VERSION\": \"2026-07-28\"}"
		old 7 tools/list "${META/2026/2099}"
	} >"$WORK/lines"
	serve
	assert_json '.[0].result | .supportedVersions == ["2026-07-28"] and (.capabilities | keys) == ["resources", "tools"]'
	assert_json '.[0:3] | all(.result | .resultType == "complete" and ._meta["io.modelcontextprotocol/serverInfo"].name)'
	assert_json '.[0].result.ttlMs > 0 and (.[1].result | .ttlMs == 0 and .cacheScope == "private")'
	assert_json '[.[3:][].error.code] == [-32602, -32601, -32602, -32602, -32022]'
	assert_json '.[7].error.data == {supported: ["2026-07-28"], requested: "2099-07-28"}'
}

@test "doctor mcp: a bad line gets one error, and the server goes on" {
	{
		printf '%s\n' '{' '1, "a": 2' '' '7' "[$(old 1 ping)]" '{"id": 1, "method": "ping"}'
		printf '{"a": "\0"}\n'
		old 1.5 ping
		printf '%600000s\n' x
		echo '{"jsonrpc": "2.0", "id": 1, "result": {}}'
		echo '{"jsonrpc": "2.0", "method": "notifications/absent"}'
		new 2 tools/list '"cursor": "x"'
		tool 3 env_doctor '[]'
		printf '%s\r\n%s' "$(old -4 ping)" "$(old 5 ping)"
	} >"$WORK/lines"
	serve
	assert_json '[.[].error.code] == [-32700, -32700, -32600, -32600, -32600, -32700, -32600, -32600, -32602, -32602, null, null]'
	assert_json '[.[-2:][].id] == [-4, 5]'
}

@test "doctor mcp: a null id is refused, and an error has one only before 2025-11-25" {
	local revision
	for revision in '' 2025-11-25 2025-06-18; do
		[[ -z $revision ]] || handshake "$revision"
		old null ping
		printf '%600000s\n' x
	done >"$WORK/lines"
	serve
	assert_json '[.[] | select(.error.code == -32600) | has("id")] == [false, false, false, false, true, true]'
}

@test "doctor mcp: 2025-03-26 may send a batch" {
	{
		handshake 2025-03-26
		echo "[$(old 1 ping), $(handshake - | tail -n 1), $(old 2 absent)]"
		echo "[$(handshake - | tail -n 1)]"
	} >"$WORK/lines"
	serve
	assert_json 'length == 2 and [.[1][] | [.id, .error.code]] == [[1, null], [2, -32601]]'
}

@test "doctor mcp: wrong arguments are told to the model, and nothing is recorded" {
	local arguments
	{
		for arguments in '{"host": []}' '{"hosts": "a.test"}' '{"paths": [1]}' '{"paths": ["a\u0000"]}' '{"ports": [0]}' \
			'{"env": ["A=hunter2"]}' "{\"ports\": [$(seq -s , 33)]}"; do
			tool 1 env_doctor "$arguments"
		done
		for arguments in '"kind": "root", "target": "a", "reason": "b"' '"kind": "host", "target": "", "reason": "b"' \
			'"kind": "host", "target": "a"' '"kind": "env", "target": "A=hunter2", "reason": "b"' \
			"\"kind\": \"other\", \"target\": \"a\", \"reason\": \"$(printf %501s '')\""; do
			tool 1 env_request "{$arguments}"
		done
	} >"$WORK/lines"
	serve
	assert_json 'length == 12 and all(.result.isError)'
	refute_output_has hunter2
	assert_report '.requests == []'
}

requests() {
	{
		tool 1 env_request '{"kind": "host", "target": "a.test", "reason": "one\ttwo\nthree \u001b[2J"}'
		tool 2 env_doctor '{"hosts": ["a.test"]}'
	} >"$WORK/lines"
	serve
	assert_json '(.[0].result.isError | not) and (.[1].result.structuredContent | .hosts[0].status == "blocked" and .requests[0].count == 1)'
	assert_report '[.requests[] | [.kind, .target, .reason]] == [["host", "a.test", "one two three \\x1b[2J"]]'
}

@test "doctor mcp: a request reaches the report as plain text, and grants nothing" {
	for_both requests
}

@test "doctor mcp: a request cannot hold text that a person would not see" {
	tool 1 env_request '{"kind": "other", "target": "a\u200bb\u200f", "reason": "\udb40\udc41"}' >"$WORK/lines"
	serve
	assert_report '.requests[0] | [.target, .reason] == ["a\\xe2\\x80\\x8bb\\xe2\\x80\\x8f", "\\xf3\\xa0\\x81\\x81"]'
}

@test "doctor mcp: a request that cleat does not take is an error" {
	local i
	for i in {1..129}; do tool "$i" env_request "{\"kind\": \"port\", \"target\": \"$i\", \"reason\": \"a\"}"; done >"$WORK/lines"
	serve
	assert_json '[.[] | select(.result.isError).id] == [129]'
}

@test "doctor mcp: a call that has been cancelled is not carried out" {
	{
		tool '"a"' env_request '{"kind": "other", "target": "a", "reason": "b"}'
		new 2 tools/list
		echo '{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "a"}}'
		echo '{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "2"}}'
	} >"$WORK/lines"
	serve
	assert_json '[.[].id] == [2]'
	assert_report '.requests == []'
}
