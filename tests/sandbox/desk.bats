# The keeper's side of --doctor: the folder /run/cleat, the desk's answers, and where requests go.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

setup() {
	harness_setup
	DESK=(--doctor --ro "$HELPERS/desk-client:/client")
}

# The doctor's bytes are those of the section, which a copy of cleat in memory leaves out.
has_whole_doctor() {
	local script='md5sum </run/cleat/doctor; ls /run/cleat; touch /run/cleat/new /run/cleat/doctor || echo read-only'
	box --doctor -- sh -c "$script"
	assert_output "$EXPECTED" doctor socket read-only
	keep --doctor
	inside -- sh -c "$script"
	assert_output "$EXPECTED" doctor socket read-only
	close_kept
}

@test "desk: the doctor is there, whole and read-only, also from a binary that is copied to memory" {
	require tool objcopy
	objcopy -O binary --only-section cleat_cargo "$CLEAT" "$WORK/cargo"
	EXPECTED=$(md5sum <"$WORK/cargo")
	for_both has_whole_doctor
	CLEAT=$(install -o "$TEST_UID" "$CLEAT" "$DIR/cleat" && echo "$DIR/cleat")
	has_whole_doctor

	keep
	assert_match "$(readlink "/proc/$KEEPER/exe")" memfd
	# The copy has a hole in the doctor's place, and no descriptor of the original stays open.
	(($(stat -L -c '%s - %b * %B' "/proc/$KEEPER/exe") > $(stat -c %s "$WORK/cargo") / 2))
	assert_equal "$(find "/proc/$KEEPER/fd" -lname "$CLEAT")" ''
	inside -- test -e /run/cleat
	assert_status 1
	close_kept
}

describes() {
	mkdir "$DIR/secret"
	: >"$DIR/key"
	TOKEN=canary box "${DESK[@]}" --rw "$DIR:/work" --deny /work/secret --env TOKEN --publish 127.0.0.1:18471:3000 \
		--memory 256M --pids 20 --timeout 10m --cpu-time 5m --output-limit 1M --permit debugging \
		--expect port:3000 --expect host:example.com:443 --expect port:3000 -- /client ask status
	assert_json '.backend == "namespaces" and .isolation == "namespaces" and .kept == false and .limits.command == null'
	assert_json '.limits.sandbox | map_values(.limit) ==
		{timeoutSeconds: 600, cpuSeconds: 300, memoryBytes: 268435456, pids: 20, outputBytes: 1048576}'
	assert_json '.limits.sandbox | .pids.left == 19 and all(.left > .limit / 2 and .left <= .limit)'
	assert_json '(.shares | index({path: "/work", writable: true}) and index({path: "/usr", writable: false}))'
	assert_json '(.hidden | index("/work/secret") and (index("/run/cleat") | not)) and .permits == ["debugging"]'
	assert_json '.network == {mode: "none", allow: [], published: [3000], upstreamProxy: false}'
	assert_json '(.variables | index("TOKEN")) and .requests == [] and .devices == []'
	assert_json '.expect == [{kind: "port", target: "3000"}, {kind: "host", target: "example.com:443"}]'
	refute_output_has canary "$DIR" 18471

	box "${DESK[@]}" --allow example.com:443 --upstream-proxy http://me:canary@127.0.0.1:18472 -- /client ask status
	assert_json '.network == {mode: "filtered", allow: ["example.com:443"], published: [], upstreamProxy: true}'
	refute_output_has canary 18472
	# A path that is denied by its name on the host is told only by its name inside.
	box "${DESK[@]}" --ro "$DIR:/work" --ro "$DIR/secret:/var/tmp" --deny "$DIR/key" -- /client ask status
	assert_json '.hidden | index("/work/key")'
	refute_output_has "$DIR"
	box "${DESK[@]}" --network host -- /client ask status
	assert_json '.network.mode == "host" and (.limits.sandbox | all(. == null))'
}

