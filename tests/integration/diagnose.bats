#!/usr/bin/env bats
# check and explain.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # jq and sh programs; variables shared with the harness

load helpers

# A check starts a dozen containers.
TEST_SECONDS=300

# NAME STATUS [TEXT OF THE REASON [CODE]]. All but an ok finding have a remedy, and only a missing one has a code.
assert_finding() {
	assert_json "any(.backends[], .capabilities[]; .name == \"$1\" and .status == \"$2\" and
		(.reason | contains(\"${3:-}\")) and (.status == \"ok\") == (.remedy == null) and
		(.status == \"missing\") == (.code != null) and (\"${4:-}\" == \"\" or .code == \"${4:-}\"))"
}

@test "check runs a container, lists every capability and leaves nothing" {
	run_cleat check --json
	assert_success
	assert_json '.supported and keys_unsorted == ["supported", "reason", "remedy", "backends", "capabilities", "problems", "code",
			"policyProblems"] and
		.remedy == null and .code == null and .problems == null and .policyProblems == null and
		.backends[0] == {name: "namespaces", status: "ok", reason: "a test container ran", remedy: null, code: null} and
		[.backends[].name] == ["namespaces", "gvisor", "microvm"] and
		([.capabilities[] | {(.name): .status}] | add |
			[.["sandbox", "network-policy", "user-namespaces", "proc", "cgroups", "cgroup-memory", "cgroup-pids", "seccomp"]] - ["ok"] == [] and
			[.["systemd", "apparmor", "selinux", "landlock", "idmapped-mounts", "criu"]] - ["ok", "missing"] == [])'
	assert_finding systemd missing bus systemd-failed
	assert_nothing_left
}

@test "check tells an undelegated cgroup from a read-only one" {
	capture unshare --mount sh -ec 'for tree in /sys/fs/cgroup /sys/fs/cgroup/*/; do
			if mountpoint -q "$tree"; then mount -o remount,bind,ro "$tree"; fi
		done; exec "$@"' sh "$CLEAT" --root "$STATE" check --json
	assert_failure 1
	assert_json '.supported == false and .code == "cgroup-unavailable" and (.reason | contains("read-only")) and (.remedy | contains("--cgroup-manager"))'
	assert_finding namespaces ok
	assert_finding cgroups missing read-only cgroup-unavailable
	assert_finding sandbox ok

	use_user
	run_cleat check
	assert_success
	assert_match "$output" 'cgroups +missing +[^:]*: no cgroup is delegated'
	assert_match "$output" 'user-namespaces +ok'
}

@test "check tries each controller, as cgroup v1 delegates them one by one" {
	require cgroup v1
	require controller memory cpu
	use_rootless
	delegate_cgroup
	chown 0 "/sys/fs/cgroup/cpu$USER_CGROUP/self"
	config --arg path "$USER_CGROUP/other" '.linux.cgroupsPath = $path |
		.linux.resources = {memory: {limit: 1073741824}, cpu: {shares: 512}}'
	set_command true
	run_container
	assert_success

	run_cleat check --json --bundle "$BUNDLE"
	assert_success
	assert_finding cgroups ok
	assert_finding cgroup-memory ok
	assert_finding cgroup-cpu missing "permission denied"
}

@test "check tells that the sandbox cannot start where root's containers can" {
	capture unshare --mount sh -ec 'mount --bind /dev/null /proc/uptime; exec "$@"' sh "$CLEAT" --root "$STATE" check --json
	assert_success
	assert_finding sandbox missing "/proc is masked" proc-refused
	assert_nothing_left
}

@test "check tells user namespaces that are switched off" {
	# The limit is that of the user namespace made here. Without capabilities, its root needs another.
	capture unshare --user --map-root-user sh -ec 'echo 0 >/proc/sys/user/max_user_namespaces
		exec setpriv --bounding-set -all --inh-caps -all "$@"' sh "$CLEAT" --root "$STATE" check --json
	assert_failure 1
	assert_json '(.reason | contains("switched off")) and (.remedy | contains("sysctl user.max_user_namespaces"))'
	assert_finding seccomp unknown
	assert_finding sandbox missing "switched off" namespace-unavailable
	assert_finding network-policy missing "no sandbox starts: user namespaces are switched off" namespace-unavailable
}

@test "check tells a kernel that cannot load its veth driver" {
	require guest
	modprobe --remove veth
	defer sysctl -q "kernel.modprobe=$(</proc/sys/kernel/modprobe)"
	sysctl -q kernel.modprobe=/bin/false
	run_cleat check --json --policy - <<<'{"allow": ["example.test"]}'
	assert_failure 1
	assert_finding sandbox ok
	assert_finding network-policy missing veth host-unsupported
	assert_json '.policyProblems[0] | .path == "allow" and (.remedy | contains("modprobe veth"))'
}

# Runs check as the unprivileged user, inside a container whose root is the host's.
check_in_container() {
	config --argjson uid "$TEST_UID" '.root = {path: "/"} | .process.user = {uid: $uid, gid: $uid} |
		.mounts |= map(select(.destination == "/proc" or .destination == "/dev")) | del(.process.capabilities) |
		.process.env += ["ASAN_OPTIONS=detect_leaks=0"]'
	add_mount tmpfs tmpfs /run mode=1777
	set_command "$CLEAT" --root /run/state check --json
	run_container
	assert_failure 1
}

@test "check tells a masked /proc inside another container" {
	check_in_container
	assert_json '(.reason | contains("/proc is masked")) and (.remedy | contains("unconfined"))'
	assert_finding user-namespaces ok
	assert_finding proc missing masked proc-refused
}

@test "check tells an outer seccomp filter, even one that kills" {
	config '.linux.maskedPaths = [] | .linux.readonlyPaths = [] | .linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW",
		syscalls: [{names: ["unshare"], action: "SCMP_ACT_ERRNO"}, {names: ["clone3"], action: "SCMP_ACT_KILL_PROCESS"}]}'
	check_in_container
	assert_json '.reason == "an outer seccomp filter blocks unshare, clone3" and (.remedy | contains("seccomp"))'
	assert_finding user-namespaces missing "outer seccomp filter" host-unsupported
}

@test "check --bundle reports every problem with its path, and runs nothing" {
	set_script 'touch /mnt/ran'
	add_mount none "$WORK" /mnt bind
	run_cleat check --json --bundle "$BUNDLE"
	assert_success
	assert_json '.problems == []'
	refute test -e "$WORK/ran"

	config '.linux.maskedPath = ["/x"] | .process.terminal = "no" | .process.env = ["A", "B=1", "C"] |
		.mounts = [{destination: "/a"}, {destination: "/b", source: "/gone", type: "bind"}, {destination: "/c"}] |
		.linux.sysctl = {"vm.a": "1", "vm.b": "1"} | .linux.namespaces[0].type = "pids" |
		.hooks.poststop = [{path: "/no/hook"}] | .process.capabilities.bounding = ["CAP_NOPE"] |
		.linux.resources.memory = {limit: 8000000, swap: 4000000}'
	run_cleat check --json --bundle "$BUNDLE"
	assert_failure 1
	assert_json '.supported == false and ([.problems[].path] | sort) == ["hooks.poststop[0].path", "linux.maskedPath",
		"linux.namespaces[0].type", "linux.resources.memory.swap", "linux.sysctl", "linux.sysctl", "mounts[0].type",
		"mounts[1].source", "mounts[2].type", "process.capabilities.bounding", "process.env[0]", "process.env[2]",
		"process.terminal"] and any(.problems[]; .remedy == "did you mean maskedPaths?") and
		any(.problems[]; .kind == "config" and .errno == 2) and any(.problems[]; .remedy == null and .errno == null) and
		all(.problems[]; keys == ["code", "errno", "kind", "message", "operation", "path", "remedy"])'
	assert_nothing_left
}

