#!/usr/bin/env bats
# cleat_run, requests, results and errors. The scenarios are in scenarios/run.c.
# shellcheck disable=SC2154 # variables of the harness

load helpers

@test "megabytes of binary input and output pass byte for byte" {
	scenario binary_streams
}

@test "a command that fails, is signaled or runs out of time is a result" {
	scenario endings
}

@test "a result has the memory figures, and the limit has its outcome" {
	scenario memory delegated
}

@test "output is cut at the request's limit, or else at 64M" {
	scenario bounded_output
}

@test "a kept sandbox's output limit applies to each command" {
	scenario bound_of_the_sandbox
}

@test "input that is not read neither blocks nor raises SIGPIPE" {
	scenario unread_input
}

@test "a request may be larger than a packet, up to 16 MiB" {
	scenario large_request
}

@test "a request passes on variables as they are at the time of the call" {
	scenario present_environment
}

@test "relative paths start at the folder of the call" {
	scenario present_folder
}

@test "a request builds on presets and policy files" {
	scenario presets_and_policies delegated
}

@test "warnings come apart from the command's output" {
	scenario warnings
}

@test "an error has its code, kind, operation, errno, field, message and remedy" {
	scenario errors
}

@test "null arguments are refused or ignored" {
	scenario null_arguments
}

@test "nothing runs in a sandbox that failed to open" {
	scenario failed_open
}

@test "CLEAT_NEW_SANDBOX counts as null where a kept sandbox is needed" {
	scenario new_sandbox_is_no_object
}

@test "validate checks a request and runs nothing" {
	scenario validate
}

@test "check really starts a sandbox" {
	scenario check
}
