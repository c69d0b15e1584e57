# What the tests of mounts share. Load it after helpers.
# shellcheck shell=bash disable=SC2016 # jq's variables

# Adds a mount at /mnt/NAME for each `NAME OPTION...`.
add_mounts() { # TYPE SOURCE SPECIFICATION...
	config_with_list '.mounts += [$list[2:][] | split(" ") |
		{type: $list[0], source: $list[1], destination: "/mnt/\(.[0])", options: .[1:]}]' "$@"
}