@test "desk: the status has the plan and what is left of the limits, and nothing of the host" {
	require controller memory pids
	for_both describes delegated
}

knows_asker() {
	keep "${DESK[@]}" --timeout 1h --pids 50
	background cleat sandbox --in dev --timeout 7m -- sleep 4711
	wait_for runs 'sleep 4711'
	inside --timeout 5m --pids 10 --output-limit 1M --env OWN=1 -- sh -c 'sh -c "/client ask status; :"; :'
	assert_json '.kept and .limits.sandbox.timeoutSeconds.limit == 3600 and .limits.sandbox.pids.limit == 50'
	assert_json '.limits.command | .timeoutSeconds.limit == 300 and .pids == {limit: 10, left: 7}'
	assert_json '.limits.command.outputBytes.left == 1048576 and (.variables | index("OWN"))'
	inside -- mkfifo /tmp/go /tmp/answer
	inside --timeout 5m -- sh -c '(read -r _ </tmp/go; /client ask status >/tmp/answer) >/dev/null 2>&1 &'
	inside -- sh -c 'echo >/tmp/go; cat /tmp/answer'
	assert_json '.limits.command == null'
	close_kept
}

@test "desk: a command in a kept sandbox hears of its own limits, and not of another's" {
	require controller pids
	for_both knows_asker delegated
}

reports() {
	judged -- true
	assert_report '.requests == []'
	judged "${DESK[@]}" -- /client ask 'request|host|example.com|for "pages"' 'request|host|example.com|again' \
		$'request|other|\e[2J|a|b\xe2\x80\xae' 'request|port|80|'
	assert_output '{"recorded":true}'{,,,}
	assert_report '.requests == [{kind: "host", target: "example.com", reason: "for \"pages\"", count: 2},
		{kind: "other", target: "\\x1b[2J", reason: "a\\x09b\\xe2\\x80\\xae", count: 1},
		{kind: "port", target: "80", reason: "", count: 1}]'

	keep "${DESK[@]}" --report "$WORK/whole"
	judged_inside -- /client ask 'request|env|FIRST|'
	assert_report '[.requests[].target] == ["FIRST"]'
	inside -- mkfifo /tmp/go
	background cleat sandbox --in dev --report "$WORK/beside" -- cat /tmp/go
	local beside=$!
	wait_for runs 'cat /tmp/go'
	judged_inside -- sh -c '/client ask "request|env|SECOND|"; : >/tmp/go'
	assert_report '[.requests[].target] == ["SECOND"]'
	wait_exit "$beside"
	judged_inside -- /client ask status
	assert_json '[.requests[].target] == ["FIRST", "SECOND"]'
	assert_report '.requests == []'
	close_kept
	assert_equal "$(jq -c '[.requests[].target]' "$WORK/beside" "$WORK/whole")" $'["SECOND"]\n["FIRST","SECOND"]'
}

@test "desk: a request is in the report as plain text, for each command that ran then and for the sandbox" {
	for_both reports
}

@test "desk: requests are bounded in a sandbox's life and in a report" {
	local reason asks=()
	printf -v reason '\1%.0s' {1..500}
	for i in {1..140}; do asks+=("request|path|/$i|$reason"); done
	keep "${DESK[@]}"
	judged_inside -- /client ask "${asks[@]}"
	assert_equal "$(jq -sc 'map(.recorded) | [index(null), length]' <<<"$output")" '[128,140]'
	assert_report '.requests | (tojson | length < 8192) and .[0].target == "/1" and .[-1].kind == "unlisted" and
		(map(.count) | add == 140)'
	inside -- /client ask 'request|path|/1|again' status
	assert_equal "$(jq -sc '[.[0].recorded, (.[1].requests | length, .[0].count)]' <<<"$output")" '[true,128,2]'
	close_kept
}

