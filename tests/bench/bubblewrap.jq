# From the config of a sandbox, the arguments that give bubblewrap the same namespaces and mounts.
# $links has the target of each source that is a symbolic link.
#
# bubblewrap cannot bind one path of the sandbox on another, and takes a file's text only from a descriptor. So it
# gets a tmpfs for each such bind, and a link, which costs less, for each generated file.
def mount:
	if .type == "proc" then "--proc", .destination
	elif .type == "devpts" then "--dev", "/dev"
	elif .type == "tmpfs" then select(.destination != "/") | "--tmpfs", .destination
	elif .source | startswith("/dev/pts/") then "--tmpfs", .destination
	elif (.options | index("copy-symlink")) and $links[.source] then "--symlink", $links[.source], .destination
	else "--ro-bind", .source, .destination
	end;

["--unshare-all --unshare-user --die-with-parent --new-session --hostname sandbox", (.mounts[] | mount),
	(.annotations | keys[] | select(startswith("run.cleat.file:")) | "--symlink /dev/null", sub(".*:"; "")),
	(.linux.maskedPaths[] | if startswith("/proc/") then "--ro-bind /dev/null" else "--tmpfs" end, .),
	"--remount-ro /"] | join(" ")
