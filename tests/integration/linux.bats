#!/usr/bin/env bats
# sysctl, personality, memoryPolicy, netDevices and intelRdt.

load helpers
load inspect

SYSCTLS='{"net.ipv4.ip_default_ttl": "77", "net/ipv4/ip_local_port_range": "2000 3000", "kernel.msgmax": "4321",
	"kernel.shmmni": "123", "fs.mqueue.msg_max": "9"}'
SHOW_SYSCTLS='cd /proc/sys; cat net/ipv4/ip_default_ttl net/ipv4/ip_local_port_range kernel/msgmax kernel/shmmni \
	fs/mqueue/msg_max'

# Runs cleat and `outer` in a network namespace of their own, which has the two ends of a veth pair.
use_outer_network() {
	: >"$WORK/outer"
	unshare --net="$WORK/outer" ip link add one type veth peer name two
	defer umount "$WORK/outer"
	RUN_AS=(nsenter --net="$WORK/outer")
}

outer() {
	"${RUN_AS[@]}" "$@"
}

@test "sysctls are set in the container's namespaces only, although /proc/sys is read-only" {
	before=$(sh -c "$SHOW_SYSCTLS")
	config ".linux.sysctl = $SYSCTLS"' + {"kernel.domainname": "by.sysctl"}'
	set_script "$SHOW_SYSCTLS kernel/domainname"
	run_container
	assert_output 77 $'2000\t3000' 4321 123 9 by.sysctl
	assert_equal "$(sh -c "$SHOW_SYSCTLS")" "$before"
}

@test "sysctls are set in a user namespace, and in a joined network namespace" {
	require kernel 6.8 # before it, a user namespace's root may not write the IPC ones
	use_userns
	config ".linux.sysctl = $SYSCTLS"
	set_script "$SHOW_SYSCTLS; exec sleep 1000"
	start_container
	wait_output $'77\n2000\t3000\n4321\n123\n9'

	new_container joined
	config --arg path "/proc/$PID/ns/net" '(.linux.namespaces[] | select(.type == "network")).path = $path |
		.linux.sysctl = {"net.ipv4.ip_default_ttl": "55"}'
	set_command true
	run_container
	assert_success
	run_cleat exec "$TEST_NAME" cat /proc/sys/net/ipv4/ip_default_ttl
	assert_output 55
}

@test "a sysctl that would change the host, or that is wrong, is refused" {
	# The host's own values, so that even a failure of this test changes nothing.
	ttl=$(</proc/sys/net/ipv4/ip_default_ttl) msgmax=$(</proc/sys/kernel/msgmax) swap=$(</proc/sys/vm/swappiness)
	assert_each_refused <<-END
		.linux.sysctl = {"vm.swappiness": "$swap"} => linux.sysctl & vm.swappiness
		.linux.sysctl = {"net/../vm/swappiness": "$swap"} => linux.sysctl & swappiness
		.linux.sysctl = {"net.ipv4.ip_default_ttl": "$ttl"} | del(.linux.namespaces[] | select(.type == "network")) => linux.sysctl & ip_default_ttl
		.linux.sysctl = {"net.ipv4.ip_default_ttl": "$ttl"} | (.linux.namespaces[] | select(.type == "network")).path = "/proc/$$/ns/net" => linux.sysctl & ip_default_ttl
		.linux.sysctl = {"kernel.msgmax": "$msgmax"} | del(.linux.namespaces[] | select(.type == "ipc")) => linux.sysctl & kernel.msgmax
		.linux.sysctl = {"net.ipv4.absent": "1"} => linux.sysctl & net.ipv4.absent
		.linux.sysctl = {"net.ipv4.ip_default_ttl": "many"} => linux.sysctl & ip_default_ttl
	END
}

@test "personality sets the machine type, for exec too" {
	narrow=$(setarch linux32 uname -m) || skip 'the kernel has no 32-bit personality'
	config '.linux.personality.domain = "LINUX32"'
	set_script 'uname -m; exec sleep 1000'
	start_container
	wait_output "$narrow"
	run_cleat exec "$ID" uname -m
	assert_output "$narrow"

	new_container wide
	config '.linux.personality.domain = "LINUX"'
	set_command uname -m
	RUN_AS=(setarch linux32)
	run_container
	assert_output "$(uname -m)"
}

