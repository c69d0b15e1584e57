/* What may pass on a connection to a.test. Each stream is also tried in pieces. */
#include <string.h>
#include <sys/param.h>

#include "sandbox/egress/inspector.h"
#include "sys/text/names.h"
#include "tests/unit/support.h"

#define BYTES(literal) \
	{ \
		literal, sizeof(literal) - 1 \
	}
#define POST "POST / HTTP/1.1\r\nHost: a.test\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
#define OTHER "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n" /* 32 bytes */

static struct inspector new_inspector(void)
{
	static const struct destination dialled = { { "a.test" }, { ADDRESS_V4(198, 19, 0, 1), 80 } };
	return (struct inspector){ .shown.dialled = &dialled };
}

static void assert_reading(struct oci_text stream, enum reading expected)
{
	static const size_t sizes[] = { 1, 2, 7, 1400, SIZE_MAX };
	for (size_t i = 0; i < COUNT(sizes); i++) {
		struct inspector inspector = new_inspector();
		enum reading reading = READING_GOES_ON;
		for (size_t at = 0, size = 0; at < stream.length && reading == READING_GOES_ON; at += size) {
			size = MIN(sizes[i], stream.length - at);
			reading = inspector_read(&inspector, stream.bytes + at, size);
		}
		if (reading != expected)
			fail_msg("reading %d, not %d, in pieces of %zu: %.200s", reading, expected, sizes[i],
				 stream.bytes);
		if (reading == READING_WRONG_NAME)
			assert_string_equal(destination_format(&inspector.shown.wrong).text, "b.test:80");
	}
}

static void assert_readings(const struct oci_text *streams, size_t count, enum reading expected)
{
	for (size_t i = 0; i < count; i++)
		assert_reading(streams[i], expected);
}

static void requests_for_the_name_pass(void **state)
{
	(void)state;
	static const struct oci_text streams[] = {
		BYTES(POST "\r\n\r\n" POST "\r\n"),
		BYTES("GET / HTTP/1.0\n\n"),
		BYTES("GET /\xc3\xa0 x HTTP/1.1\r\nhost:\tA.TEST.:8080 \r\nCookie: \xc3\xa0\r\nX-Host: b.test\r\n\r\n"),
		BYTES("GET / HTTP/1.1\r\nHost: 198.19.0.1\r\n\r\n"),
		BYTES("OPTIONS * HTTP/1.1\r\nHost:\r\n\r\n"),
		BYTES("GET http://a.test?u=http://b.test HTTP/1.1\r\n\r\n"),
		BYTES("GET /?u=http://b.test HTTP/1.1\r\nReferer: http://b.test/\r\n\r\n"),
		BYTES(POST "Expect: 100-continue\r\nContent-Length: 32\r\nContent-Length: 32\r\n\r\n" OTHER),
		BYTES(CHUNKED "00000020;a=b\r\n" OTHER "\r\n1\r\n\0\r\n0\r\nDigest: x\r\n\r\n" POST "\r\n"),
		BYTES("PUT /radio HTTP/1.1\r\n\r\n\xff\xfb\x90\r\0\n"),
		BYTES("GET user:1\r\nSET a b\r\nKEYS *\r\n"),
		BYTES("OPTIONS rtsp://a.test/ RTSP/1.0\r\nCSeq: 1\r\n\r\n$\x01\0\r\0"),
	};
	assert_readings(streams, COUNT(streams), READING_GOES_ON);
}

static void other_protocols_are_let_go(void **state)
{
	(void)state;
	static const struct oci_text streams[] = {
		BYTES("SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n"),
		BYTES("EHLO b.test\r\nDATA\r\nHost: b.test\r\n"),
		BYTES("*2\r\n$3\r\nGET\r\n$32\r\n" OTHER),             /* Redis */
		BYTES("get http://b.test/\r\n"),                       /* memcached */
		BYTES("CONNECT {\"verbose\":false}\r\n"),              /* NATS */
		BYTES("CONNECT\nhost:b.test\n\n"),                     /* STOMP */
		BYTES("\0\0\0\x08\x04\xd2\x16\x2f"),                   /* PostgreSQL */
		BYTES("\x20\0\0\x01\x85\xae\xff\x19"),                 /* MySQL */
		BYTES("\x16\x03\0\0\x05\x01\0\0\0\0\0\0\xd4\x07\0\0"), /* MongoDB, with 790 bytes */
		BYTES("\x15\x03\0\0\x02\0\0\0\0\0\0\0\xd4\x07\0\0\0\0\0\0\0\0admin.$cmd"),
		BYTES("\x10\x0c\0\x04MQTT\x04\x02\0\x3c"),
		BYTES("0027git-upload-pack /r.git\0host=a.test\0"
		      "0014command=ls-refs\n"),
		BYTES("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04"), /* gRPC */
		BYTES(POST "Upgrade: websocket\r\n\r\n\x81\x85\r\n"),
		BYTES("CONNECT /_goRPC_ HTTP/1.0\n\n\x2f\xff\x81"),
		BYTES("CONNECT a.test:22 HTTP/1.1\r\n\r\nSSH-2.0-x\r\n"),
	};
	assert_readings(streams, COUNT(streams), READING_DONE);
}

