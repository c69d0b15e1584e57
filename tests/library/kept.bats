#!/usr/bin/env bats
# Kept sandboxes through the library. The scenarios are in scenarios/kept.c.
# shellcheck disable=SC2154 # variables of the harness

load helpers

@test "files and background processes last until the sandbox is freed" {
	scenario lasting
}

@test "kill ends what one command left behind, and nothing else" {
	scenario kill_background
}

@test "a command cannot widen its sandbox" {
	scenario widening
}

@test "close removes the sandbox, reports its commands and refuses new ones" {
	scenario closing
}

@test "a sandbox whose time is up counts as closed" {
	scenario lifetime
}

@test "a sandbox with a name outlives its object, and can be attached to" {
	scenario names
}

@test "a paused sandbox does not hold up the free functions for ever" {
	slow_scenario paused
}

@test "nor does a command's own sandbox that is paused" {
	scenario paused_alone delegated
}

@test "files are copied in and out exactly, within a limit" {
	scenario copies
}

@test "a copy follows no link in the sandbox" {
	scenario links_in_the_sandbox
}

@test "a copy follows no link that the sandbox has left on the host" {
	scenario links_on_the_host
}

@test "a copy neither reads nor blocks on a FIFO, a device or a folder" {
	scenario special_files
}

shared_with_the_command_line() {
	client "$PROGRAMS/kept" open_for_others
	assert_success
	box --in dev -- cat /tmp/file
	assert_output "from the library"
	cleat delete --force dev
}

@test "a sandbox with a name outlives its opener, and serves the command line" {
	compile_scenarios kept
	for_both shared_with_the_command_line
}