@test "check --bundle finds each wrong entry of a map, and numbers items as the file does" {
	config '.linux.netDevices = {lo: {name: "in"}, "a b": {}, a: {name: "a b c"}} |
		.linux.sysctl = {"kernel.shmmax": "1", "vm.a": "1", "kernel.msgmax": "1", "a": "1", "kernel.hostname": "x"} |
		.linux.namespaces += [{type: "nonesuch"}, {type: "time", path: "/no/namespace"}] |
		.process.rlimits = [{type: "RLIMIT_NOPE"}, {type: "RLIMIT_NOFILE", soft: 1, hard: 4000000000}]'
	run_cleat check --json --bundle "$BUNDLE"
	assert_failure 1
	assert_json --argjson first "$(jq '.linux.namespaces | length - 2' config.json)" '
		([.problems[].path | sub("\\.(type|path)$"; "")] | sort) == ["linux.namespaces[\($first)]", "linux.namespaces[\($first + 1)]",
			"linux.netDevices", "linux.netDevices", "linux.sysctl", "linux.sysctl", "linux.sysctl",
			"process.rlimits[0]", "process.rlimits[1]"] and .code == .problems[0].code'
	assert_output_has 'vm.a belongs' ': a belongs' 'instead of kernel.hostname' '\"a b\"' '\"a b c\"'
}

