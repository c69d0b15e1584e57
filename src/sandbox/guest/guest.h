/*
 * The backends that run commands under another kernel, the guest. Each builds the usual container, but with
 * the view below GUEST_VIEW, and with the program cleat-guest (src/guest) in place of the command:
 *
 *            ┌─ the container: cleat's namespaces, filter and cgroup ─────────────────────────┐
 *            │                          ┌─ the guest: runsc, or QEMU with virtiofsd ────────┐ │
 *   keeper ──┼── orders ──▶ monitor ────┼── one byte stream ──▶ agent ──▶ commands          │ │
 *            │                          └─────────────────────────────── root: GUEST_VIEW ──┘ │
 *            └────────────────────────────────────────────────────────────────────────────────┘
 *
 * So what is read-only or hidden, the network's rules and the limits on the whole are kept outside the guest,
 * and hold if its kernel is taken over. To the keeper the monitor is a kept sandbox's init and shepherds in
 * one (inside/order.h). The keeper never reads a byte of the guest's protocol.
 */
#pragma once

#include "sandbox/backend/backend.h"

extern const struct sandbox_backend gvisor_backend, microvm_backend, emulated_backend;