follows() {
	local events id
	rm -f "$WORK/events"
	keep "${DESK[@]}"
	inside -- /client ask 'request|host|early.example|before'
	background cleat events --interval 10ms dev >"$WORK/events"
	events=$!
	wait_for file_has "$WORK/events" early.example
	inside -- /client ask 'request|host|early.example|repeated' $'request|limit|memory|\e[1m'
	wait_for file_has "$WORK/events" '"limit","target"'
	close_kept
	wait_exit "$events"
	assert_success
	assert_equal "$(grep '^{"type":"request"' "$WORK/events")" \
		'{"type":"request","id":"dev","data":{"kind":"host","target":"early.example","reason":"before"}}
{"type":"request","id":"dev","data":{"kind":"limit","target":"memory","reason":"\\x1b[1m"}}'

	mkfifo -m 666 "$DIR/go"
	background cleat sandbox "${DESK[@]}" --rw "$DIR:/w" -- sh -c '/client ask "request|env|A|"; cat /w/go; /client ask "request|env|LAST|"'
	local sandbox=$!
	wait_for runs 'cat /w/go'
	id=$(cleat list -q)
	run_cleat events --stats "$id"
	assert_error 'no cgroup'
	background cleat events --interval 10ms "$id" >"$WORK/events"
	events=$!
	wait_for file_has "$WORK/events" '"A"'
	: >"$DIR/go"
	wait_exit "$sandbox"
	wait_exit "$events"
	assert_success
	assert_equal "$(jq -r .data.target "$WORK/events")" $'A\nLAST'
}

@test "desk: events prints each request once, also with no cgroup" {
	for_both follows
}

@test "desk: events refuses a list of requests from a later format" {
	keep --doctor
	echo 2 >"$STATE/dev/requests"
	run_cleat events dev
	assert_error 'format that this release does not know'
	close_kept
}

@test "desk: garbage gets an error, and no request comes of it" {
	local long
	printf -v long 'x%.0s' {1..2000}
	keep "${DESK[@]}"
	judged_inside -- /client ask '' 'status ' request 'request|host|a' 'request|wish|a|b' 'request|host||b' \
		"request|host|${long::301}|" "request|host|a|${long::501}" "request|host|a|$long"
	assert_equal "$(jq -s 'map(.error | strings) | length' <<<"$output")" 9
	assert_report '.requests == []'
	inside -- sh -c 'printf "status\0\n" | /client raw; printf "request\thost\ta\thalf" | /client raw'
	assert_output '{"error":"the line has a null byte"}'
	inside -- /client ask status
	assert_json '.requests == []'
	judged_inside -- sh -c 'printf "request\tpath\t/\377\t\n" | /client raw'
	assert_report '.requests[0].target == "/\\xff"'
	close_kept
}

withstands() {
	local mode
	for mode in stall linger; do
		keep "${DESK[@]}"
		background cleat sandbox --in dev -- /client "$mode" >"$WORK/$mode$CALLER"
		wait_for file_has "$WORK/$mode$CALLER" ready
		inside -- /client ask status
		assert_json .kept
		close_kept
	done
	judged "${DESK[@]}" --timeout 0.5s -- sh -c '/client flood & /client flood & /client linger'
	assert_report '.outcome == "timeout"'
}

@test "desk: neither silence, a flood nor a socket that lingers holds the keeper up" {
	for_both withstands
}

keeper_sleeps_for() { # SECONDS
	local before
	before=$(grep ctxt "/proc/$KEEPER/status")
	sleep "$1"
	[[ $(grep ctxt "/proc/$KEEPER/status") == "$before" ]]
}

@test "desk: it does not wake an idle keeper" {
	keep "${DESK[@]}"
	inside -- /client ask status
	# That is longer than the desk's patience with a client.
	wait_for keeper_sleeps_for 2.5
	close_kept
}

