# What --allow lets out, and what the report says of the rest.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

@test "allow: a name opens ports 80 and 443 of that name, over IPv4 and IPv6" {
	check() {
		probes --allow a.test <<-END
			resolve -4 a.test => stand-in
			resolve -6 a.test => stand-in
			get -4 a.test:80 => 203.0.113.2:80
			get -6 a.test:80 => 203.0.113.2:80
			tls a.test:443 => 203.0.113.2:443
			get a.test:8000 => refused
			get sub.a.test:80 => no-name
			get b.test:80 => no-name
			get 203.0.113.2:80 => refused
			get [2001:db8::2]:80 => refused
		END
		assert_denied 'not-allowed '{a.test:8000,sub.a.test,b.test,203.0.113.2:80,'[2001:db8::2]:80'}
	}
	for_both check
}

@test "allow: a wildcard takes every name below, but not the name itself" {
	check() {
		probes --allow '*.example.test' <<-END
			get www.example.test:80 => 203.0.113.2:80
			get a.b.example.test:80 => 203.0.113.2:80
			get example.test:80 => no-name
			get badexample.test:80 => no-name
			get www.example.test.b.test:80 => no-name
		END
	}
	for_both check
}

@test "allow: an address or a range, with or without ports" {
	check() {
		probes --allow 203.0.113.2 --allow 10.99.0.0/24:8000,5432 --allow '[2001:db8::2]:8000' --allow fd00:99::/64 <<-END
			get 203.0.113.2:80 => 203.0.113.2:80
			tls 203.0.113.2:443 any.test => 203.0.113.2:443
			get 203.0.113.2:80 any.test => 203.0.113.2:80
			get [::ffff:203.0.113.2]:80 => 203.0.113.2:80
			get 203.0.113.3:80 => refused
			get 203.0.113.2:8000 => reset
			get 10.99.0.2:8000 => 10.99.0.2:8000
			get 10.99.0.2:5432 => 10.99.0.2:5432
			get 10.99.0.2:80 => reset
			get 10.99.1.2:8000 => refused
			get [2001:db8::2]:8000 => [2001:db8::2]:8000
			get [2001:db8::2]:80 => reset
			get [fd00:99::2]:80 => [fd00:99::2]:80
			get a.test:80 => no-name
		END
		assert_denied 'not-allowed '{203.0.113.3:80,203.0.113.2:8000,10.99.0.2:80,10.99.1.2:8000,'[2001:db8::2]:80',a.test}
	}
	for_both check
}

@test "allow: localhost:PORT is that one port of the host's loopback" {
	check() {
		probes --allow localhost:5432,5432 --allow localhost:5432 <<-END
			get -4 localhost:5432 => 127.0.0.1:5432
			get [::1]:5432 => [::1]:5432
			get -proxy localhost:5432 => 127.0.0.1:5432
			get 127.0.0.1:8000 => refused
			get 127.0.0.2:5432 => refused
			get -proxy localhost:8000 => 403 not-allowed
			get 203.0.113.1:5432 => refused
			serve 127.0.0.1:8000 => serving
			get 127.0.0.1:8000 => inside
		END
	}
	for_both check
}

@test "allow: a server on one of localhost's addresses is reached by both" {
	printf '%s\n' 'serve [::1]:7000 => serving' 'say ready => said' 'stay =>' >"$WORK/table"
	background "${PROBE[@]}" <"$WORK/table" >"$WORK/out"
	wait_output ready "$WORK/out"
	probes --allow localhost:7000 <<<'get 127.0.0.1:7000 => inside'
}

@test "allow: the widest ranges leave the host's loopback closed" {
	check() {
		probes --allow 0.0.0.0/0 --allow ::/0 <<-END
			get 203.0.113.3:80 => 203.0.113.3:80
			get [2001:db8::2]:80 => [2001:db8::2]:80
			get 127.0.0.1:80 => refused
			get -proxy 127.0.0.1:80 => 403 not-allowed
			get -proxy [::1]:80 => 403 not-allowed
			get -proxy [::ffff:127.0.0.1]:80 => 403 not-allowed
			get -proxy 0.0.0.0:80 => 403 not-allowed
			get -proxy [::]:80 => 403 not-allowed
		END
	}
	for_both check
}

