# What the tests of mounts share. Load it after helpers.
# shellcheck shell=bash disable=SC2016 # jq's variables

# Adds a mount at /mnt/NAME for each `NAME OPTION...`.
add_mounts() { # TYPE SOURCE SPECIFICATION...
	config_with_list '.mounts += [$list[2:][] | split(" ") |
		{type: $list[0], source: $list[1], destination: "/mnt/\(.[0])", options: .[1:]}]' "$@"
}

# Fills a folder to look like a host's /dev. As on a host, pts/ptmx has the mode 000, so only the ptmx node beside
# pts gives out terminals.
host_devices() { # FOLDER
	mount -m -t devpts -o newinstance,ptmxmode=000,gid=5,mode=620 devpts "$1/pts"
	defer umount --lazy "$1/pts"
	mknod -m 666 "$1/ptmx" c 5 2
	mknod -m 666 "$1/null" c 1 3
}