beside_run() {
	local script='/client ask "request|env|A|"; echo /run/*'
	mkdir "$DIR/run" "$DIR/run/folder"
	echo canary >"$DIR/run/secret"
	ln -s folder "$DIR/run/link"
	chown -hR "$CALLER:$CALLER" "$DIR"
	box "${DESK[@]}" --ro "$DIR/run:/run" --deny /run/secret -- sh -c "$script; readlink /run/link"
	assert_output '{"recorded":true}' '/run/cleat /run/folder /run/link' folder
	box "${DESK[@]}" --rootfs "$ROOTFS" --deny /run -- sh -c "$script"
	assert_output '{"recorded":true}' /run/cleat
	refute test -e "$DIR/run/cleat"
	box "${DESK[@]}" --rw "$DIR/run:/run" -- sh -c ": >/run/new; $script"
	assert_output '{"recorded":true}' '/run/cleat /run/folder /run/link /run/new /run/secret'

	# For root, the host's /run/cleat is usually the state folder, which has a mask.
	STATE=$DIR/run/cleat box "${DESK[@]}" --rw "$DIR/run:/run" -- sh -c '/client ask "request|env|A|"; ls /run/cleat'
	assert_output '{"recorded":true}' doctor socket
	box "${DESK[@]}" --ro /run --ro /:/host -- /client ask status
	assert_json '.shares | any(.path == "/host")'
	box --doctor --ro "$DIR:/run/cleat" -- true
	assert_error --ro "the doctor's folder"

	box "${DESK[@]}" --rootfs "$ROOTFS" -- sh -c "$script"
	assert_output '{"recorded":true}' '/run/cleat /run/image'
	refute test -e "$ROOTFS/run/cleat"
}

@test "desk: the doctor has room beside any /run, and uncovers nothing" {
	: >"$ROOTFS/run/image"
	for_both beside_run
	rm -r "$ROOTFS/run"
	ln -s "$DIR/run" "$ROOTFS/run"
	box --doctor --rootfs "$ROOTFS" -- sh -c 'echo /run/*'
	assert_output /run/cleat
}

@test "desk: a name in /run that is not UTF-8 does not stop the sandbox" {
	mkdir "$WORK/shared-run"
	touch "$WORK/shared-run/good" "$WORK/shared-run/"$'bad\xff'
	box --doctor --ro "$WORK/shared-run:/run" -- sh -c 'echo /run/*'
	assert_success
	assert_output '/run/cleat /run/good'
}

@test "desk: a status that requests have swollen is given less often" {
	require tool python3
	box --doctor -- python3 -c '
import socket, time
def ask(line):
    with socket.socket(socket.AF_UNIX) as desk:
        desk.connect("/run/cleat/socket")
        desk.sendall(line + b"\n")
        return len(desk.makefile("rb").read())
for i in range(128):
    ask(b"request\tother\t%03d" % i + b"\1" * 297 + b"\t" + b"\1" * 500)
start = time.monotonic()
sizes = [ask(b"status") for _ in range(6)]
print(min(sizes) > 500000, time.monotonic() - start > 0.6)'
	assert_success
	assert_output 'True True'
}

@test "desk: a printed config has the doctor, but no socket" {
	cleat sandbox --doctor --print-config -- sh -c 'ls /run/cleat; test -x /run/cleat/doctor' >config.json
	run_container
	assert_success
	assert_output doctor
}

@test "desk: a bad expectation is refused, as is one without the doctor" {
	local entry
	for entry in '' host hosts:a host: 'host:a b' host:a:0 path:relative program: env:A=b port:0 port:http $'path:/\xff'; do
		box --doctor --expect "$entry" -- true
		assert_status 125
		assert_error --expect
	done
	box --expect port:80 -- true
	assert_error --expect 'add --doctor'
}

@test "desk: the preset dev has the doctor" {
	CALLER=0 make_shared_dir
	cd "$DIR"
	box --preset dev -- test -x /run/cleat/doctor
	assert_success
}
