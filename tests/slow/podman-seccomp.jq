# Turns Podman's profile into linux.seccomp as Podman does, for an x86-64 container with $capabilities.
def applies:
	(.includes.arches // ["amd64"] | any(. == "amd64")) and
	(.excludes.arches // [] | all(. != "amd64")) and
	((.includes.caps // []) - $capabilities == []) and
	(.excludes.caps // [] | . - $capabilities == .);

{
	defaultAction,
	defaultErrnoRet,
	architectures: [.archMap[] | select(.architecture == "SCMP_ARCH_X86_64") | .architecture, .subArchitectures[]],
	syscalls: [.syscalls[] | select(applies) | {names, action, errnoRet, args} | del(.[] | nulls)]
}
