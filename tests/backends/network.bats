# Conformance: the network, in the world of tests/network. One kept sandbox serves each caller.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers
load ../network/helpers

@test "--allow and --publish: only what they name gets out or in, and the report and the doctor know" {
	require backend "$BACKEND"
	check() {
		keep "${WITH_PROBE[@]}" --doctor --allow a.test --allow '[2001:db8::2]:80' --allow localhost:5432 --publish 8080:3000
		probes --in dev <<-END
			get a.test:80 => 203.0.113.2:80
			get [2001:db8::2]:80 => [2001:db8::2]:80
			get 127.0.0.1:5432 => 127.0.0.1:5432
			get 127.0.0.1:8000 => refused
			get b.test:80 => no-name
		END
		assert_denied 'not-allowed b.test'
		refute grep b.test "$WORLD/log"

		: >"$WORLD/log"
		judged_inside -- /run/cleat/doctor --json --host a.test --host a.test:8000 --host 203.0.113.3:80
		assert_json '[.hosts[].status] == ["ok", "blocked", "blocked"]'
		judged_inside -- bash -c 'for place in a.test/8000 203.0.113.3/80; do echo hello >/dev/tcp/$place; done'
		assert_denied 'not-allowed '{a.test:8000,203.0.113.3:80}
		refute grep -E ':8000|203.0.113.3' "$WORLD/log"

		start_judged --in dev -- "${PROBE[@]}" <<-END
			serve 127.0.0.1:3000 => serving
			serve 0.0.0.0:3001 => serving
			say ready => said
			stay =>
		END
		probes_outside <<-END
			get 127.0.0.1:8080 => inside
			get 203.0.113.1:8080 => refused
			get 127.0.0.1:3001 => refused
		END
		close_kept
		wait_exit "$RUNNING"
		probes_outside <<<'get 127.0.0.1:8080 => refused'
	}
	for_both check
}

@test "--network host: it reaches the host's loopback, or is refused by name" {
	require backend "$BACKEND"
	check() {
		judged "${WITH_PROBE[@]}" --network host -- "${PROBE[@]}" <<<'get 127.0.0.1:5432 => 127.0.0.1:5432'
		if is_refused; then assert_refused network; else assert_success; fi
	}
	for_both check
}
