# From the config of a sandbox, the arguments that give bubblewrap the same namespaces and mounts.
# $links has the target of each source that is a symbolic link.
def mount:
	if .type == "proc" then "--proc", .destination
	elif .type == "devpts" then "--dev", "/dev"
	elif .type == "tmpfs" then select(.destination != "/") | "--tmpfs", .destination
	elif (.options | index("copy-symlink")) and $links[.source] then "--symlink", $links[.source], .destination
	else "--ro-bind", .source, .destination
	end;

["--unshare-all --unshare-user --die-with-parent --new-session --hostname sandbox", (.mounts[] | mount),
	(.linux.maskedPaths[] | "--ro-bind", "/dev/null", .), "--remount-ro /"] | join(" ")
