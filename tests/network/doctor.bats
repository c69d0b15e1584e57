# The doctor's --host and --port, against real servers.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

DOCTOR=/run/cleat/doctor

# Reads lines of HOST STATUS, and asks about all the hosts in one sandbox.
diagnoses() { # OPTION...
	local table hosts
	table=$(cat)
	mapfile -t hosts < <(cut -d ' ' -f 1 <<<"$table")
	: >"$WORLD/log"
	judged --doctor "$@" -- "$DOCTOR" --json "${hosts[@]/#/--host=}"
	assert_equal "$(jq -r '.hosts[] | "\(.target) \(.status)"' <<<"$output")" "$table"
	assert_status "$(jq 'if all(.hosts[]; .status == "ok") then 0 else 1 end' <<<"$output")"
}

@test "doctor: under rules it tells a block from a failed look-up and from a dead host" {
	check() {
		diagnoses --allow a.test:81,443 --allow '*.missing.test' --allow '*.at.test' --allow 203.0.113.3:13,80 \
			--allow 2001:db8::/64 <<-END
				a.test ok
				A.Test.:443 ok
				a.test:81 unreachable
				a.test:22 blocked
				b.test blocked
				a.missing.test dns-failed
				10-99-0-2.at.test blocked
				203.0.113.3:80 ok
				203.0.113.3:13 ok
				203.0.113.2:80 blocked
				[2001:db8::2]:80 ok
				2001:db8::2 ok
				[fd00:99::2]:80 blocked
			END
		assert_json '.network.mode == "filtered" and (.network.allow | length) == 5'
		refute_output_has 10.99.0.2
		wait_heard 'connect 203.0.113.2:443 from 203.0.113.1'
		refute grep b.test "$WORLD/log"
		assert_denied 'not-allowed '{a.test:22,b.test:443,203.0.113.2:80,'[fd00:99::2]:80'} 'private-address 10-99-0-2.at.test:443'
	}
	for_both check
}

@test "doctor: the rule that it suggests lets the host through" {
	local host rule
	for host in b.test b.test:8000 203.0.113.2:80 '[2001:db8::2]:8000' localhost:5432; do
		diagnoses --allow a.test <<<"$host blocked"
		rule=$(jq -r '.hosts[0].remedy | sub(".*--allow "; "")' <<<"$output")
		diagnoses --allow "$rule" <<<"$host ok"
	done
}

@test "doctor: an allowed port of localhost is the host's, and any other the sandbox's" {
	check() {
		diagnoses --allow localhost:5432,5433 <<-END
			localhost:5432 ok
			127.0.0.1:5432 ok
			[::1]:5432 ok
			localhost:5433 unreachable
			localhost:8000 blocked
			a.test blocked
		END
		box --doctor --allow localhost:5432,5433 --publish 18080:3000 -- "$DOCTOR" --json --port={5432,5433,3000}
		assert_json '[.ports[].status] == ["ok", "closed", "closed"] and (.ports[2].detail | endswith("published"))'
	}
	for_both check
}

@test "doctor: on the host's network it looks names up and connects by itself" {
	check() {
		diagnoses --network host <<-END
			a.test ok
			listed.test:80 ok
			short:80 ok
			2001-db8--2.at.test ok
			203-0-113-9.203-0-113-3.at.test ok
			a.test:81 unreachable
			a.missing.test.:80 dns-failed
			[2001:db8::2]:80 ok
			localhost:5432 ok
			localhost:5433 unreachable
		END
		wait_heard 'dns short.searched.test A'
		wait_heard 'connect 203.0.113.3:80 from 203.0.113.1'
	}
	for_both check
}

@test "doctor: behind an upstream proxy it asks through that, and shows no password" {
	check() {
		diagnoses --upstream-proxy http://me:hunter2@203.0.113.3:3128 --allow a.test <<<$'a.test ok\nb.test blocked'
		assert_heard proxy 'a.test:443 me:hunter2'
		assert_json '.network.upstreamProxy'
		refute_output_has hunter2 203.0.113.3
		diagnoses --upstream-proxy http://me:wrong@203.0.113.3:3128 --allow a.test <<<'a.test unreachable'
		assert_json '.hosts[0].detail | contains("--upstream-proxy") and contains("407")'
	}
	for_both check
}

@test "doctor: it checks more hosts than it tries at a time" {
	diagnoses --allow '*.example.test' < <(printf '%s.example.test ok\n' {1..40})
}

@test "doctor: silent hosts and name servers are waited for together, and not for ever" {
	local direct hosts=(--host a.stall.test. --host=203.0.113.9:{80,443} --host a.test)
	background cleat sandbox --doctor --timeout 60s --network host -- "$DOCTOR" --json "${hosts[@]}" >"$WORK/direct"
	direct=$!
	box --doctor --timeout 39s --allow 203.0.113.9 --allow '*.test' -- "$DOCTOR" --json "${hosts[@]}"
	assert_json '[.hosts[].status] == ["dns-failed", "unreachable", "unreachable", "ok"]'
	wait_exit "$direct"
	output=$(<"$WORK/direct")
	assert_json '[.hosts[].status] == ["dns-failed", "unreachable", "unreachable", "ok"]'
}

@test "doctor: an MCP client can call off a check that waits" {
	local meta='"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}'
	converse() {
		echo '{"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": "cleat://hosts/203-0-113-9.at.test",' "$meta}}"
		wait_heard 'dns 203-0-113-9.at.test A' >&2
		echo '{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}'
		echo '{"jsonrpc": "2.0", "id": 2, "method": "tools/list", "params": {' "$meta}}"
	}
	box --doctor --timeout 19s --allow '*.at.test' -- "$DOCTOR" --mcp < <(converse)
	assert_success
	assert_equal "$(jq .id <<<"$output")" 2
}