@test "memoryPolicy sets the mode, flags and nodes, for exec too" {
	require path /sys/devices/system/node/node0
	add_helper process-facts
	set_command process-facts memory-policy
	while read -ru 5 policy expected; do
		config ".linux.memoryPolicy = $policy"
		run_container
		assert_output "$expected"
	done 5<<-'END'
		{mode:"MPOL_PREFERRED",nodes:"0"} mode=1 flags=0 nodes=1
		{mode:"MPOL_LOCAL"} mode=4 flags=0 nodes=0
		{mode:"MPOL_INTERLEAVE",nodes:"0-1,3",flags:["MPOL_F_RELATIVE_NODES"]} mode=3 flags=4000 nodes=b
		{mode:"MPOL_BIND",nodes:"0",flags:["MPOL_F_STATIC_NODES"]} mode=2 flags=8000 nodes=1
	END
	create_container
	run_cleat exec "$ID" process-facts memory-policy
	assert_output 'mode=2 flags=8000 nodes=1'
}

@test "netDevices moves and renames devices, brings them up and keeps their permanent global addresses" {
	use_outer_network
	outer ip -batch - <<-END
		link set one mtu 1400 address 02:00:00:00:00:01
		address add 192.0.2.1/24 dev one
		address add 2001:db8::1/64 dev one nodad
		address add 192.0.2.2/24 dev one valid_lft 1000 preferred_lft 1000
		address add 169.254.7.7/16 dev one scope link
	END
	config '.linux.netDevices = {one: {}, two: {name: "eth%d"}}'
	use_userns
	create_container
	capture nsenter --net --target "$PID" ip -json address
	assert_json 'INDEX(.ifname) | (.eth0.flags | index("UP")) and (.one | (.flags | index("UP")) and
		.mtu == 1400 and .address == "02:00:00:00:00:01" and
		[.addr_info[] | "\(.local)/\(.prefixlen)" | select(startswith("fe80") | not)] == ["192.0.2.1/24", "2001:db8::1/64"])'
	refute outer ip link show one
}

@test "a device moved into a joined namespace stays after delete, and a taken name is refused" {
	use_outer_network
	: >"$WORK/inner"
	unshare --net="$WORK/inner" true
	defer umount "$WORK/inner"
	config --arg path "$WORK/inner" '(.linux.namespaces[] | select(.type == "network")).path = $path |
		.linux.netDevices = {one: {name: "eth0"}}'
	set_command true
	run_container
	assert_success
	nsenter --net="$WORK/inner" ip link show eth0

	config '.linux.netDevices = {two: {name: "eth0"}}'
	run_container
	assert_error linux.netDevices eth0
	outer ip link show two
}

@test "bad personalities, memory policies and network devices are refused" {
	assert_each_refused <<-'END'
		.linux.personality = {domain: "SVR4"} => linux.personality.domain & SVR4
		.linux.memoryPolicy = {mode: "MPOL_ANY"} => linux.memoryPolicy.mode & MPOL_ANY
		.linux.memoryPolicy = {mode: "MPOL_BIND"} => linux.memoryPolicy & node
		.linux.memoryPolicy = {mode: "MPOL_BIND", nodes: "0-"} => linux.memoryPolicy.nodes
		.linux.memoryPolicy = {mode: "MPOL_LOCAL", nodes: "0"} => linux.memoryPolicy & node
		.linux.memoryPolicy = {mode: "MPOL_BIND", nodes: "0", flags: ["MPOL_F_ANY"]} => linux.memoryPolicy.flags & MPOL_F_ANY
		.linux.netDevices = {absent0: {}} => linux.netDevices & absent0
		.linux.netDevices = {absent0: {name: "much-too-long-for-a-device"}} => linux.netDevices & name
		.linux.netDevices = {absent0: {}} | del(.linux.namespaces[] | select(.type == "network")) => linux.netDevices & namespace
	END
}

@test "intelRdt is refused where no resctrl file system is mounted" {
	[[ ! -e /sys/fs/resctrl/tasks ]] || skip 'resctrl is mounted'
	assert_each_refused <<-'END'
		.linux.intelRdt = {closID: "gold", l3CacheSchema: "L3:0=f"} => linux.intelRdt & resctrl
		.linux.intelRdt = {} => linux.intelRdt & resctrl
	END
}
