# cleat sandbox: flags and policies, and the requests that are refused.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

@test "sandbox: flags win over a policy, and run does the same with the printed config" {
	printf '\xef\xbb\xbf{"env": ["A=policy", "B=policy"],\r\n "timeout": "1h", "outputLimit": "12", "cwd": "/usr"}' >policy.json
	local call=(--policy policy.json --env B=flag --cwd /etc -- sh -c 'echo $A $B $$ $PWD')
	box "${call[@]}"
	assert_status 137
	assert_output 'policy flag '

	cleat sandbox --output-limit 1K --print-config "${call[@]}" >config.json
	run_container --report "$WORK/report"
	assert_output 'policy flag 2 /etc'
	assert_report '.outcome == "exited" and .exitCode == 0'
	run_container --detach
	assert_error 'annotations["run.cleat.' "nobody would stay"
}

@test "sandbox: a relative path starts at the policy's folder, or for a flag at the caller's" {
	mkdir -p project/sub/inner
	echo canary | tee project/key >project/sub/key
	echo '{"ro": [".:/w"], "deny": ["key"], "cwd": "sub"}' >project/policy.json
	cd project/sub
	box --policy ../policy.json -- sh -c 'pwd; grep -l canary /w/key /w/sub/key'
	assert_output /w/sub /w/sub/key
	box --policy - --cwd inner -- sh -c 'pwd; ls /w; cat /w/key' <../policy.json
	assert_output /w/inner inner key
}

# Each line of the input is ARGUMENTS|TEXT, where TEXT is a part of the error.
assert_each_refused() {
	local words expected
	while IFS='|' read -r words expected; do
		# shellcheck disable=SC2086 # several words
		box $words -- echo ran 7</dev/null
		assert_status 125
		assert_error "$expected"
		assert_equal "$output" ''
	done
	[[ ! -e $STATE ]] || fail "a wrong request has made the state folder"
}

@test "sandbox: a wrong flag exits with 125 and one line, and nothing is made" {
	assert_each_refused <<-'EOF'
		--report -|name a file
		--report /dev/fd/7|is not open for writing
		--timout=1s|did you mean --timeout?
		-v .:/w|unknown option -v; see cleat sandbox --help
		--pids -1|from 1 to
		--timeout=|--timeout: invalid value ""
		--no-such-option|--no-such-option
		--ro missing|--ro: cannot find "missing"
		--deny missing|--deny: cannot find "missing"
		--cwd /missing|--cwd: the sandbox has no folder "/missing"
		--require-isolation hardware --backend namespaces|--require-isolation: the backend namespaces does not give
	EOF
}

@test "sandbox: a wrong policy exits with 125 and one line, and nothing is made" {
	echo '{"memroy": "64M"}' >policy.json
	echo '{"timeout": true}' >switch.json
	echo '{"cpuTime": "2"}' >unit.json
	echo '{"ro": ["missing"]}' >share.json
	assert_each_refused <<-'EOF'
		--policy policy.json|memroy: unknown key (in policy.json); did you mean "memory"?
		--policy switch.json|give a number of seconds
		--policy unit.json|cleat: cpuTime: invalid value "2" (in unit.json)
		--policy unit.json --cpu-time 3|cleat: --cpu-time: invalid value "3"
		--policy unit.json --policy share.json|(in unit.json)
		--policy share.json --ro /usr|cleat: ro: cannot find "missing": no such file or directory (in share.json)
	EOF
}

# As the user, with no XDG_RUNTIME_DIR unless $XDG names one, and with the folder $DIR in place of /tmp.
box_in_tmp() {
	user_command
	capture unshare --mount sh -ec 'exec 8<"$1"; mount --bind "$0" /tmp; shift; cd /; exec "$@"' "$DIR" "$CLEAT" \
		"${USER_COMMAND[@]}" env -u XDG_RUNTIME_DIR ${XDG:+"XDG_RUNTIME_DIR=$XDG"} /proc/self/fd/8 sandbox "$@"
}

@test "sandbox: the state folder in /tmp is made only for a good request, and must be private" {
	CALLER=0 make_shared_dir
	chmod 1777 "$DIR"
	local folder=$DIR/cleat-$TEST_UID
	box_in_tmp --ro /missing -- true
	assert_error 'cannot find "/missing"'
	box_in_tmp --print-config -- true
	assert_success
	[[ ! -e $folder ]]

	box_in_tmp --rw /tmp:/w -- sh -c "mkdir /w/cleat-$TEST_UID/planted || exit 3"
	assert_status 3
	assert_equal "$(stat -c '%u %a' "$folder")" "$TEST_UID 4700"
	local before
	before=$(ls -A "$folder")
	chown 0 "$folder"
	box_in_tmp -- true
	assert_success
	assert_equal "$(ls -A "$folder")" "$before"
}

