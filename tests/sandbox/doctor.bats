# The doctor: its report and its checks. tests/network/doctor.bats has the hosts beyond the sandbox.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

DOCTOR=/run/cleat/doctor

assert_statuses() { # LIST STATUS...
	assert_equal "$(jq -r "[.$1[].status] | join(\" \")" <<<"$output")" "${*:2}"
}

describes() {
	mkdir "$DIR"/{in,out,in/private}
	chown -R "$CALLER" "$DIR"
	local options=(--doctor --ro "$DIR/in:/in" --rw "$DIR/out:/out" --deny "$DIR/in/private" --env TOKEN=hunter2
		--tmp-size 8M --stack 2M --file-size 3M --open-files 50 --timeout 10m --output-limit 1M)
	box "${options[@]}" -- sh -c 'head -c 1048576 /dev/zero >/tmp/file; exec "$0" --json' $DOCTOR
	assert_success
	assert_json '.ok and .backend == "namespaces" and .isolation == "namespaces" and .kept == false and .warning == null'
	assert_json '[.hosts, .paths, .programs, .env, .ports, .requests, .permits] | all(. == [])'
	assert_json '.limits.sandbox | .timeoutSeconds.limit == 600 and .timeoutSeconds.left < 600 and .cpuSeconds == null'
	assert_json '.limits.command == null and .limits.sandbox.outputBytes.limit == 1048576'
	assert_json '.limits.process | .stackBytes == 2097152 and .fileSizeBytes == 3145728 and .openFiles == 50'
	assert_json ".limits.process.processors == $(nproc)"
	assert_json '.space["/tmp"] == {sizeBytes: 8388608, freeBytes: 7340032} and .space["/dev/shm"].sizeBytes == 8388608'
	assert_json '[.shares[] | select(.writable).path] == ["/out"] and any(.shares[]; . == {path: "/in", writable: false})'
	assert_json '.network == {mode: "none", allow: [], published: [], upstreamProxy: false}'
	assert_json 'any(.hidden[]; . == "/in/private") and any(.variables[]; . == "TOKEN")'
	refute_output_has hunter2 "$DIR"

	box "${options[@]}" -- $DOCTOR
	assert_success
	assert_line 'Sandbox     one-off, backend namespaces, isolation namespaces'
	assert_line '/tmp        8 MiB (8 MiB free)'
	assert_line 'Writable    /out'
	assert_line 'Network     none'
	assert_output_has 'time 600 s (' 'stack 2 MiB, file size 3 MiB, open files 50' /in/private TOKEN
	refute_output_has hunter2 "$DIR"
}

@test "doctor: it describes the sandbox, for programs and for people, with no value of a variable" {
	for_both describes
}

counts_what_is_left() {
	keep --doctor --memory 64M --pids 40
	inside --timeout 5m -- sh -c 'head -c 16777216 /dev/zero >/tmp/file; exec "$0" --json' $DOCTOR
	assert_success
	assert_json '.kept and .limits.command.timeoutSeconds.limit == 300'
	assert_json '.limits.sandbox.memoryBytes | .limit == 67108864 and .left > 0 and .left <= 50331648'
	assert_json '.limits.sandbox.pids | .limit == 40 and .left > 30 and .left < 40'
	inside --timeout 5m -- $DOCTOR
	assert_output_has 'Sandbox     kept' 'memory 64 MiB (' 'processes and threads 40 (' 'Command     time 300 s ('
	close_kept
}

@test "doctor: in a kept sandbox it tells what is left, of the sandbox's limits and of the command's" {
	require controller memory pids
	for_both counts_what_is_left delegated
}

