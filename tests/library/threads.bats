#!/usr/bin/env bats
# Threads that share the library's objects. The scenarios are in scenarios/threads.c.
# shellcheck disable=SC2154 # variables of the harness

load helpers

@test "kill wakes every blocked wait" {
	scenario kill_wakes
}

@test "closes from many threads wake every blocked wait and run" {
	scenario close_wakes
}

@test "threads take, signal, kill and wait for one command at once" {
	scenario one_command_for_all
}

@test "a sandbox outlives the thread that made it" {
	scenario opener_ends
}

@test "a thread is not cancelled inside the library" {
	scenario cancellation
}