@test "sandbox: nobody can stop it by taking the state folder's name in /tmp" {
	CALLER=0 make_shared_dir
	chmod 1777 "$DIR"
	local folder=$DIR/cleat-$TEST_UID
	ln -s /nowhere "$folder"
	mkdir -m 777 "$folder.1"
	box_in_tmp --rw /tmp:/w -- sh -c 'mkdir -m 700 $0.0; chmod u+s $0.0; mkdir $0.2/planted || exit 3' \
		"/w/cleat-$TEST_UID"
	assert_status 3

	# The spare stays in use when the name is free again, and the command's own folder is not taken for one.
	rm "$folder"
	box_in_tmp --rw /tmp:/w --print-config -- true
	assert_json ".linux.maskedPaths | index(\"/w/cleat-$TEST_UID.2\")"
	assert_equal "$(echo "$DIR"/*)" "$folder.0 $folder.1 $folder.2"

	# Nor is one that the command makes under the usual name.
	box_in_tmp --rw /tmp:/w -- mkdir -m 700 "/w/cleat-$TEST_UID"
	assert_success
	box_in_tmp --rw /tmp:/w --print-config -- true
	assert_json ".linux.maskedPaths | index(\"/w/cleat-$TEST_UID.2\")"
}

@test "sandbox: the state folder in /tmp is hidden even while another is in use" {
	CALLER=0 make_shared_dir
	chmod 1777 "$DIR"
	install -d -o "$TEST_UID" "$DIR/run" "$DIR/project"
	local folder=cleat-$TEST_UID plant='mkdir -p "$0/planted" || exit 3'
	XDG=/tmp/run box_in_tmp --rw /tmp/project:/w -- true
	assert_success
	[[ ! -e $DIR/$folder ]]

	# It is missing at first, then it is there, and then its name is taken.
	XDG=/tmp/run box_in_tmp --rw /tmp:/w -- sh -c "$plant" "/w/$folder"
	assert_status 3
	XDG=/tmp/run box_in_tmp --rw /tmp:/w -- sh -c "$plant" "/w/$folder"
	assert_status 3
	chown 0 "$DIR/$folder"
	XDG=/tmp/run box_in_tmp --rw /tmp:/w -- sh -c "$plant" "/w/$folder.1"
	assert_status 3
	assert_equal "$(stat -c %a "$DIR/$folder.1")" 4700
}

@test "check makes no state folder for nobody in a user namespace without ids" {
	CALLER=0 make_shared_dir
	capture unshare --mount sh -ec 'exec 8<"$1"; mount --bind "$0" /tmp; cd /
		exec env -u XDG_RUNTIME_DIR unshare -U /proc/self/fd/8 check' "$DIR" "$CLEAT"
	assert_equal "$(ls -A "$DIR")" ''
	assert_output_has 'map your user id'
}

@test "sandbox: a printed config hides a state folder that was missing, under any --root" {
	CALLER=0 make_shared_dir
	STATE=$DIR/deep/state cleat sandbox --rw "$DIR:/w" --print-config -- \
		sh -c 'mkdir -p /w/deep/state/planted || echo hidden' >config.json
	run_container
	assert_output hidden
}

@test "sandbox: the report of a wrong request has a code, and the policy key as its path" {
	echo '{"cpuTime": "2"}' >unit.json
	judged --policy unit.json -- echo ran
	assert_report '.error | keys_unsorted == ["message", "kind", "operation", "errno", "path", "remedy", "code"] and .path == "cpuTime"'
	judged --require-isolation hardware -- echo ran
	assert_status 125
	assert_report '.outcome == "error" and (.error | .kind == "host" and .operation == "sandbox" and .path == "requireIsolation" and .remedy != null)'
	judged --cpu-time 2 -- echo ran
	assert_report '.error | .code == "invalid-value" and .path == "cpuTime" and (.message | startswith("--cpu-time: "))'
}

@test "sandbox: a /proc that is partly covered gets a remedy" {
	capture unshare --mount sh -ec 'mount --bind /dev/null /proc/uptime; exec "$@"' - "$CLEAT" --root "$STATE" sandbox -- true
	assert_error "cannot mount proc" "parts of /proc may be covered"
}
