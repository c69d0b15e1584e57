# --publish.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

@test "publish: a port is on 127.0.0.1 alone, and opens no way out" {
	check() {
		start_probes --publish 8080:80 <<-END
			serve 0.0.0.0:80 => serving
			serve 0.0.0.0:8081 => serving
			get 203.0.113.2:80 => unreachable
			get 127.0.0.1:5432 => refused
			say ready => said
			stay =>
		END
		probes_outside <<-END
			get 127.0.0.1:8080 => inside
			get 127.0.0.2:8080 => refused
			get 203.0.113.1:8080 => refused
			get [::1]:8080 => refused
			get 127.0.0.1:8081 => refused
		END
		stop_probes
		probes_outside <<<'get 127.0.0.1:8080 => refused'
	}
	for_both check
}

@test "publish: on a given address, for a server that listens on only one of localhost's" {
	check() {
		start_probes --allow a.test --publish 203.0.113.1:8080:3000 --publish '[::1]:8080:3001' \
			--publish 0.0.0.0:8081:3001 --publish '[::]:8082:3000' --publish 8083:3002 <<-END
				serve 127.0.0.1:3000 => serving
				serve [::1]:3001 => serving
				get a.test:80 => 203.0.113.2:80
				say ready => said
				stay =>
			END
		probes_outside <<-END
			get [::1]:8080 => inside
			get 127.0.0.1:8080 => refused
			get 127.0.0.1:8081 => inside
			get 127.0.0.1:8082 => refused
			get 127.0.0.1:8083 => reset
		END
		far "${PROBE[@]}" <<-END
			get 203.0.113.1:8080 => inside
			get 10.99.0.1:8080 => refused
			get 10.99.0.1:8081 => inside
			get [2001:db8::1]:8082 => inside
		END
		stop_probes
	}
	for_both check
}

@test "publish: a port that cannot be had is an error before anything runs" {
	check() {
		judged --publish 8080:80 --publish 5432:80 -- echo ran
		assert_status 125
		assert_error --publish 127.0.0.1:5432
		assert_output ''
		assert_report '.error.code == "port-in-use"'
		box --keep dev --publish 5432:80
		assert_error --publish 127.0.0.1:5432
		box --publish 8080:80 --publish 8080:81 -- echo ran
		assert_error --publish 127.0.0.1:8080
		box --publish 203.0.113.2:8080:80 -- echo ran
		assert_error --publish "this host's addresses"
		box --publish 8080 -- echo ran
		assert_error --publish 8080:3000
		box --publish 8080:80 --network host -- echo ran
		assert_error --publish '--network host'
		assert_nothing_left
	}
	for_both check
	box --publish 81:80 -- echo ran
	assert_error --publish 1024
}

@test "publish: half-close, large transfers and many connections" {
	check() {
		start_probes --publish 8080:7 <<-END
			serve 127.0.0.1:7 echo => serving
			say ready => said
			stay =>
		END
		probes_outside <<-END
			echo 127.0.0.1:8080 20000000 => intact
			crowd 127.0.0.1:8080 200 => 200
		END
		stop_probes
	}
	for_both check
}

@test "publish: in a kept sandbox, the port leads to whichever command serves it" {
	check() {
		keep "${WITH_PROBE[@]}" --publish 8080:3000
		probes_outside <<<'get 127.0.0.1:8080 => reset'
		printf '%s\n' 'serve 127.0.0.1:3000 => serving' 'say ready => said' 'stay =>' >"$DIR/table"
		background cleat sandbox --in dev -- "${PROBE[@]}" <"$DIR/table" >"$DIR/out"
		local server=$!
		wait_output ready "$DIR/out"
		probes_outside <<<'get 127.0.0.1:8080 => inside'
		close_kept
		wait_exit "$server"
		probes_outside <<<'get 127.0.0.1:8080 => refused'
	}
	for_both check
}

@test "publish: connections to a port that nobody serves do the relay no harm" {
	# On one processor, the relay closes each socket while the helper that has made it still has it open.
	local RUN_AS=(env MALLOC_PERTURB_=165 taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)")
	keep --publish 8080:3000
	probes_outside <<<'repeat 1000 get 127.0.0.1:8080 => reset'
	judged_inside -- true
	assert_denied
}

@test "publish: a helper that has been stopped fails the published ports alone, and only for that time" {
	start_probes --publish 8080:80 <<-END
		serve 127.0.0.1:80 => serving
		say ready => said
		stay =>
	END
	kill -STOP "$(pgrep -P "$SANDBOX" -x cleat-publish)"
	probes_outside <<<'repeat 100 get 127.0.0.1:8080 => reset'
	kill -CONT "$(pgrep -P "$SANDBOX" -x cleat-publish)"
	is_served() { "${PROBE[@]}" <<<'repeat 3 get 127.0.0.1:8080 => inside'; }
	wait_for is_served
	stop_probes
}
