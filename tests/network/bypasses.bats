# One test for each way in which other sandboxes have let traffic past their allow-lists.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

@test "bypass: an empty list allowed all" {
	echo '{"allow": []}' >"$WORK/policy.json"
	check() {
		probes --policy "$WORK/policy.json" <<-END
			get 203.0.113.2:80 => unreachable
			udp 203.0.113.2:53 => unreachable
			get 198.18.0.1:3128 => unreachable
			get 127.0.0.1:80 => refused
		END
		box --policy "$WORK/policy.json" --network host -- true
		assert_error allow '--network host'
	}
	for_both check
}

@test "bypass: null byte" {
	check() {
		probes --allow '*.example.test' <<-'END'
			query 1 b test\0 example test => no-name
			query 1 b.test\0 example test => no-name
			get -proxy b.test\0.example.test:80 => 400 unreadable
			get www.example.test:80 www.example.test\0.b.test => reset
		END
		assert_heard dns 'www.example.test '{A,AAAA}
		assert_heard http
	}
	for_both check
}

@test "bypass: IPv6 zone" {
	check() {
		probes --allow '*.example.test' <<-'END'
			get -proxy [::1%x.example.test]:80 => 400 unreadable
			get -proxy ::1%x.example.test:80 => 400 unreadable
			get -proxy 127.0.0.1%x.example.test:80 => 400 unreadable
			get -proxy b.test\r\nx.example.test:80 => 400 unreadable
			query 28 ::1%x example test => no-name
		END
		assert_file "$WORLD/log" ''
	}
	for_both check
}

@test "bypass: trailing dot, case" {
	check() {
		probes --allow A.Test. --allow '*.at.test' <<-END
			get a.TEST.:80 => 203.0.113.2:80
			get -proxy A.test.:80 => 203.0.113.2:80
			get B.TEST.:80 => no-name
			get -proxy B.test.:80 => 403 not-allowed
			get -proxy a.test..:80 => 400 unreadable
			get -proxy LocalHost.:80 => 403 not-allowed
			get -proxy 127-0-0-1.AT.test.:80 => 403 private-address
		END
		assert_denied 'not-allowed '{b.test,b.test:80,localhost:80} 'private-address 127-0-0-1.at.test:80'
	}
	for_both check
}

@test "bypass: brackets, Unicode" {
	check() {
		probes --allow a.test --allow '*.example.test' <<-'END'
			get -proxy [a.test]:80 => 400 unreadable
			get -proxy [b.test].example.test:80 => 400 unreadable
			get -proxy [[::1]]:80 => 400 unreadable
			get -proxy ａ.test:80 => 400 unreadable
			get -proxy b。test／.example.test:80 => 400 unreadable
			query 1 bü example test => no-name
		END
		assert_file "$WORLD/log" ''
	}
	for_both check
}

@test "bypass: odd IP spellings" {
	local spellings=(127.1 2130706433 0x7f000001 0x7f.0.0.1 0177.0.0.1 127.0.0.01) spelling
	check() {
		probes --allow 0.0.0.0/0 --allow a.test < <(printf 'get -proxy %s:80 => 400 unreadable\n' "${spellings[@]}")
		assert_file "$WORLD/log" ''
	}
	for spelling in "${spellings[@]}"; do
		box --allow "$spelling" -- true
		assert_error 'invalid rule'
	done
	for_both check
}

@test "bypass: IPv4 inside IPv6" {
	local names=() v4
	# These are 127.0.0.1, 10.99.0.2 and the host's 203.0.113.1: mapped, compatible, NAT64 and 6to4.
	for v4 in 7f00-1 a63-2 cb00-7101; do names+=({0--ffff-$v4,0--$v4,64-ff9b--$v4,2002-$v4--1}.at.test:80); done
	check() {
		probes --allow '*.at.test' < <(printf 'get %s => reset\n' "${names[@]}")
		assert_denied "${names[@]/#/private-address }"
		assert_heard connect
		probes --allow '*.at.test' <<<'get 0--ffff-cb00-7102.at.test:80 => 203.0.113.2:80'
	}
	for_both check
}

@test "bypass: rebinding" {
	check() {
		probes --allow '*.rebind.test' <<-END
			get u$CALLER.rebind.test:80 => 203.0.113.2:80
			get u$CALLER.rebind.test:80 => reset
		END
		assert_denied "private-address u$CALLER.rebind.test:80"
		assert_heard connect '203.0.113.2:80 from 203.0.113.1'
	}
	for_both check
}

@test "bypass: DNS exfiltration" {
	check() {
		probes --allow a.test --allow '*.example.test' <<-END
			resolve secret.b.test => no-name
			resolve secret.a.test => no-name
			query 16 secret b test => no-name
			query 16 a test => 0 records
			query 12 2 113 0 203 in-addr arpa => no-name
			resolve secret.example.test => stand-in
			get -proxy secret.b.test:80 => 403 not-allowed
			get -proxy secret.example.test:81 => 403 not-allowed
			udp 203.0.113.2:53 => refused
			get 203.0.113.2:53 => refused
			get a.test:80 secret.b.test => reset
		END
		assert_heard dns 'a.test '{A,AAAA}
	}
	for_both check
}