@test "check --bundle lists a warning once, however often it comes up" {
	config '.process.capabilities.bounding = ["CAP_X", "CAP_X", "CAP_Y"]'
	run_cleat check --json --bundle "$BUNDLE"
	assert_json '[.problems[].path] == ["process.capabilities.bounding", "process.capabilities.bounding"]'
	assert_output_has CAP_X CAP_Y
}

@test "check --bundle warns of items that follow a wrong one, and numbers them as the file does" {
	mkdir "$BUNDLE/volume"
	config '.linux.rootfsPropagation = "rshared" | .mounts = [{destination: "/a"},
		{destination: "/b", source: "volume", type: "bind", options: ["nonsense"]},
		{destination: "/c", source: "volume", type: "bind", options: ["rbind", "rshared"]}]'
	run_cleat check --json --bundle "$BUNDLE"
	assert_json '[.problems[] | [.path, .code]] == [["mounts[0].type", "missing-value"],
		["mounts[1].options", "config-warning"], ["mounts[2]", "config-warning"]]'
}

@test "check --bundle does not call a value missing that it has refused" {
	config '.process.args = ["sh", 1] | .process.cwd = 2 | .hooks.poststop = [{}]'
	run_cleat check --json --bundle "$BUNDLE"
	assert_json '[.problems[] | [.path, .code]] == [["process.args[1]", "invalid-value"], ["process.cwd", "invalid-value"],
		["hooks.poststop[0].path", "missing-value"]]'
}

@test "check --bundle asks the kernel about filesystems and the image about the program, as any user" {
	local who
	for who in root user; do
		new_container "$who"
		[[ $who == root ]] || use_rootless
		config '.process.args = ["nonesuch"] | .mounts = [{destination: "/a", type: "tmpfs", options: ["uid=0", "size=1m"]},
			{destination: "/b", type: "tmpfs", options: ["size=big"]}]'
		run_cleat check --json --bundle "$BUNDLE"
		assert_failure 1
		assert_json '[.problems[].path] == ["mounts[1]", "process.args[0]"] and (.problems[0].message | contains("size"))'

		config '.mounts[1] = {destination: "/bin", type: "nonesuch"}'
		run_cleat check --json --bundle "$BUNDLE"
		assert_json '[.problems[].message] == ["mounts[1]: the kernel has no filesystem type \"nonesuch\""]'
	done
	assert_nothing_left
}

@test "check --bundle finds what this machine or the image lacks, and nothing that they have" {
	require controller cpuset
	require path /sys/kernel/mm/hugepages
	config '.process += {args: ["nope"], cwd: "/new"} | .linux.netDevices = {nope0: {}, lo: {name: "in"}} |
		.linux.sysctl = {"net.ipv4.nope": "1", "net.ipv4.ip_forward": "1", "net.ipv4.conf.in.forwarding": "1"} |
		.linux.resources += {cpu: {cpus: "8191", mems: "0"}, hugepageLimits: [{pageSize: "3MB", limit: 0}]}'
	run_cleat check --json --bundle "$BUNDLE"
	assert_failure 1
	assert_json '([.problems[].path] | sort) == ["linux.netDevices", "linux.resources.cpu.cpus",
		"linux.resources.hugepageLimits[0]", "linux.sysctl", "process.args[0]"]'
	assert_output_has net.ipv4.nope nope0
	refute test -e "$ROOTFS/new"
}

