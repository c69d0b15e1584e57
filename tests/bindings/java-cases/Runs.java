import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import run.cleat.Cleat;
import run.cleat.CleatException;
import run.cleat.Request;
import run.cleat.Result;

/** Requests, errors and captured runs. */
final class Runs extends Check {
    static void requests() throws Exception {
        Request base = Request.of("a").with("pids", 3);
        equal(base.with("ro", List.of(Path.of("/a/b"))).with("timeout", Duration.ofMillis(1500)).with("pids", 1e10)
                .with("env", Map.of("\"", true)).toString(),
                "{\"command\":[\"a\"],\"pids\":10000000000,\"ro\":[\"/a/b\"],\"timeout\":1.5,\"env\":{\"\\\"\":true}}");
        equal(base.toString(), "{\"command\":[\"a\"],\"pids\":3}");

        String odd = IntStream.range(1, 256).mapToObj(Character::toString).collect(Collectors.joining())
                + "\",\"x\":\"\\u0041 $(id) \u2028 \uD83D\uDE00";
        Request echo = Request.of("sh", "-c", "printf %s \"$1\"; printf %s \"$ODD\" >&2", "-", odd);
        Result result = Cleat.run(echo.with("env", Map.of("ODD", odd)));
        equal(text(result.stdout()), odd);
        equal(text(result.stderr()), odd);
        equal(text(Cleat.run(Request.fromJson("{\"command\": [\"echo\", \"r\\u00e4w\"]}")).stdout()), "r\u00e4w\n");

        String ask = "import socket; s = socket.socket(socket.AF_UNIX); s.connect('/run/cleat/socket');"
                + "s.send(b'request\\tenv\\tTOKEN\\t\\n'); s.recv(99)";
        String report = Cleat.run(Request.of("python3", "-c", ask).with("doctor", true).with("why", true)
                .with("expect", List.of("port:80")).with("permit", List.of("debugging"))).report();
        equal(report.contains("\"requests\":[{\"kind\":\"env\",\"target\":\"TOKEN\","), true);

        fails(IllegalArgumentException.class, () -> base.with("timeout", Double.NaN));
        fails(IllegalArgumentException.class, () -> base.with("timeout", new Object()));
        fails(IllegalArgumentException.class, () -> base.with("env", Map.of(1, "a")));
        fails(IllegalStateException.class, () -> Request.fromJson("{}").with("pids", 1));
        fails(IllegalArgumentException.class, () -> Cleat.run(Request.of("echo", "\uD83D")));
        fails(IllegalArgumentException.class, () -> Cleat.validate(Request.fromJson("{}\0 and more")));
        equal(fails(CleatException.class, () -> Cleat.run(Request.of("echo", "a\0b"))).kind(), "config");
    }

    static void errors() throws Exception {
        equal(Cleat.version(), System.getenv("EXPECTED_VERSION"));
        Cleat.check();
        Cleat.check(Request.empty().with("rw", List.of(".")));
        Cleat.validate(shell("touch ran").with("rw", List.of(".")));
        that(!Files.exists(Path.of("ran")), "validate has run the command");

        CleatException missing = refused("path-unusable",
                () -> Cleat.validate(Request.empty().with("ro", List.of("/no/such/folder"))));
        equal(List.of(missing.kind(), missing.operation(), missing.errno(), missing.field()),
                List.of("config", "validate", 2, "ro"));
        that(missing.getMessage().contains("/no/such/folder"), missing);
        CleatException isolation = refused("isolation-unavailable",
                () -> Cleat.check(Request.empty().with("requireIsolation", "hardware").with("backend", "namespaces")));
        equal(List.of(isolation.kind(), isolation.operation()), List.of("host", "check"));
        that(!refused("program-not-found", () -> Cleat.run(Request.of("no-such-program"))).remedy().isEmpty(),
                "there is no remedy");
        refused("unknown-key", () -> Cleat.spawn(Request.of("true").with("noSuchKey", 1)));
        refused("invalid-json", () -> Cleat.validate(Request.fromJson("{")));
    }

