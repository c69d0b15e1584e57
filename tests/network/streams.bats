# How the relay carries bytes: ends, resets, slow peers and crowds.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

count_descriptors() {
	local open=("/proc/$RELAY/fd"/*)
	REPLY=${#open[@]}
}

has_descriptors() {
	count_descriptors
	((REPLY == $1))
}

@test "streams: either side may close its half first, over IPv4 and IPv6" {
	check() {
		probes --allow a.test:7,9 --allow '[2001:db8::2]:7' <<-END
			echo -4 a.test:7 0 => intact
			echo -4 a.test:7 20000000 => intact
			echo -proxy a.test:7 1000000 => intact
			echo [2001:db8::2]:7 20000000 => intact
			upload a.test:9 1000000 => sent
		END
		wait_heard 'counted 1000000 end'
	}
	for_both check
}

@test "streams: a reset arrives as a reset, after what was sent before it" {
	check() {
		probes --allow a.test:9,13 <<-END
			broken a.test:13 1 => partial reset
			repeat 30 broken a.test:13 5000000 => partial reset
			upload a.test:9 0 reset => sent
		END
		wait_heard 'counted 0 reset'
	}
	for_both check
}

@test "streams: what the command sends just before it exits still arrives" {
	check() {
		probes --allow a.test:9 <<<'upload a.test:9 3000000 leave => sent'
		wait_heard 'counted 3000000 end'
		box --allow a.test:9 -- bash -c 'printf 12345 >/dev/tcp/a.test/9'
		wait_heard 'counted 5 end'
	}
	for_both check
}

@test "streams: an upload that the sandbox's end cuts short does not look complete" {
	probes --allow a.test:10 <<<'clog a.test:10 => full'
	: >"$WORLD/go"
	wait_heard counted
	assert_match "$(grep counted "$WORLD/log")" ' reset$'
}

@test "streams: slow readers on either side lose nothing, hold nobody up, and cost little memory" {
	check() {
		start_probes --allow a.test:11,19,80 <<-END
			repeat 5 hold a.test:19 => held
			clog a.test:11 => full
			get a.test:80 => 203.0.113.2:80
			drain 25600000 => intact
			say ready => said
			stay =>
		END
		[[ ${TEST_SANITIZED:-} ]] || (($(awk '/^VmHWM/ { print $2 }' "/proc/$RELAY/status") < 16000))
		stop_probes
	}
	for_both check
}

@test "streams: a connection that has ended in any way leaves no descriptor" {
	keep "${WITH_PROBE[@]}" --allow a.test:7,11,13,19,80,81 --allow 203.0.113.2:11,80 --allow 203.0.113.9
	RELAY=$(pgrep -P "$KEEPER" -x cleat-relay)
	count_descriptors
	local before=$REPLY
	probes --in dev <<-END
		clog a.test:11 => full
		hold 203.0.113.9:80 => held
		reset-all => done
		echo a.test:7 100000 => intact
		broken a.test:13 1 => partial reset
		hold a.test:19 => held
		get a.test:81 => reset
		get a.test:80 b.test => reset
		get -proxy b.test:80 => 403 not-allowed
		hold proxy.cleat.internal:3128 CONN => held
		abandon 203.0.113.2:11 => left
	END
	wait_for has_descriptors "$before"
}

@test "streams: 2,000 connections at once, also with a soft limit of 1,024 descriptors" {
	check() {
		local RUN_AS=(prlimit --nofile=1024:8192 "${RUN_AS[@]}")
		probes --allow a.test:7 <<<'crowd a.test:7 2000 => 2000'
		assert_denied
	}
	for_both check
}

@test "streams: a connection beyond the cap is refused at once and reported, and the others go on" {
	local RUN_AS=(prlimit --nofile=200:200)
	probes --allow a.test:7,25 <<-END
		repeat 40 hold a.test:7 => held
		greeting a.test:25 => 220 ready
		repeat 40 attempt a.test:7 => done
		greeting a.test:25 => reset
	END
	assert_denied 'too-many a.test:'{7,25}
}

@test "streams: look-ups are capped" {
	probes --allow '*.stall.test' --allow 203.0.113.2 <<-END
		repeat 512 hold n%.stall.test:80 => held
		get last.stall.test:80 => reset
		get 203.0.113.2:80 => 203.0.113.2:80
	END
	assert_denied 'too-many last.stall.test:80'
}

@test "streams: a stalled resolver, address, server or client of the proxy delays no other connection" {
	check() {
		probes --allow '*.stall.test' --allow 203.0.113.9 --allow a.test:11,80 <<-END
			repeat 20 hold n%.stall.test:80 => held
			repeat 20 hold 203.0.113.9:80 => held
			repeat 20 hold a.test:11 => held
			repeat 20 hold proxy.cleat.internal:3128 CONN => held
			repeat 20 get a.test:80 => 203.0.113.2:80
			still-open => 80
		END
	}
	for_both check
}

@test "streams: nor do they delay a time limit, and neither does a relay that has been stopped" {
	check() {
		start_probes --timeout 2s --allow '*.stall.test' --allow 203.0.113.9 <<-END
			hold a.stall.test:80 unsent => held
			hold 203.0.113.9:80 unsent => held
			say ready => said
			stay =>
		END
		((CALLER == 0)) || kill -STOP "$RELAY"
		wait_exit "$SANDBOX"
		assert_report '.outcome == "timeout" and .wallSeconds < 4'
	}
	for_both check
}

@test "streams: on a host that has IPv6 switched off, clients of both kinds work" {
	# This namespace has settings of its own. The link loses its IPv6 addresses for good, so this test comes last.
	echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6
	check() {
		probes --allow a.test --allow '*.at.test' --allow 2001:db8::2 --allow localhost:5432 <<-END
			get -4 a.test:80 => 203.0.113.2:80
			get -6 a.test:80 => 203.0.113.2:80
			get 2001-db8--2.203-0-113-3.at.test:80 => 203.0.113.3:80
			get [::1]:5432 => 127.0.0.1:5432
			get [2001:db8::2]:80 => reset
		END
		assert_denied
	}
	for_both check
}