@test "check --bundle tells a folder from a program, and a file from a root" {
	set_command /bin
	run_cleat check --json --bundle "$BUNDLE"
	assert_json '[.problems[].path] == ["process.args[0]"]'

	# An empty name is the current folder, as for run.
	config '.root.path = "/etc/passwd" | .process += {args: [], cwd: ""}'
	run_cleat check --json --bundle ""
	assert_failure 1
	assert_json '[.problems[].path] == ["process.args", "process.cwd", "root.path"]'
}

@test "explain shows the plan and its weaknesses, never a variable's value, and changes nothing" {
	add_mount none /etc $'/mnt/\e[31m' rbind rw ro rnosuid
	add_mount none "$WORK" /work bind
	add_capability CAP_SYS_ADMIN
	config '.process.env += ["TOKEN=hunter2"] | .linux.resources.pids.limit = 17 |
		del(.linux.namespaces[] | select(.type == "network")) |
		.hooks.poststart = [{path: "/bin/true", env: ["KEY=hunter2"], timeout: 3}] |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ERRNO", syscalls: [{names: ["read", "write"], action: "SCMP_ACT_ALLOW"}]}'
	run_cleat explain
	assert_success
	assert_output_has TOKEN '/mnt/\x1b[31m' 'rbind of /etc (ro,rnosuid)' '/bin/true (at most 3 s)' CAP_SYS_ADMIN
	assert_match "$output" 'pids.max +17'
	refute_output_has hunter2 $'\e'

	run_cleat explain --json --bundle "$BUNDLE"
	refute_output_has hunter2
	assert_json 'any(.namespaces[]; . == {type: "network", mode: "host", path: null}) and .mounts[0].destination == "/proc" and
		.mounts[-1].destination == "/work" and any(.cgroup.settings[]; . == {file: "pids.max", value: "17"}) and
		.seccomp.actions == [{action: "SCMP_ACT_ALLOW", calls: 2, conditional: 0}] and (.process.env | index("TOKEN")) and
		[.weaknesses[].path] == ["linux.namespaces", "process.user", "process.capabilities",
			"mounts[\(.mounts | length - 1)]", "linux.resources.memory"] and
		[.weaknesses[].code] == ["no-network-namespace", "runs-as-host-root", "powerful-capability", "writable-host-path",
			"no-memory-limit"]'
	refute test -e "$ROOTFS/work"
	refute compgen -G "$STATE/.@seccomp-*"
	assert_nothing_left
}

@test "explain names what exposes the host: its folders, its devices and /proc" {
	config '.mounts = .mounts[:1] + [("/", "/run/", "/usr") | {destination: "/mnt", source: ., options: ["rbind", "ro"]}] |
		.linux.maskedPaths = [] | .linux.readonlyPaths = ["/proc/sys"] |
		.linux.resources.devices = [{allow: true, type: "c", access: "rwm"}] |
		.linux.devices = [([1, 1], [1, 3]) | {path: "/dev/\(.[1])", type: "c", major: .[0], minor: .[1]}]'
	run_cleat explain --json
	assert_success
	assert_json '[.weaknesses[].path] - ["process.user", "linux.seccomp", "linux.resources.memory", "linux.resources.pids"] ==
		["mounts[1]", "mounts[2]", "linux.readonlyPaths", "linux.maskedPaths", "linux.resources.devices", "linux.devices[0]"]'
	assert_json '[.weaknesses[].code] == ["runs-as-host-root", "no-seccomp-filter", "sensitive-host-path", "sensitive-host-path",
		"writable-sysrq", "unmasked-proc", "no-memory-limit", "no-pids-limit", "any-character-device", "host-device"]'
	assert_output_has /proc/sysrq-trigger
}

