# The section of tests/bench/measure for a host with many mounts. Each crowd is a mount namespace, so that all sizes
# take turns. Every row therefore includes one nsenter, and the ratios are to the host with no further mounts.
# shellcheck shell=bash disable=SC2154 # variables of measure

# Adds that many tmpfs mounts in the folder crowd, a hundred at a time. COUNT is a multiple of 100.
add_mounts() { # COUNT
	local i
	(($1)) || return 0
	mount -m -t tmpfs tmpfs crowd/0
	for ((i = 1; i < 100; i++)); do mount -m -t tmpfs tmpfs "crowd/0/$i"; done
	for ((i = 1; i < $1 / 100; i++)); do mount -m --rbind crowd/0 "crowd/$i"; done
}

race_in_crowds() { # TITLE WORK
	local size contestants=()
	for size in 5000 0 1000; do contestants+=("$size||nsenter --mount=/proc/${holders[$size]}/ns/mnt --wdns=$PWD $2"); done
	table "$1, by the number of further mounts on the host" "$rounds" "${contestants[@]}"
}

section_crowd() {
	local size holder
	local -A holders
	bundle plain .
	prepare_user
	for size in 0 1000 5000; do
		read -r holder < <(unshare --mount bash -ec "$(declare -f add_mounts); add_mounts $size; echo \$\$; exec sleep inf")
		holders[$size]=$holder
	done
	race_in_crowds "run, default bundle" "${runtime[cleat]} run -b plain c"
	race_in_crowds "sandbox, not as root" "$(sandbox_of "$user") -- /usr/bin/true"
	race_in_crowds "sandbox with a share, not as root" "$(sandbox_of "$user") --rw $home/work -- /usr/bin/true"
	[[ $driver != cgroupfs ]] || race_in_crowds "the floor, which copies the host's mounts" "$bin/floor root"
	kill "${holders[@]}"
}
