#!/usr/bin/env bats
# A checkpoint that a release dumps and the new build restores. CI runs this on both cgroup versions.

load ../checkpoint/helpers
load helpers
load restore

@test "upgrade: a release's checkpoint is restored, with the flags and places that the release gave its mounts" {
	for_each_release save_and_restore as_release checkpoint
}
