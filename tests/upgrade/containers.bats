#!/usr/bin/env bats
# Root's containers, made by a release and managed by the new build. These also run on cgroup v2, under emulation.

load ../integration/helpers
load helpers
load takeover

manage() { # STATUS
	use_release_config
	configure_program
	take_over "$1"
	assert_manageable
}

@test "upgrade: a created container is started, managed and deleted" {
	require controller pids
	for_each_release manage created
}

@test "upgrade: a running container is managed and deleted" {
	require controller pids
	for_each_release manage running
}

@test "upgrade: a paused container is resumed, managed and deleted" {
	require controller pids
	for_each_release manage paused
}

# Major 60 is kept free of drivers, so opening a node says whether the cgroup let it through.
replace_device_rules() {
	# shellcheck disable=SC2016 # for the container's shell
	local probe='for node in 0 1; do
		case $( (true </dev/c$node) 2>&1) in *"not permitted"*) echo denied ;; *) echo allowed ;; esac; done'
	use_release_config
	config '.linux.devices = [0, 1 | {path: "/dev/c\(.)", type: "c", major: 60, minor: .}] |
		.linux.resources.devices += [{allow: true, type: "c", major: 60, minor: 0, access: "r"}]'
	as_release create_container
	run_cleat exec "$ID" sh -c "$probe"
	assert_output allowed denied
	cleat update --resources - "$ID" <<<'{"devices": [{"allow": false, "access": "rwm"},
		{"allow": true, "type": "c", "major": 60, "minor": 1, "access": "r"}]}'
	run_cleat exec "$ID" sh -c "$probe"
	assert_output denied allowed
	cleat delete --force "$ID"
}

@test "upgrade: update replaces the device rules that a release installed" {
	for_each_release replace_device_rules
}