@test "allow: a rule that cannot be read, or the host's network, is an error before anything runs" {
	local rule
	for rule in '' '*' 'a.*.test' https://a.test a.test:0 a.test:65536 a.test: 10.99.0.1/8 10.0.0.0/33 'a b'; do
		box --allow a.test --allow "$rule" -- echo ran
		assert_status 125
		assert_error --allow
		assert_output ''
	done
	box --allow a.test --network host -- echo ran
	assert_status 125
	assert_error --allow '--network host'
}

@test "allow: a policy's rules add to the flags, and a later --network none takes them back" {
	echo '{"allow": ["a.test"]}' >"$WORK/policy.json"
	probes --policy "$WORK/policy.json" --allow b.test <<-END
		get a.test:80 => 203.0.113.2:80
		get b.test:80 => 203.0.113.2:80
	END
	probes --policy "$WORK/policy.json" --network none <<<'get 203.0.113.2:80 => unreachable'
}

@test "allow: names from the host's /etc/hosts work if they are allowed, and the file stays outside" {
	check() {
		local share
		for share in /usr /etc; do
			probes --ro "$share" --allow listed.test <<-END
				get listed.test:80 => 203.0.113.3:80
				get unlisted.test:80 => no-name
				resolve -4 localhost => 127.0.0.1
			END
			assert_heard dns
			box --ro "$share" --allow listed.test -- cat /etc/hosts /etc/resolv.conf
			assert_success
			refute_output_has 203.0.113 searched.test
		done
	}
	for_both check
}

@test "allow: a change to the host's /etc/hosts counts from the next connection" {
	keep "${WITH_PROBE[@]}" --allow listed.test
	probes --in dev <<<'get listed.test:80 => 203.0.113.3:80'
	sed -i s/113.3/113.2/ /etc/hosts
	probes --in dev <<<'get listed.test:80 => 203.0.113.2:80'
}

@test "allow: names work in a --rootfs, whose own files stay as they are" {
	echo 'nameserver 203.0.113.3' >"$ROOTFS/etc/resolv.conf"
	echo '203.0.113.2 listed.test' >"$ROOTFS/etc/hosts"
	check() {
		cp -a "$ROOTFS" "$DIR/root"
		box --rootfs "$DIR/root" --allow listed.test -- wget -qO- http://listed.test/
		assert_output 203.0.113.3:80
		diff -r "$ROOTFS/etc" "$DIR/root/etc"
		rm "$DIR/root/etc/hosts"
		box --rootfs "$DIR/root" --allow listed.test -- wget -qO- http://listed.test/
		assert_output 203.0.113.3:80
		rm "$DIR/root/etc/resolv.conf"
		box --rootfs "$DIR/root" --allow listed.test -- true
		assert_error --allow resolv.conf
	}
	for_both check
}

@test "allow: the command can serve on any port, also on those of the rules" {
	check() {
		probes --allow a.test <<-END
			serve 0.0.0.0:80 => serving
			serve [::]:80 => serving
			serve 0.0.0.0:443 => serving
			serve 0.0.0.0:53 => serving
			serve 0.0.0.0:3128 => serving
			bind-udp 0.0.0.0:53 => bound
			get 127.0.0.1:80 => inside
			get [::1]:80 => inside
			get 127.0.0.1:443 => inside
			get 127.0.0.1:53 => inside
			get a.test:80 => 203.0.113.2:80
			tls -proxy a.test:443 => 203.0.113.2:443
		END
		assert_denied
	}
	for_both check
}