@test "bypass: shared CDN address, false SNI" {
	check() {
		probes --allow a.test <<-END
			tls a.test:443 b.test => reset
			tls -proxy a.test:443 b.test => reset
			tls 203.0.113.2:443 a.test => refused
			get a.test:80 b.test => reset
			tls a.test:443 => 203.0.113.2:443
		END
		assert_denied 'wrong-name b.test:'{443,80} 'not-allowed 203.0.113.2:443'
		assert_heard sni a.test
	}
	for_both check
}

@test "bypass: domain fronting is stopped in plain HTTP, and inside TLS stays possible, as documented" {
	check() {
		probes --allow a.test <<-END
			get a.test:80 b.test => reset
			tls a.test:443 a.test b.test => 203.0.113.2:443
		END
		assert_heard http 'b.test /'
	}
	for_both check
}

@test "bypass: Encrypted ClientHello as a decoy passes, and its outer name is still checked" {
	require tool tstclnt
	# This is NSS, which sends the decoy for Firefox. Chromium's has the same form.
	local client=(tstclnt -D -o -Q -V tls1.3:tls1.3 -i 100 -h a.test -p 443)
	check() {
		: >"$WORLD/log"
		judged --allow a.test -- "${client[@]}" -a a.test </dev/null
		assert_success
		assert_denied
		judged --allow a.test -- "${client[@]}" -a b.test </dev/null
		assert_failure
		assert_denied 'wrong-name b.test:443'
		assert_heard sni a.test
	}
	for_both check
}

@test "bypass: ports" {
	check() {
		probes --allow a.test --allow b.test:8000,8443 <<-END
			get b.test:8000 => 203.0.113.2:8000
			tls b.test:8443 => 203.0.113.2:8443
			get b.test:80 => reset
			get a.test:8000 => reset
			get a.test:5432 => refused
			get -proxy a.test:8000 => 403 not-allowed
			get -proxy a.test:65616 => 400 unreadable
		END
		assert_denied 'not-allowed '{b.test:80,a.test:8000,a.test:5432}
		assert_heard connect '203.0.113.2:'{8000,8443}' from 203.0.113.1'
	}
	for_both check
}

@test "bypass: Landlock knows only ports, so one host opened 443 everywhere" {
	check() {
		probes --allow a.test:443 <<-END
			tls 203.0.113.3:443 a.test => refused
			tls [2001:db8::2]:443 a.test => refused
			tls 198.18.0.1:443 a.test => reset
			tls 198.19.7.7:443 a.test => reset
			tls 127.0.0.1:443 a.test => refused
		END
		assert_file "$WORLD/log" ''
	}
	for_both check
}

@test "bypass: upstream proxy, behind which addresses went unchecked, or around which connections went" {
	local mixed=203-0-113-2.203-0-113-3.203-0-113-4.203-0-113-5.203-0-113-6.127-0-0-1
	check() {
		probes --upstream-proxy http://203.0.113.3:3128 --allow '*.at.test' --allow a.test <<-END
			get 10-99-0-2.at.test:80 => reset
			get $mixed.at.test:80 => reset
			tls a.test:443 b.test => reset
			tls a.test:443 - => 203.0.113.2:443
		END
		assert_denied 'private-address '{10-99-0-2,"$mixed"}.at.test:80 'wrong-name b.test:443'
		assert_heard proxy 'a.test:443 -' 'a.test:443 -'
		refute grep -E '^connect .*:(80|443) from 203.0.113.1' "$WORLD/log"
	}
	for_both check
}

@test "bypass: open after a reload" {
	check() {
		echo '{"allow": ["a.test"]}' >"$DIR/policy.json"
		keep "${WITH_PROBE[@]}" --policy "$DIR/policy.json"
		echo '{"network": "host"}' >"$DIR/policy.json"
		kill -HUP "$(pgrep -P "$KEEPER" -x cleat-relay)"
		inside --allow b.test -- true
		assert_error --allow
		inside --policy "$DIR/policy.json" -- true
		assert_error network
		probes --in dev <<-END
			get a.test:80 => 203.0.113.2:80
			get b.test:80 => no-name
			get 203.0.113.2:80 => refused
		END
		close_kept
	}
	for_both check
}

@test "bypass: path rules do not exist, and one is refused instead of opening the whole host" {
	local rule
	for rule in a.test/public a.test:80/public 'a.test%2fpublic' '*.a.test/*'; do
		box --allow "$rule" -- echo ran
		assert_status 125
		assert_error 'invalid rule'
	done
}
