#include <string.h>

#include "checkpoint/criu/rpc.h"
#include "checkpoint/streams.h"
#include "support.h"
#include "sys/text/mount_table.h"

#define BYTES(literal) ((struct oci_text){ literal, sizeof(literal) - 1 })

static void assert_bytes(struct oci_text actual, struct oci_text expected)
{
	assert_int_equal(actual.length, expected.length);
	assert_memory_equal(actual.bytes, expected.bytes, expected.length);
}

static void a_request_has_the_wire_format(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct protobuf_writer options = { &arena };
	protobuf_put_number(&options, RPC_PID, 300);
	rpc_switch(&options, RPC_LEAVE_RUNNING, false);
	rpc_switch(&options, RPC_TCP_CLOSE, true);
	protobuf_put_text(&options, RPC_ROOT, NULL);
	rpc_inherit(&options, "net", 5);
	assert_bytes(rpc_request(RPC_DUMP, &options),
		     BYTES("\x08\x01\x12\x10\x10\xac\x02\xa0\x03\x01\xda\x01\x07\x0a\x03net\x10\x05"));
	assert_bytes(rpc_answer(&arena, false), BYTES("\x08\x06\x18\x00"));
}

static void long_text_and_large_numbers_arrive_intact(void **state)
{
	(void)state;
	enum { LENGTH = 70000 };
	scoped_arena arena = { 0 };
	struct protobuf_writer writer = { &arena };
	char *text = memset(oci_alloc(&arena, LENGTH + 1, 1), 'x', LENGTH);
	protobuf_put_number(&writer, 1, UINT64_MAX);
	protobuf_put_text(&writer, 1000, text);

	struct oci_text rest = { writer.bytes, writer.length };
	struct protobuf_field field;
	assert_true(protobuf_take(&rest, &field));
	assert_true(field.number == 1 && field.value == UINT64_MAX);
	assert_true(protobuf_take(&rest, &field));
	assert_int_equal(field.number, 1000);
	assert_bytes(field.bytes, (struct oci_text){ text, LENGTH });
	assert_int_equal(rest.length, 0);
}

static void a_reply_is_read_past_unknown_fields(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct rpc_reply reply;
	assert_true(rpc_read_reply(&arena,
				   BYTES("\x08\x06\x7d...."
					 "\x71........\x6a\x02..\x10\x01\x2a\x07\x0a\x02up\x10\xac\x02"),
				   &reply));
	assert_true(reply.type == RPC_NOTIFY && reply.success && reply.pid == 300);
	assert_string_equal(reply.event, "up");

	assert_true(rpc_read_reply(&arena, BYTES("\x08\x01\x10\x00"), &reply));
	assert_true(reply.type == RPC_DUMP && !reply.success && !reply.pid && !*reply.event);
}

static void a_broken_reply_is_refused(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	const struct oci_text broken[] = {
		BYTES("\x08"),
		BYTES("\x08\x80"),
		BYTES("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"),
		BYTES("\x2a\x05up"),
		BYTES("\x2a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
		BYTES("\x2a\x02\x0a\x05"),
		BYTES("\x7d..."),
		BYTES("\x0b"),
	};
	for (size_t i = 0; i < COUNT(broken); i++)
		assert_false(rpc_read_reply(&arena, broken[i], &(struct rpc_reply){ 0 }));
}

static void mount_points_lose_their_escapes(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct mount_table table = mount_table_parse(&arena,
						     "31 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
						     "not a mount\n"
						     "45 31 0:7 /a /x\\040-\\040y\\134 ro - tmpfs  rw\n",
						     "");
	assert_int_equal(table.count, 2);
	assert_string_equal(table.items[0].type, "ext4");
	assert_int_equal(table.items[1].id, 45);
	assert_string_equal(table.items[1].device, "0:7");
	assert_string_equal(table.items[1].point, "/x - y\\");
	assert_string_equal(table.items[1].type, "tmpfs");
}

static void only_the_names_of_streams_pass_for_them(void **state)
{
	(void)state;
	scoped_arena arena = { 0 };
	struct oci_strings ours = streams_name(&arena, &STREAMS_STANDARD);
	for_each(name, ours)
		assert_true(streams_is_name(*name));
	assert_false(streams_is_name("etc/shadow"));
	assert_false(streams_is_name("mnt[m0]:/"));
	assert_false(streams_is_name("pipe:[1]:/"));

	assert_null(streams_external(&arena, "pipe:[12]"));
	assert_string_equal(streams_external(&arena, "socket:[12]"), "unix[12]");
	assert_string_equal(streams_external(&arena, "file[1c:5]"), "file[1c:5]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_has_the_wire_format),
		cmocka_unit_test(long_text_and_large_numbers_arrive_intact),
		cmocka_unit_test(a_reply_is_read_past_unknown_fields),
		cmocka_unit_test(a_broken_reply_is_refused),
		cmocka_unit_test(mount_points_lose_their_escapes),
		cmocka_unit_test(only_the_names_of_streams_pass_for_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