@test "allow: the CONNECT proxy keeps to the rules, and names its reason" {
	check() {
		probes --allow a.test --allow '*.at.test' --allow '*.missing.test' --allow a.test:25,81 --allow 203.0.113.3 <<-'END'
			get -proxy a.test:80 => 203.0.113.2:80
			tls -proxy a.test:443 => 203.0.113.2:443
			greeting -proxy a.test:25 => 220 ready
			get -proxy 203.0.113.3:80 => 203.0.113.3:80
			get -proxy b.test:80 => 403 not-allowed
			get -proxy a.test:8000 => 403 not-allowed
			get -proxy 10-99-0-2.at.test:80 => 403 private-address
			get -proxy a.test:80 c.test => reset
			get -proxy a.missing.test:80 => 502 dns-failed
			get -proxy a.test:81 => 502 unreachable
			get -proxy a.test => 400 unreadable
			get proxy.cleat.internal:3128 => 405 not-connect
			get 203.0.113.2:3128 => refused
			get [2001:db8::2]:3128 => refused
		END
		assert_denied 'not-allowed '{b.test:80,a.test:8000,{203.0.113.2,'[2001:db8::2]'}:3128} \
			'private-address 10-99-0-2.at.test:80' 'wrong-name c.test:80'
	}
	for_both check
}

@test "allow: no UDP leaves, and each packet is refused at once" {
	check() {
		probes --allow a.test --allow 203.0.113.2:53,443 <<-END
			repeat -4 300 udp a.test:443 => refused
			repeat -6 300 udp a.test:443 => refused
			udp 203.0.113.2:53 => refused
			udp [2001:db8::2]:443 => refused
		END
		assert_denied 'not-tcp '{a.test:443,203.0.113.2:53,'[2001:db8::2]:443'}
		assert_file "$WORLD/log" ''
	}
	for_both check
	probes_outside <<<'udp 203.0.113.2:443 => answered'
}

@test "allow: a name is looked up once for each connection, and under no search domain" {
	check() {
		probes --allow a.test --allow short --allow '*.missing.test' <<-END
			get a.test:80 a.test a.test => 203.0.113.2:80 203.0.113.2:80
			get a.test:80 => 203.0.113.2:80
			get short:80 => 203.0.113.2:80
			get a.missing.test:80 => reset
		END
		assert_heard dns {a.test,a.test,short,a.missing.test}' '{A,AAAA}
		assert_denied
	}
	for_both check
}

@test "allow: a name that leads to a loopback, private or own address needs a rule for that too" {
	local names=({127-0-0-1,0--1,10-99-0-2,fd00-99--2,169-254-99-2,203-0-113-1,2001-db8--1}.at.test) name
	check() {
		local rules=()
		probes --allow '*.at.test' < <(printf 'get %s:80 => reset\n' "${names[@]}")
		assert_denied "${names[@]/*/private-address &:80}"
		assert_heard connect
		for name in "${names[@]}"; do rules+=(--allow "$(suggested_rule "$name:80")"); done
		probes --allow '*.at.test:80,8000' "${rules[@]}" <<-END
			get 127-0-0-1.at.test:80 => 127.0.0.1:80
			get 0--1.at.test:80 => [::1]:80
			get 10-99-0-2.at.test:80 => 10.99.0.2:80
			get fd00-99--2.at.test:80 => [fd00:99::2]:80
			get 169-254-99-2.at.test:80 => 169.254.99.2:80
			get 203-0-113-1.at.test:80 => 203.0.113.1:80
			get 2001-db8--1.at.test:80 => [2001:db8::1]:80
			get 127-0-0-1.at.test:8000 => reset
			get 10-99-0-1.at.test:80 => reset
		END
	}
	for_both check
}

@test "allow: of a name's addresses, only those that pass are tried, and one after the other" {
	check() {
		probes --allow '*.at.test' <<-END
			get 127-0-0-1.203-0-113-3.at.test:80 => 203.0.113.3:80
			get 192-0-2-1.2001-db8--2.at.test:80 => [2001:db8::2]:80
		END
		assert_denied
	}
	for_both check
	probes --allow '*.at.test' <<<'get 203-0-113-9.203-0-113-3.at.test:80 => 203.0.113.3:80'
}

@test "allow: an address that the host gains later counts as its own" {
	keep "${WITH_PROBE[@]}" --allow '*.at.test'
	ip address add 203.0.113.7/32 dev lo
	defer ip address delete 203.0.113.7/32 dev lo
	probes --in dev <<<'get 203-0-113-7.at.test:80 => reset'
	assert_denied 'private-address 203-0-113-7.at.test:80'
}