static void requests_for_another_name_do_not(void **state)
{
	(void)state;
	static const struct oci_text streams[] = {
		BYTES(OTHER),
		BYTES("\r\n\n \x85" OTHER),
		BYTES(POST "hOST:b.test:1\r\n"),
		BYTES(POST "\r\n" OTHER),
		BYTES(POST "Content-Length: 3\r\n\r\nabc" OTHER),
		BYTES(CHUNKED "1\r\na\r\n0\r\n\r\n" OTHER),
		BYTES(POST "Upgrade: websocket\r\n\r\n" OTHER),
		BYTES(POST "\r\n\x01junk\r\n" OTHER),
		BYTES("GET http://b.test/ HTTP/1.1\r\n"),
		BYTES("GET http://b.test/\r\n"),
		BYTES("CONNECT b.test:443 HTTP/1.1\r\n"),
		BYTES("get\r/\x1chttp/1.1 \nHost: b.test\n"),
		BYTES("GET /\r\nHost: b.test\r\n"),
		BYTES("GET x\r\nFrom y\r\nX: y\rHost : b.test\r\n"),
		BYTES("OPTIONS * RTSP/1.0\r\nHost: b.test\r\n"),
		BYTES("PRI * HTTP/2.0\r\nHost: b.test\r\n"),
	};
	assert_readings(streams, COUNT(streams), READING_WRONG_NAME);
}

