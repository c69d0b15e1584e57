#!/usr/bin/env bats
# cleat_spawn, and a command while it runs. The scenarios are in scenarios/spawn.c.
# shellcheck disable=SC2154 # variables of the harness

load helpers

@test "pipes carry a dialogue, and outlive the object" {
	scenario pipes
}

@test "the caller's descriptors serve as streams" {
	scenario own_descriptors
}

@test "streams can be /dev/null, and errors can join the output" {
	scenario null_and_merged
}

@test "a captured stream has a default limit, and a plain pipe has none" {
	scenario captured
}

@test "a closed descriptor or a wrong choice is refused" {
	scenario bad_streams
}

@test "passFd gives a descriptor of the caller's, and never one of the library's" {
	scenario passed_descriptor
}

@test "a terminal has a size, takes input and can be resized" {
	scenario terminal
}

@test "a wait has a time limit, can be polled for, and can be repeated" {
	scenario timed_wait
}

@test "signals reach the command" {
	scenario signals
}

@test "every fatal signal ends the command as itself" {
	scenario fatal_signals
}

@test "kill ends the whole tree" {
	scenario kill_tree
}

@test "freeing a running command ends its tree" {
	scenario free_while_running
}

@test "kill ends a wait although nobody reads the output" {
	scenario kill_with_unread_output
}

@test "a limit holds while nobody waits" {
	scenario limits_without_a_wait
}