checks_paths() {
	mkdir -p "$DIR"/{in/private/shown,out}
	touch "$DIR"/in/{file,locked,secret,private/key}
	chmod 0 "$DIR/in/locked"
	ln -s /nowhere "$DIR/in/dangling"
	ln -s private "$DIR/in/alias"
	mkfifo "$DIR/out/fifo"
	chown -hR "$CALLER" "$DIR"
	local walls=(--doctor --ro "$DIR/in" --rw "$DIR/out" --deny "$DIR/in/private" --deny "$DIR/in/secret"
		--ro "$DIR/in/private/shown" --cwd "$DIR/in")
	box "${walls[@]}" -- $DOCTOR --json --path={file,../out,/tmp,../out/fifo,private/shown,/proc/self/comm}
	assert_success
	assert_json '[.paths[].writable] == [false, true, true, true, false, false]'

	box "${walls[@]}" -- $DOCTOR --json --path={/srv/data,absent,dangling,private,alias/key,secret,locked,file/below}
	assert_failure 1
	assert_statuses paths missing missing missing hidden hidden hidden unusable missing
	assert_json '(.ok | not) and (.paths[0].remedy | endswith("--ro /srv/data")) and .paths[1].remedy == null'
	assert_json '.paths[2].detail | contains("/nowhere")'
}

@test "doctor: --path tells read-only, writable, missing, hidden and unreadable apart" {
	for_both checks_paths
}

@test "doctor: a remedy fits the place, and holds nothing that a shell would act on" {
	box --doctor -- $DOCTOR --json --path={/dev/absent,/proc/absent,/run/cleat/absent,'/srv/a b;$(id)',/srv/a:b} --env 'A;id'
	assert_failure 1
	assert_json '[.paths[].remedy | . // "none" | sub(".*add "; "")] == ["--device /dev/absent", "none", "none", "--ro PATH", "--ro PATH"]'
	assert_json '.env[0].remedy == "pass it in with --env"'
}

@test "doctor: ~ is the sandbox's home folder, as no shell expands it for an agent" {
	# shellcheck disable=SC2088 # the tilde is for the doctor
	box --doctor -- sh -c 'cp /bin/true ~/tool; exec "$@"' - $DOCTOR --json --path={'~','~/tool','~/.npmrc'} --program '~/tool'
	assert_statuses paths ok ok missing
	assert_statuses programs ok
	assert_json '.paths[2].remedy | endswith("--ro SOURCE:/tmp/.npmrc")'
}

checks_programs() {
	printf '#!/bin/sh\ntouch /tmp/ran\n' >"$DIR/good"
	printf '#!/absent/python\n' >"$DIR/orphan"
	touch "$DIR/plain"
	chmod +x "$DIR"/{good,orphan}
	box --doctor --ro "$DIR:/tools" --env PATH=/tools:/usr/bin:/bin -- sh -c '"$@"; test ! -e /tmp/ran' - \
		$DOCTOR --json --program={good,/bin/sh,absent,/tools/absent,plain,orphan,/tools}
	assert_success
	assert_statuses programs ok ok missing missing unusable unusable unusable
	assert_json '.programs[0].detail == "/tools/good" and (.programs[5].detail | contains("/absent/python"))'
}

@test "doctor: --program searches PATH, finds a missing interpreter, and runs nothing" {
	for_both checks_programs
}

@test "doctor: --env goes by names, also when its parent has cleared the environment" {
	box --doctor --env TOKEN=hunter2 -- env -i OWN=hunter2 $DOCTOR --env TOKEN --env OWN --env ABSENT
	assert_failure 1
	assert_output 'ok          env TOKEN: the sandbox sets it, though it was not passed on to the doctor' \
		'ok          env OWN: it is set' 'missing     env ABSENT: it is not set' '            add --env ABSENT'
}

checks_ports() {
	keep --doctor
	inside -- $DOCTOR --json --port 3000 --host localhost:3000 --host a.test --host 203.0.113.2:22 --host 2001:db8::2
	assert_failure 1
	assert_statuses ports closed
	assert_statuses hosts blocked blocked blocked blocked
	assert_json '[.hosts[].remedy | sub(".*--allow "; "")] == ["localhost:3000", "a.test", "203.0.113.2:22", "2001:db8::2"]'
	inside -- sh -c 'python3 -m http.server -b 127.0.0.1 3000 &'
	wait_for cleat sandbox --in dev -- $DOCTOR --port 3000 --host localhost:3000 --host 127.0.0.1:3000
	close_kept
}

