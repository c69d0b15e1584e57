# --upstream-proxy.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

@test "upstream: every connection goes through it, by name, with the credentials" {
	check() {
		probes --upstream-proxy 'http://me:p%40ss@10-99-0-2.at.test:3128' --allow a.test:7,25,80,443 \
			--allow '*.missing.test' --allow 203.0.113.3 --allow 2001:db8::2 <<-END
				get a.test:80 => 203.0.113.2:80
				tls a.test:443 => 203.0.113.2:443
				tls -proxy a.test:443 - => 203.0.113.2:443
				greeting a.test:25 => 220 ready
				echo a.test:7 1000000 => intact
				get a.missing.test:80 => 203.0.113.2:80
				get 203.0.113.3:80 => 203.0.113.3:80
				get [2001:db8::2]:80 => [2001:db8::2]:80
				get b.test:80 => no-name
				get 10.99.0.2:3128 => refused
			END
		assert_heard proxy {a.test:{80,443,443,25,7},a.missing.test:80,203.0.113.3:80,'[2001:db8::2]:80'}' me:p@ss'
		refute grep -E '^connect .* from (203.0.113.1|\[2001:db8::1\])$' "$WORLD/log"
	}
	for_both check
}

@test "upstream: it may be on the host's loopback, whose allowed ports are dialled directly" {
	check() {
		probes --upstream-proxy http://localhost:3128/ --allow 203.0.113.3 --allow localhost:5432 <<-END
			get 203.0.113.3:80 => 203.0.113.3:80
			get 127.0.0.1:5432 => 127.0.0.1:5432
			get 127.0.0.1:3128 => refused
		END
		assert_heard proxy '203.0.113.3:80 -'
	}
	for_both check
}

@test "upstream: if it is closed, unknown, no proxy or refuses, the connection fails and is reported" {
	check() {
		local proxy
		for proxy in 203.0.113.3:81 a.missing.test:3128 203.0.113.3:13 203.0.113.3:7 me:wrong@203.0.113.3:3128; do
			probes --upstream-proxy "http://$proxy" --allow a.test <<-END
				get a.test:80 => reset
				get -proxy a.test:80 => 502 upstream-proxy
			END
			assert_denied 'upstream-proxy a.test:80'
			assert_heard http
		done
		assert_report '.denied[0].remedy | contains("407")'
	}
	for_both check
}

@test "upstream: a name on which the host's DNS is silent is soon passed on" {
	probes --timeout 10s --upstream-proxy http://203.0.113.3:3128 --allow a.stall.test <<<'get a.stall.test:80 => 203.0.113.2:80'
}

@test "upstream: tinyproxy, with a password" {
	require tool tinyproxy
	printf '%s\n' 'Port 8888' 'BasicAuth me secret' 'LogLevel Critical' >"$WORK/tinyproxy.conf"
	background nsenter --target "$FAR" --net tinyproxy -d -c "$WORK/tinyproxy.conf" &>/dev/null
	wait_for far_listens_on 8888
	echo '203.0.113.2 a.test' >>/etc/hosts
	check() {
		probes --upstream-proxy http://me:secret@203.0.113.3:8888 --allow a.test:25,443 <<-END
			tls a.test:443 => 203.0.113.2:443
			greeting a.test:25 => 220 ready
		END
		assert_heard connect '203.0.113.2:'{443,25}' from 203.0.113.2'
		probes --upstream-proxy http://me:wrong@203.0.113.3:8888 --allow a.test <<<'tls a.test:443 => reset'
		assert_denied 'upstream-proxy a.test:443'
	}
	for_both check
}

# Both passwords start with the same word, and so does what they are with the user's name in Base64.
SECRETS=(-e wrongful -e bWU6d3JvbmdmdW)
TWICE=(--upstream-proxy=http://me:wrongful1@203.0.113.3:3128 --upstream-proxy http://me:wrongful2@203.0.113.3:3128)
LOOK='cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ /etc/hosts /etc/resolv.conf | tr "\0" " "; env
	curl -v -p -x proxy.cleat.internal:3128 http://a.test; curl -v http://a.test; head -c1 /proc/1/mem'

assert_no_password() { # PATH...
	refute grep -a "${SECRETS[@]}" <<<"$output$stderr"
	(($# == 0)) || refute grep -ra -D skip "${SECRETS[@]}" "$@"
}

@test "upstream: the password is not to be seen inside, in the state, in the log or in a report" {
	require tool curl
	check() {
		local GLOBAL_FLAGS=(--debug --log "$DIR/log")
		judged "${TWICE[@]}" --allow a.test -- sh -c "$LOOK"
		assert_output_has '@203.0.113.3:3128'
		assert_stderr_has 'status 407' "/proc/1/mem' for reading: Permission denied"
		assert_no_password "$WORK/report" "$DIR"
		wait_heard 'proxy a.test:80 me:wrongful2'

		keep "${TWICE[@]}" --allow a.test
		judged_inside -- sh -c "$LOOK"
		assert_stderr_has 'status 407'
		assert_no_password "$WORK/report" "$STATE" "$DIR" "/proc/$KEEPER/cmdline"
		run_cleat state dev
		assert_no_password
		close_kept
	}
	for_both check
}

@test "upstream: the password is not in the printed config, or in an error" {
	local url
	box "${TWICE[@]}" --allow a.test --print-config -- true
	assert_success
	assert_no_password
	for url in {socks5://,https://,}me:wrongful@a.test:3128 http://me:wrongful@a.test:{0,3128/path} http://me:wrongful; do
		judged --upstream-proxy "$url" --allow a.test -- true
		assert_error --upstream-proxy
		assert_no_password "$WORK/report"
		jq -n --arg url "$url" '{upstreamProxy: $url}' >"$WORK/policy.json"
		judged --policy "$WORK/policy.json" -- true
		assert_error upstreamProxy
		assert_no_password "$WORK/report"
	done
	judged "${TWICE[@]}" --network host -- true
	assert_error --upstream-proxy
	assert_no_password "$WORK/report"
	keep
	judged_inside "${TWICE[@]}" -- true
	assert_error --upstream-proxy
	assert_no_password "$WORK/report"
}