static void what_servers_read_in_different_ways_is_refused(void **state)
{
	(void)state;
	static const struct oci_text streams[] = {
		BYTES("GET http://a.test@b.test/ HTTP/1.1\r\n"),
		BYTES("GET http://a.test @b.test/ HTTP/1.1\r\n"),
		BYTES("GET http:b.test HTTP/1.1\r\n"),
		BYTES("GET / HTTP/1.1\rHost: b.test"),
		BYTES("OPTIONS * RTSP/1.0\rHost: b.test"),
		BYTES("GET /\r\nHost:\r\n b.test\r\n"),
		BYTES("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n"),
		BYTES(POST "Host : b.test\r\n"),
		BYTES(POST " X: folded\r\n"),
		BYTES(POST " \r\n"),
		BYTES(POST "X: y\rHost: b.test\r\n"),
		BYTES(POST "X: y\nContent-Length: 32\r\n"),
		BYTES(POST "Host: a.test\0.b.test\r\n"),
		BYTES(POST "Host: a.test, b.test\r\n"),
		BYTES(POST "Content-Length: +1\r\n"),
		BYTES(POST "Content-Length: 1\r\nContent-Length: 2\r\n"),
		BYTES(POST "Content-Length: 0\r\nTransfer-Encoding: chunked\r\n"),
		BYTES(POST "Transfer-Encoding: chunked\r\nContent-Length: 0\r\n"),
		BYTES(POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n"),
		BYTES(POST "Transfer-Encoding: \vchunked\r\n"),
		BYTES(POST "Transfer-Encoding: chunked, identity\r\n"),
		BYTES(CHUNKED "1\n"),
		BYTES(CHUNKED "0x1\r\n"),
		BYTES(CHUNKED "10000000000000001\r\n"),
		BYTES(CHUNKED "1;a=\"\r\n"),
		BYTES(CHUNKED "1\r\nab\r\n"),
		BYTES(CHUNKED "0\r\nHost: b.test\r\n"),
	};
	assert_readings(streams, COUNT(streams), READING_UNREADABLE);
}

static void long_lines_hide_nothing(void **state)
{
	(void)state;
	static const struct {
		const char *before, *filling, *after;
		enum reading reading;
	} samples[] = {
		{ "GET /", "a", " HTTP/1.1\r\nHost: a.test\r\n\r\n", READING_GOES_ON },
		{ "GET http://a.test/", "a", " HTTP/1.1\r\n\r\n", READING_GOES_ON },
		{ POST "Cookie: ", "a", "\r\n\r\n", READING_GOES_ON },
		{ "", "a", "\n", READING_DONE },
		{ "AUTH ", "a", "\r\n", READING_DONE },
		{ "GET /", "a", " HTTP/1.1\r\nHost: b.test\r\n", READING_WRONG_NAME },
		{ "GET", " ", "http://b.test/ HTTP/1.1\r\n", READING_WRONG_NAME },
		{ "get / HTTP/1.1", " ", "\r\nHost: b.test\r\n", READING_WRONG_NAME },
		{ POST "Host:", " ", "b.test\r\n", READING_WRONG_NAME },
		{ "", "A", " http://b.test/ HTTP/1.1\r\n", READING_UNREADABLE },
		{ "GET ", "a", "://b.test/\r\n", READING_UNREADABLE },
		{ "GET http://a.test:", "0", "1@b.test/ HTTP/1.1\r\n", READING_UNREADABLE },
		{ POST "Content-Length: ", "0", "1\r\n", READING_UNREADABLE },
	};
	enum { FILLING = 100000 };
	scoped_arena arena = { 0 };
	char *filling = oci_new(&arena, char, FILLING + 1);
	for (size_t i = 0; i < COUNT(samples); i++) {
		memset(filling, *samples[i].filling, FILLING);
		const char *text = oci_format(&arena, "%s%s%s", samples[i].before, filling, samples[i].after);
		assert_reading((struct oci_text){ text, strlen(text) }, samples[i].reading);
	}
}

static void bulk_data_without_a_newline_is_let_go(void **state)
{
	(void)state;
	enum { SIZE = 2 << 20 };
	scoped_arena arena = { 0 };
	struct inspector inspector = new_inspector();
	const char *bulk = memset(oci_new(&arena, char, SIZE), 'x', SIZE);
	assert_int_equal(inspector_read(&inspector, bulk, SIZE), READING_DONE);
}

static void the_end_of_the_stream_ends_a_line(void **state)
{
	(void)state;
	static const struct {
		const char *text;
		enum reading reading;
	} samples[] = {
		{ "GET / HTTP/1.1\r\nHost: b.test", READING_WRONG_NAME },
		{ "GET http://b.test/ HTTP/1.1", READING_WRONG_NAME },
		{ "GET / HTTP/1.1\r\nHost: a.test", READING_DONE },
		{ POST "Content-Length: 99\r\n\r\nHost: b.test", READING_DONE },
		{ "GET / HTTP/1.1\r\nHost:\r\n b.test", READING_UNREADABLE },
		{ POST "\r", READING_DONE },
		{ "PING", READING_DONE },
		{ "", READING_DONE },
	};
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct inspector inspector = new_inspector();
		assert_int_equal(inspector_read(&inspector, samples[i].text, strlen(samples[i].text)),
				 READING_GOES_ON);
		assert_int_equal(inspector_read_end(&inspector), samples[i].reading);
	}
}

struct writer {
	char bytes[1 << 18];
	size_t length;
};

static void put(struct writer *writer, struct oci_text text)
{
	memcpy(writer->bytes + writer->length, text.bytes, text.length);
	writer->length += text.length;
}

static void put_number(struct writer *writer, size_t size, size_t number)
{
	while (size--)
		writer->bytes[writer->length++] = (char)(size < sizeof(number) ? number >> 8 * size : 0);
}

#define NAME(letter) "\0\0\0\x0b\0\x09\0\0\x06" letter ".test"
#define ECH "\xfe\x0d\0\x02\0\0"

struct hello {
	struct oci_text extensions;
	enum reading reading;
	size_t key_share; /* the size of one that comes before the other extensions */
	struct oci_text before_each_record;
	uint16_t version; /* of the records, if not 3.1 */
};