@test "doctor: with no network every host is blocked, but a server inside is found" {
	require tool python3
	for_both checks_ports
}

expects() {
	echo '{"doctor": true, "expect": ["program:sh", "path:/tmp", "env:TOKEN", "host:a.test", "port:81"]}' >"$DIR/policy.json"
	box --policy "$DIR/policy.json" -- $DOCTOR --json --program sh --program cat
	assert_failure 1
	assert_json '[.programs[] | [.target, .expected]] == [["sh", true], ["cat", false]]'
	assert_json '[(.paths, .env, .hosts, .ports)[] | select(.expected).status] == ["ok", "missing", "blocked", "closed"]'

	box --doctor --expect env:TOKEN --env TOKEN=x -- $DOCTOR
	assert_success
	assert_line 'ok          env TOKEN (expected): it is set'
}

@test "doctor: the checks of a policy's expect are made every time" {
	for_both expects
}

@test "doctor: without a keeper it says unknown, and still measures" {
	cleat sandbox --doctor -- cat $DOCTOR >"$ROOTFS/bin/doctor"
	chmod +x "$ROOTFS/bin/doctor"
	add_mount tmpfs tmpfs /tmp size=8m
	set_command doctor --json --host 203.0.113.2 --path /tmp
	run_container
	assert_failure 1
	assert_json '[.backend, .isolation, .kept, .limits.sandbox, .shares, .network, .hosts[0].status] | all(. == "unknown")'
	assert_json '.space["/tmp"].sizeBytes == 8388608 and .paths[0].writable and (.warning | contains("/run/cleat"))'

	set_command doctor
	run_container
	assert_success
	assert_line 'Limits      unknown'
	assert_line 'Network     unknown'
}

@test "doctor: text from outside cannot steer a terminal" {
	local name=$'/tmp/a\e[2J\n'
	box --doctor --env $'A\e[2J=1' --expect "path:$name" -- $DOCTOR
	assert_failure 1
	assert_output_has 'A\x1b[2J' '/tmp/a\x1b[2J\x0a'
	refute_output_has $'\e'
	box --doctor -- sh -c '"$0" --json --path "$1$(printf "\377")"' $DOCTOR "$name"
	assert_json '.paths[0].target == "/tmp/a\u001b[2J\n\ufffd"'
}

refuses() { # TEXT ARG...
	box --doctor -- $DOCTOR "${@:2}"
	assert_failure 2
	assert_error "$1"
	assert_equal "$output" ''
	[[ $stderr != *hunter2* ]] || fail "it shows a secret: $stderr"
}

@test "doctor: bad usage gets one line and status 2, and --help names every flag" {
	refuses 'invalid option "--absent"' --absent=hunter2
	refuses '"--host" needs a value' --json --host
	refuses 'unexpected argument "a.test"' a.test
	refuses 'not a URL' --host https://me:hunter2@a.test/
	refuses 'not a URL' --host a.test:0
	refuses 'with no value' --env TOKEN=hunter2
	refuses '1 to 65535' --port 65536
	refuses 'not empty' --path ''
	refuses 'no other option' --mcp --json

	box --doctor -- sh -c '"$0" >/dev/full' $DOCTOR
	assert_failure 2
	assert_error 'cannot write'

	box --doctor -- $DOCTOR --help
	assert_success
	assert_output_has --{host,path,program,env,port,json,mcp}
}

@test "doctor: it needs no process but its own, and runs under the smallest stack" {
	require controller pids
	box --doctor --pids 2 --stack 1M -- $DOCTOR --host localhost:81 --program sh --path /tmp
	assert_failure 1
	assert_output_has 'blocked     host' 'ok          program' 'ok          path'
}

@test "doctor: with no descriptor to spare, it does not blame the host or the path" {
	box --doctor -- sh -c 'ulimit -n 3; exec "$@"' - $DOCTOR --json --host localhost:81 --port 81 --path /tmp
	assert_failure 1
	assert_json '[(.hosts, .ports, .paths)[].status] == ["unknown", "unknown", "unknown"]'
}
