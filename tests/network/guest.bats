# The least that shows the network to work on another kernel, and with another release of c-ares.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

@test "network: names, addresses, denials and a published port" {
	check() {
		start_probes --allow a.test:7,80 --allow listed.test --allow '*.at.test' --allow 2001:db8::2 \
			--allow localhost:5432 --publish 8080:80 <<-END
				get [2001:db8::2]:80 => [2001:db8::2]:80
				get -4 a.test:80 => 203.0.113.2:80
				echo -6 a.test:7 1000000 => intact
				get -proxy listed.test:80 => 203.0.113.3:80
				get 127.0.0.1:5432 => 127.0.0.1:5432
				get b.test:80 => no-name
				get 203.0.113.2:80 => refused
				get [2001:db8::3]:80 => refused
				get 203-0-113-1.at.test:80 => reset
				get a.test:80 c.test => reset
				udp -4 a.test:443 => refused
				udp -6 a.test:443 => refused
				serve 0.0.0.0:80 => serving
				say ready => said
				stay =>
			END
		probes_outside <<<'get 127.0.0.1:8080 => inside'
		stop_probes
		assert_denied 'not-allowed '{b.test,203.0.113.2:80,'[2001:db8::3]:80'} 'wrong-name c.test:80' \
			'private-address 203-0-113-1.at.test:80' 'not-tcp a.test:443'
		refute grep -E '^dns (b|c|listed)\.test|searched' "$WORLD/log"
	}
	WAIT_SECONDS=120 for_both check
}