@test "allow: every request of a connection must show the name that was dialled" {
	check() {
		probes --allow a.test --allow b.test <<-'END'
			get a.test:80 a.test A.TEST:80 b.test => 203.0.113.2:80 203.0.113.2:80 reset
			send a.test:80 GET_/_HT TP/1.1\r\nHo st:_a.te st\r\n\r\n => 203.0.113.2:80
			send a.test:80 GET_/_HTTP/1.1\r\nHost:_a.test .c.test\r\n\r\n => reset
			send a.test:80 GET_/_HTTP/1.1\r\nHost:_a.test\r\nHost:_d.test\r\n\r\n => reset
			send a.test:80 GET_http://e.test/_HTTP/1.1\r\nHost:_a.test\r\n\r\n => reset
			send a.test:80 GET_/_HTTP/1.1\r\nHost:_f.test => reset
			send a.test:80 GET_/_HTTP/1.0\r\n\r\n => 203.0.113.2:80
		END
		assert_denied 'wrong-name '{b,a.test.c,d,e,f}.test:80
		refute grep -E '^http .*[b-e]\.test' "$WORLD/log"
	}
	for_both check
}

@test "allow: a server may speak first, and a connection need show no name" {
	check() {
		probes --allow a.test:7,25,443 <<-END
			greeting a.test:25 => 220 ready
			echo a.test:7 10 => intact
			tls a.test:443 - => 203.0.113.2:443
		END
		assert_denied
	}
	for_both check
}

@test "report: a denial has its count, and a rule that then works" {
	check() {
		local target rules=()
		probes --allow a.test <<-END
			repeat 3 get a.test:8000 => refused
			get b.test:80 => no-name
			get 203.0.113.3:80 => refused
			get [2001:db8::2]:8000 => refused
			get -proxy localhost:5432 => 403 not-allowed
			tls a.test:443 c.test => reset
		END
		assert_report '.denied[0] == {kind: "network", target: "a.test:8000", count: 3, reason: "not-allowed",
			remedy: "add --allow a.test:8000"}'
		for target in a.test:8000 b.test 203.0.113.3:80 '[2001:db8::2]:8000' localhost:5432 c.test:443; do
			rules+=(--allow "$(suggested_rule "$target")")
		done
		probes "${rules[@]}" <<-END
			get a.test:8000 => 203.0.113.2:8000
			get b.test:80 => 203.0.113.2:80
			get 203.0.113.3:80 => 203.0.113.3:80
			get [2001:db8::2]:8000 => [2001:db8::2]:8000
			get -proxy localhost:5432 => 127.0.0.1:5432
			tls c.test:443 => 203.0.113.2:443
		END
		assert_denied
	}
	for_both check
}

@test "report: it suggests no rule for the sandbox's own names and addresses" {
	probes --allow a.test <<-END
		get 198.18.0.1:53 => refused
		get 198.19.7.7:80 => reset
		query 1 ip6-localhost => no-name
		query 1 app localhost => no-name
	END
	assert_denied 'not-allowed '{198.18.0.1:53,198.19.7.7:80}
	assert_report 'all(.denied[]; .remedy | contains("--allow") | not)'
}

@test "report: the list of denials is bounded" {
	check() {
		probes --allow a.test <<<'repeat 1000 query 1 name% test => no-name'
		assert_report '(.denied | length) == 33 and .denied[31].target == "name31.test" and .denied[32].count == 968'
	}
	for_both check
}

@test "kept: the rules hold for every command, and each report has its own denials" {
	check() {
		keep "${WITH_PROBE[@]}" --allow a.test
		probes --in dev <<-END
			get a.test:80 => 203.0.113.2:80
			get b.test:80 => no-name
		END
		assert_denied 'not-allowed b.test'
		probes --in dev <<-END
			tls a.test:443 => 203.0.113.2:443
			get 203.0.113.2:80 => refused
		END
		assert_denied 'not-allowed 203.0.113.2:80'
		close_kept
	}
	for_both check
}
