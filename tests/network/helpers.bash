# What the tests of the sandbox's network share. A file starts with `load helpers`, and gets a small world of its own:
#
#	"the host", which is tests/isolate's namespace	a far machine, behind a veth pair
#	203.0.113.1	2001:db8::1			203.0.113.2 and .3	2001:db8::2	public
#	10.99.0.1	fd00:99::1	169.254.99.1	10.99.0.2	fd00:99::2	169.254.99.2	private
#
# There is no route to anywhere else, and 203.0.113.9 swallows every packet. Both machines run servers.py, which lists
# the ports and says how names resolve. The host asks the far one for names, and trusts the servers' certificate.
#
#	probes OPTION... <TABLE		runs probe.py in a sandbox with a report, and asserts that it succeeds
#	probes_outside <TABLE		the same on the host
#	start_probes OPTION... <TABLE	in the background, until it has said "ready"; sets $SANDBOX and $RELAY to pids
#	assert_denied ["REASON TARGET"]...	all that the report has from the network, in any order
#	assert_heard KIND [LINE]...	the servers' log of that kind since the last `probes`, in any order
#	suggested_rule TARGET		prints the rule that the report suggests
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

NETWORK_TESTS=${BASH_SOURCE[0]%/*}
WORLD=$BATS_FILE_TMPDIR
PROBE=(/usr/bin/python3 -IS "$WORLD/probe.py")
WITH_PROBE=(--ro "$WORLD/probe.py")

make_certificates() {
	local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2)
	"${new[@]}" -subj /CN=authority -addext keyUsage=keyCertSign -keyout "$WORLD/ca.key" -out "$WORLD/ca.pem"
	"${new[@]}" -subj /CN=server -CA "$WORLD/ca.pem" -CAkey "$WORLD/ca.key" -addext basicConstraints=CA:false \
		-addext 'subjectAltName=DNS:a.test,DNS:b.test,DNS:*.example.test' \
		-keyout "$WORLD/server.key" -out "$WORLD/server.pem"
} 2>/dev/null

servers_are_ready() {
	[[ $(<"$WORLD/log") == $'ready\nready' ]]
}

add_addresses() { # LAST-NUMBER
	printf 'address add %s dev wire\n' {203.0.113,10.99.0,169.254.99}".$1/24"
	printf 'address add %s dev wire nodad\n' {2001:db8,fd00:99}"::$1/64"
	echo 'link set wire up'
}

setup_file() {
	local deadline=$((SECONDS + 120))
	[[ ${TEST_ISOLATED:-} ]] || fail "run this file with tests/run" || return
	mkdir "$WORLD/www"
	chmod 755 "$BATS_RUN_TMPDIR" "${WORLD%/*}" "$WORLD"
	install -m 644 "$NETWORK_TESTS/probe.py" "$WORLD"
	mkfifo "$WORLD/go"
	make_certificates
	: >"$WORLD/log"
	/usr/bin/python3 -IS "$NETWORK_TESTS/servers.py" "$WORLD" 3>&- &
	NEAR=$!
	unshare --net /usr/bin/python3 -IS "$NETWORK_TESTS/servers.py" "$WORLD" 3>&- &
	export NEAR FAR=$!
	until servers_are_ready; do
		((SECONDS < deadline)) || fail "the servers do not start" || return
		sleep 0.02
	done
	ip link add name wire type veth peer name wire netns "$FAR"
	{ add_addresses 2 && printf '%s\n' 'address add 203.0.113.3/24 dev wire' 'link set lo up'; } | far ip -batch -
	{ add_addresses 1 && echo 'neighbour add 203.0.113.9 lladdr 02:00:00:00:00:09 dev wire'; } | ip -batch -
	await_link
}

# The kernel brings a link up in the background.
await_link() {
	"${PROBE[@]}" <<-END
		get 203.0.113.2:80 => 203.0.113.2:80
		get [2001:db8::2]:80 => [2001:db8::2]:80
	END
}

teardown_file() {
	ip link delete wire
	kill "$NEAR" "$FAR"
	wait "$NEAR" "$FAR" || true
}

far() {
	nsenter --target "$FAR" --net "$@"
}

far_listens_on() {
	[[ $(far ss -Hltn "sport = $1") ]]
}

# /etc is the harness's overlay, or that of a guest, where this file therefore runs last.
setup() {
	harness_setup
	mkdir -p /etc/ssl/certs
	rm -f /etc/{hosts,resolv.conf,ssl/certs/ca-certificates.crt}
	printf '%s\n' '127.0.0.1 localhost' '::1 localhost' '203.0.113.3 listed.test unlisted.test' >/etc/hosts
	printf '%s\n' 'nameserver 203.0.113.2' 'search searched.test' >/etc/resolv.conf
	cp "$WORLD/ca.pem" /etc/ssl/certs/ca-certificates.crt
	: >"$WORLD/log"

	# The relay has no standard error. UBSan writes nowhere else, so it aborts, which ASan then reports in a file.
	mkdir -m 1777 "$WORK/sanitizers"
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_abort=1:log_path=$WORK/sanitizers/report
	export UBSAN_OPTIONS=abort_on_error=1:log_path=$WORK/sanitizers/report
}

teardown() {
	local result=0 reports
	harness_teardown || result=1
	reports=("$WORK"/sanitizers/*)
	[[ ! -e ${reports[0]} ]] || fail "$(cat "${reports[@]}")" || result=1
	return "$result"
}

probes() {
	local with=("${WITH_PROBE[@]}")
	[[ ${1:-} != --in ]] || with=()
	: >"$WORLD/log"
	judged "${with[@]}" "$@" -- "${PROBE[@]}"
	assert_success
}

probes_outside() {
	capture "${PROBE[@]}"
	assert_success
}

start_probes() {
	OUT=$WORK/probes$((++PROBES)).out
	: >"$WORLD/log"
	background cleat sandbox --report "$WORK/report" "${WITH_PROBE[@]}" "$@" -- "${PROBE[@]}" >"$OUT" 2>&1
	SANDBOX=$!
	wait_output ready
	assert_file "$OUT" ready
	RELAY=$(pgrep -P "$SANDBOX" -x cleat-relay)
}

stop_probes() {
	kill "$SANDBOX"
	wait_exit "$SANDBOX"
}

assert_same_lines() { # ACTUAL LINE...
	assert_equal "$(sort <<<"$1")" "$(printf '%s\n' "${@:2}" | sort)"
}

assert_denied() {
	assert_same_lines "$(jq -r '.denied[] | select(.kind == "network") | "\(.reason) \(.target)"' "$WORK/report")" "$@"
}

assert_heard() {
	assert_same_lines "$(sed -n "s/^$1 //p" "$WORLD/log")" "${@:2}"
}

wait_heard() {
	wait_output "$1" "$WORLD/log"
}

suggested_rule() {
	jq -er --arg target "$1" '.denied[] | select(.target == $target).remedy | capture("--allow (?<rule>\\S+)$").rule' \
		"$WORK/report"
}