@test "explain knows that a read-only path leaves a volume below it writable, and when mounts reach the host" {
	weaknesses() {
		run_cleat explain --json
		output=$(jq -r '.weaknesses[] | select(.path | startswith("mounts")).message' <<<"$output")
	}
	add_mount none /srv /mnt/below rbind
	add_mount none /opt /same rbind
	config '.linux.readonlyPaths += ["/mnt", "/same"]'
	weaknesses
	assert_output "it can write to the host's /srv"

	config '.linux.rootfsPropagation = "rshared" | del(.mounts[-1])'
	weaknesses
	assert_output "what it mounts below /mnt/below appears on the host" "it can write to the host's /srv"

	use_userns
	weaknesses
	assert_output "it can write to the host's /srv"
}

@test "explain gives numbers and null as data, and words only to a person" {
	use_userns
	config '.linux.sysctl = {"net.ipv4.ip_forward": "1"} |
		.linux.devices = [{path: "/dev/zero", type: "c", major: 1, minor: 5, fileMode: 384}] |
		.process.rlimits = [{type: "RLIMIT_CORE", soft: 7, hard: 12345}] |
		.annotations = {"run.cleat.init": "true", "run.cleat.timeout": "1.5s", "run.cleat.output-limit": "1K",
			"run.cleat.landlock": "if-available"}'
	config_replace 12345 18446744073709551615
	run_cleat explain --json
	assert_success
	assert_json '.uidMappings == [{containerID: 0, hostID: 100000, size: 65536}] and .sysctls == {"net.ipv4.ip_forward": "1"} and
		.devices == [{path: "/dev/zero", type: "c", major: 1, minor: 5, fileMode: 384, ownNode: false}] and
		.process.rlimits == [{type: "RLIMIT_CORE", soft: 7, hard: null}] and has("seccomp") and .seccomp == null and
		.cgroup.devices[-1] == {major: null, minor: null, char: "m", block: "m"} and (.landlock.writable | index("/dev/shm")) and
		.supervision == {init: true, dieWithCaller: false, relayFiles: false, relayStreams: false,
			endOnOom: false, timeoutSeconds: 1.5,
			cpuTimeSeconds: null, outputLimitBytes: 1024, dieWithParent: false, killAfterSeconds: null}'

	run_cleat explain
	assert_output_has '0-65535 is 100000-165535 on the host' '/dev/zero c 1:5 0600' RLIMIT_CORE=7:unlimited \
		'*:* char m, block m' 'tiny init' '1.5 s' '1024 bytes' Landlock
}

@test "explain shows what create makes of a field, not the field" {
	config '.ociVersion = "1.3.0" | .linux.resources.pids.limit = 0 | .process.user.additionalGids = [5] |
		.annotations = {"run.oci.keep_original_groups": "1", "run.oci.seccomp.receiver": "/agent"} |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["mkdir"], action: "SCMP_ACT_NOTIFY"}]}'
	run_cleat explain --json
	assert_success
	assert_json '.seccomp.listenerPath == "/agent" and .process.additionalGids == [] and
		any(.cgroup.settings[]; . == {file: "pids.max", value: "1"}) and
		([.weaknesses[].code] | index("keeps-caller-groups") and (index("no-pids-limit") | not))'

	config '.linux.seccomp += {listenerPath: "/unused", syscalls: []} | .linux.resources.pids.limit = -1'
	run_cleat explain --json
	assert_json '.seccomp.listenerPath == null and any(.weaknesses[]; .code == "no-pids-limit")'
}

@test "explain does not take a limit for granted that linux.resources.unified lifts" {
	require cgroup v2
	config '.linux.resources += {memory: {limit: 67108864}, unified: {"memory.max": "max", "pids.max": "9"}}'
	run_cleat explain --json
	assert_success
	assert_json '[.weaknesses[].code | select(endswith("-limit"))] == ["no-memory-limit"]'
}

@test "explain does not quote an environment of the wrong type" {
	config '.process.env = "TOKEN=hunter2"'
	run_cleat explain
	assert_error 'process.env: expected an array, found a string'

	config '.process.env = [] | .hooks.poststop = [{path: "/bin/true", env: [123456]}]'
	run_cleat explain
	assert_error 'hooks.poststop[0].env[0]: expected a string, found a number'
}