    static void results() throws Exception {
        byte[] noise = new byte[3 << 20];
        new Random(1).nextBytes(noise);
        Result copied = Cleat.run(shell("tee /dev/stderr; exit 3"), noise);
        equal(copied.stdout(), noise);
        equal(copied.stderr(), noise);
        equal(List.of(copied.outcome(), copied.exitCode(), copied.signal(), copied.toString()),
                List.of("exited", OptionalInt.of(3), OptionalInt.empty(), "exited, exit code 3"));
        that(copied.report().contains("\"exitCode\":3"), copied.report());
        that(copied.cpuTime().isPositive() && copied.maxRssBytes().orElseThrow() > 100_000, copied.report());

        equal(Cleat.run(Request.of("true"), noise).exitCode(), OptionalInt.of(0));
        equal(Cleat.run(Request.of("cat")).stdout(), new byte[0]);
        Result aborted = Cleat.run(shell("kill -USR1 $$"));
        equal(List.of(aborted.outcome(), aborted.exitCode(), aborted.signal()),
                List.of("signaled", OptionalInt.empty(), OptionalInt.of(10)));
        Result late = Cleat.run(TREE.with("timeout", Duration.ofMillis(200)));
        equal(late.outcome(), "timeout");
        that(late.wallTime().toMillis() >= 200 && late.wallTime().compareTo(PATIENCE) < 0, late.report());
        equal(sleepers(), 0L);
    }

    static void bounds() throws Exception {
        Result flood = Cleat.run(shell("trap '' PIPE; yes & yes >&2 & sleep 7001"));
        equal(flood.outcome(), "output-limit");
        that(flood.report().contains("\"outcome\":\"output-limit\""), flood.report());
        equal(flood.stdout().length + flood.stderr().length, 64 << 20);
        equal(sleepers(), 0L);

        Result exact = Cleat.run(Request.of("cat").with("outputLimit", 5), bytes("12345"));
        equal(List.of(exact.outcome(), text(exact.stdout())), List.of("exited", "12345"));
        Result over = Cleat.run(Request.of("cat").with("outputLimit", 4), bytes("12345"));
        equal(List.of(over.outcome(), text(over.stdout())), List.of("output-limit", "1234"));
        Files.writeString(Path.of("policy.json"), "{\"outputLimit\": \"65M\"}");
        Result raised = Cleat.run(Request.of("cat", "/dev/zero").with("policy", "policy.json"));
        equal(List.of(raised.outcome(), raised.stdout().length), List.of("output-limit", 65 << 20));
    }

    /** The listener's queue holds the connection until the command has ended. */
    static void network() throws Exception {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket open = new ServerSocket(0, 1, loopback)) {
            Request request = Request.of("bash", "-c", "echo hello >/dev/tcp/127.0.0.1/$0", "" + open.getLocalPort())
                    .with("allow", List.of("localhost:" + open.getLocalPort()));
            equal(Cleat.run(request).exitCode(), OptionalInt.of(0));
            try (Socket accepted = open.accept()) {
                equal(text(accepted.getInputStream().readAllBytes()), "hello\n");
            }
            Result refused = Cleat.run(request.with("command", List.of("bash", "-c", ": </dev/tcp/refused.test/80")));
            that(refused.report().contains("\"target\":\"refused.test"), refused.report());
            Cleat.validate(request.with("publish", List.of("8080:80"))
                    .with("upstreamProxy", "http://127.0.0.1:" + open.getLocalPort()));
        }
    }

    static void memory() throws Exception {
        Result result = Cleat.run(Request.of("dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1")
                .with("memory", "32M"));
        equal(result.outcome(), "memory-limit");
        that(result.peakMemoryBytes().orElse(32 << 20) > 16 << 20, result.report());
    }
}
