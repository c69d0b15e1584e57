#!/usr/bin/env bats
# The code, kind and path that each fault has in the JSON log. Programs rely on all three.
# shellcheck disable=SC2016,SC2034,SC2154 # jq programs; variables shared with the harness

load helpers

# The last command has failed with one JSON line on stderr. PATH is - for none.
assert_code() { # CODE KIND [PATH]
	assert_error || return
	assert_equal "$(jq -r '"\(.code) \(.kind) \(.path // "-")"' <<<"$stderr")" "$1 $2 ${3:--}"
}

# Reads rows of `FILTER => CODE KIND [PATH]`, and runs a container whose config went through each filter.
assert_each_config() {
	local rows row expected original result=0 REPLY
	mapfile -t rows
	set_command true
	config_apply
	read_file config.json && original=$REPLY
	for row in "${rows[@]}"; do
		read -ra expected <<<"${row##* => }"
		config "${row% => *}"
		run_cleat --log-format json run "$ID" </dev/null
		assert_code "${expected[@]}" || fail "^^ in the case: $row" || result=1
		printf '%s\n' "$original" >config.json
	done
	assert_nothing_left
	return "$result"
}

# Reads rows of `ARGUMENT... => CODE KIND [PATH]`.
assert_each_command() {
	local rows row arguments expected result=0
	mapfile -t rows
	for row in "${rows[@]}"; do
		read -ra arguments <<<"${row% => *}"
		read -ra expected <<<"${row##* => }"
		run_cleat --log-format json "${arguments[@]}" </dev/null
		assert_code "${expected[@]}" || fail "^^ in the case: $row" || result=1
	done
	return "$result"
}

@test "codes: a config that is refused before anything is made" {
	assert_each_config <<-'END'
		[.] => invalid-json config
		.process.user.uid = "root" => invalid-value config process.user.uid
		.linux.namespaces[0].type = "bogus" => invalid-value config linux.namespaces[0].type
		del(.mounts[0].destination) => missing-value config mounts[0].destination
		.process.args = [] => missing-value config process.args
		.linux.maskedPaths = ["/"] => invalid-value config linux.maskedPaths[0]
		.linux.namespaces = [{type: "mount"}, {type: "mount"}] => conflicting-values config linux.namespaces[1]
		.linux.sysctl = {"kernel.hostname": "a"} => unsupported-value config linux.sysctl
		.vm = {kernel: {path: "/kernel"}} => unsupported-value config vm
		.linux.sysctl = {"vm.swappiness": "1"} => unsafe-request config linux.sysctl
		.linux.cgroupsPath = "/" => unsafe-request config linux.cgroupsPath
	END
}

@test "codes: a container that cannot be set up, or whose program cannot run" {
	printf '#!/absent\n' >"$ROOTFS/script"
	chmod +x "$ROOTFS/script"
	assert_each_config <<-'END'
		.root.path = "absent" => path-unusable config root.path
		.mounts = [{destination: "/a", type: "bind", source: "/absent"}] => path-unusable config mounts[0]
		.mounts = [{destination: "/etc/passwd/a", type: "tmpfs"}] => mount-point-failed system mounts[0]
		.linux.netDevices = {absent0: {}} => host-unsupported host linux.netDevices
		.hooks.createRuntime = [{path: "/bin/false"}] => hook-failed system hooks.createRuntime[0]
		.process.args = ["absent"] => program-not-found config process.args[0]
		.process.args = ["/etc/passwd"] => program-not-executable config process.args[0]
		.process.args = ["/script"] => interpreter-not-found config process.args[0]
	END
}

@test "codes: a sandbox's flag, and a misspelt annotation" {
	assert_each_command <<-'END'
		sandbox --pids abc -- true => invalid-value config pids
		sandbox --tty=yes -- true => invalid-value config tty
		sandbox --cpu-time 2 -- true => invalid-value config cpuTime
		sandbox --absent -- true => bad-usage config
	END
	assert_each_config <<-'END'
		.annotations["run.cleat.timout"] = "1s" => unknown-key config annotations
	END
}

@test "codes: what a user namespace or the caller's privilege does not allow" {
	use_userns
	assert_each_config <<-'END'
		del(.linux.namespaces[] | select(.type == "pid")) => proc-refused host mounts[0]
	END

	new_container user
	use_user
	assert_each_config <<-'END'
		. => needs-privilege config linux.namespaces
	END
}

@test "codes: a user without a cgroup or a state folder" {
	use_rootless
	assert_each_config <<-'END'
		.linux.resources.pids.limit = 9 => cgroup-unavailable host linux.resources.pids.limit
	END
	mkdir -m 755 "$WORK/roots"
	assert_each_command <<-END
		--root $WORK/roots/state run $ID => state-folder-unusable host
	END

	GLOBAL_FLAGS=(--cgroup-manager disabled)
	assert_each_config <<-'END'
		.linux.resources.pids.limit = 9 => conflicting-values config linux.resources.pids.limit
	END
}

@test "codes: a wrong command line, file or folder" {
	echo '{"memory": {"limit": "big"}}' >wrong.json
	assert_each_command <<-END
		nonsense => bad-usage config
		list --nonsense => bad-usage config
		kill $ID NONSENSE => bad-usage config
		create --bundle absent $ID => path-unusable config
		explain --bundle absent => path-unusable config
		update --resources wrong.json $ID => invalid-value config memory.limit
		--root /dev/null/state list => system-error system
		state $ID => container-not-found state
	END
}

@test "codes: a container whose state is in the way" {
	set_command sleep 1000
	start_container
	assert_each_command <<-END
		create $ID => container-exists state
		create $ID-other => cgroup-in-use state
		start $ID => wrong-status state
		resume $ID => wrong-status state
		delete $ID => wrong-status state
		exec $ID absent => program-not-found config process.args[0]
	END
	cleat delete --force "$ID"

	mkdir "$STATE/foreign"
	echo '{"id": "foreign", "init_process_pid": 1}' >"$STATE/foreign/state.json"
	run_cleat --log-format json delete --force foreign
	rm -r "$STATE/foreign"
	assert_code record-unreadable state
}

@test "codes: a warning names its field, from explain as from run" {
	set_command true
	config '.process.capabilities.bounding += ["CAP_NONSENSE"]'
	local arguments
	for arguments in explain "run $ID"; do
		# shellcheck disable=SC2086 # two words
		run_cleat --log-format json $arguments
		assert_success
		output=$stderr
		assert_json 'keys_unsorted == ["level", "msg", "time", "path", "code"] and .level == "warning" and
			.path == "process.capabilities.bounding" and .code == "config-warning"'
	done
}