static struct oci_text write_hello(const struct hello *hello, size_t record_size)
{
	static struct writer message;
	static struct writer stream;
	static const struct oci_text lists = BYTES("\0"
						   "\0\x02\x13\x01"
						   "\x01\0");
	size_t extensions = 4 + hello->key_share + hello->extensions.length;
	message.length = stream.length = 0;
	put_number(&message, 1, 1);
	put_number(&message, 3, 34 + lists.length + 2 + extensions);
	put_number(&message, 2, 0x0303);
	put_number(&message, 32, 0);
	put(&message, lists);
	put_number(&message, 2, extensions);
	put_number(&message, 2, 51);
	put_number(&message, 2, hello->key_share);
	put_number(&message, hello->key_share, 0);
	put(&message, hello->extensions);
	for (size_t at = 0; at < message.length; at += record_size) {
		size_t size = MIN(record_size, message.length - at);
		if (hello->before_each_record.length)
			put(&stream, hello->before_each_record);
		put_number(&stream, 1, 22);
		put_number(&stream, 2, hello->version ? hello->version : 0x0301);
		put_number(&stream, 2, size);
		put(&stream, (struct oci_text){ message.bytes + at, size });
	}
	return (struct oci_text){ stream.bytes, stream.length };
}

static void hellos_are_read_in_records_of_any_size(void **state)
{
	(void)state;
	static const struct hello samples[] = {
		{ BYTES(""), READING_DONE },
		{ BYTES(NAME("a")), READING_DONE },
		{ BYTES(ECH NAME("A") ECH), READING_DONE, .key_share = 40000 },
		{ BYTES(NAME("b") ECH), READING_WRONG_NAME, .key_share = 40000 },
		{ BYTES(NAME("a") NAME("b")), READING_WRONG_NAME },
		{ BYTES(NAME("b")), READING_WRONG_NAME, .version = 0x0200 },
		{ BYTES(NAME("b")), READING_WRONG_NAME, .version = 0xfeff },
		{ BYTES(NAME("b")), READING_WRONG_NAME,
		  .before_each_record = BYTES("\x15\x03\x01\0\x02\x01\x5a") },
		{ BYTES(NAME("b")), READING_WRONG_NAME, .before_each_record = BYTES("\x16\x03\x01\0\0") },
		{ BYTES(NAME("b")), READING_WRONG_NAME, .before_each_record = BYTES("\x17\x03\x01\0\0") },
		{ BYTES(NAME("b")), READING_WRONG_NAME, .before_each_record = BYTES("A\x03\x01\0\0") },
		{ BYTES(NAME("\0")), READING_UNREADABLE },
		{ BYTES("\0\0\0\x14\0\x12\0\0\x06"
			"a.test\0\0\x06"
			"b.test"),
		  READING_UNREADABLE },
		{ BYTES("\0\0\0\x14\0\x09\0\0\x06"
			"a.test\0\0\x06"
			"b.test"),
		  READING_UNREADABLE },
		{ BYTES("\0\0\0\0"), READING_UNREADABLE },
		{ BYTES("\0\0\x10\0"), READING_UNREADABLE },
		{ BYTES("\0\x01\0\x02x"), READING_UNREADABLE },
	};
	static const size_t record_sizes[] = { 1, 3, 50, 1 << 14 };
	for (size_t i = 0; i < COUNT(samples); i++)
		for (size_t each = 0; each < COUNT(record_sizes); each++)
			assert_reading(write_hello(&samples[i], record_sizes[each]), samples[i].reading);
}

static void a_handshake_must_be_one_hello(void **state)
{
	(void)state;
#define FIELDS \
	"\x03\x03" \
	"0123456789abcdef0123456789abcdef" \
	"\0" \
	"\0\x02\x13\x01" \
	"\x01\0"
	static const struct oci_text streams[] = {
		BYTES("\x16\x03\x01\0\x04\0\0\0\0"),
		BYTES("\x16\x03\x01\0\x04\x01\0\0\0"),
		BYTES("\x16\x03\x01\0\x01\x01" OTHER),
		BYTES("\x16\x03\x01\0\x3e\x01\0\0\x29" FIELDS "\0\x0f" NAME("b")),
		BYTES("\x16\x03\x01\0\x3e\x01\0\0\x3a" FIELDS "\0\0" NAME("b")),
	};
	assert_readings(streams, COUNT(streams), READING_UNREADABLE);
	assert_reading((struct oci_text)BYTES("\x16\x03\x01\0\x2d\x01\0\0\x29" FIELDS), READING_DONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_for_the_name_pass),
		cmocka_unit_test(other_protocols_are_let_go),
		cmocka_unit_test(requests_for_another_name_do_not),
		cmocka_unit_test(what_servers_read_in_different_ways_is_refused),
		cmocka_unit_test(long_lines_hide_nothing),
		cmocka_unit_test(bulk_data_without_a_newline_is_let_go),
		cmocka_unit_test(the_end_of_the_stream_ends_a_line),
		cmocka_unit_test(hellos_are_read_in_records_of_any_size),
		cmocka_unit_test(a_handshake_must_be_one_hello),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
