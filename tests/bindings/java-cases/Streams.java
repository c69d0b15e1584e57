import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import run.cleat.Cleat;
import run.cleat.CleatException;
import run.cleat.Command;
import run.cleat.Redirect;
import run.cleat.Request;
import run.cleat.Sandbox;

/** Pipes and terminals. */
final class Streams extends Check {
    static void live() throws Exception {
        try (Command cat = Cleat.spawn(shell("cat; echo done >&2"))) {
            cat.stdin().write(0xff);
            equal(cat.stdout().read(), 0xff);
            cat.stdin().write(bytes("abcd"), 1, 2);
            byte[] buffer = bytes("....");
            equal(cat.stdout().readNBytes(buffer, 2, 2), 2);
            equal(text(buffer), "..bc");
            equal(cat.stdout().read(buffer, 0, 0), 0);
            fails(IndexOutOfBoundsException.class, () -> cat.stdout().read(buffer, 2, 3));
            cat.stdin().close();
            equal(cat.stdout().read(), -1);
            equal(text(cat.stderr().readAllBytes()), "done\n");
            equal(cat.waitFor().exitCode(), OptionalInt.of(0));
        }
        try (Command deaf = Cleat.spawn(Request.of("true"))) {
            equal(fails(IOException.class, () -> deaf.stdin().write(new byte[8 << 20])).getMessage(), "Broken pipe");
        }
        Request talker = shell("cat; echo out; echo error >&2");
        try (Command merged = Cleat.spawn(talker, Redirect.NULL, Redirect.PIPE, Redirect.STDOUT)) {
            equal(text(merged.stdout().readAllBytes()), "out\nerror\n");
            equal(merged.stderr().read(), -1);
        }
        fails(CleatException.class, () -> Cleat.spawn(talker, Redirect.STDOUT, Redirect.PIPE, Redirect.PIPE));

        // Another JVM shows where an inherited stream leads.
        String java = ProcessHandle.current().info().command().orElseThrow();
        Process other = new ProcessBuilder(java, "-XX:-UsePerfData", "--enable-native-access=ALL-UNNAMED", "-cp",
                System.getProperty("java.class.path"), "Check", "Streams.inherits")
                .redirectOutput(Path.of("out").toFile()).redirectError(Path.of("error").toFile()).start();
        other.getOutputStream().close();
        equal(other.waitFor(), 0);
        equal(Files.readString(Path.of("out")), "out\npassed\n");
        equal(Files.readString(Path.of("error")), "error\n");
    }

    static void inherits() throws Exception {
        Request talker = shell("echo out; echo error >&2");
        try (Command command = Cleat.spawn(talker, Redirect.INHERIT, Redirect.INHERIT, Redirect.INHERIT)) {
            command.waitFor();
        }
    }

    static void terminal() throws Exception {
        Request request = shell("trap 'stty size; read word; echo \"got $word\"; exit 4' WINCH; stty -echo size;"
                + "sleep 7001 & wait").with("tty", true).with("rows", 30).with("columns", 100);
        try (Sandbox box = Sandbox.open(Request.empty())) {
            for (Command command : List.of(Cleat.spawn(request), box.spawn(request))) {
                try (command) {
                    var lines = new BufferedReader(new InputStreamReader(command.stdout(), StandardCharsets.UTF_8));
                    equal(lines.readLine(), "30 100");
                    fails(CleatException.class, () -> command.resize(0, 1));
                    command.resize(50, 132);
                    equal(lines.readLine(), "50 132");
                    command.stdin().write(bytes("word\r"));
                    equal(lines.readLine(), "got word");
                    equal(command.waitFor().exitCode(), OptionalInt.of(4));
                }
            }
        }
    }

    static void closing() throws Exception {
        for (Thread.Builder threads : THREADS) {
            try (Command command = Cleat.spawn(TREE)) {
                Task reader = Task.blocked(threads, () -> fails(IOException.class, () -> command.stdout().read()));
                Task writer = Task.blocked(threads,
                        () -> fails(IOException.class, () -> command.stdin().write(new byte[8 << 20])));
                command.stdout().close();
                reader.finish();
                command.stdin().close();
                writer.finish();
                command.stdout().close();
                equal(fails(IOException.class, () -> command.stdout().read()).getMessage(), "Stream closed");
                equal(command.waitFor(Duration.ZERO), Optional.empty());
            }
        }
    }

    /** The JVM has one carrier, so a single thread that held on to it would stop the others. */
    static void carriers() throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        System.setProperty("jdk.virtualThreadScheduler.maxPoolSize", "1");
        try (Command cat = Cleat.spawn(Request.of("cat"))) {
            List<Task> tasks = new ArrayList<>();
            tasks.add(Task.blocked(Thread.ofVirtual(), () -> equal(cat.stdout().read(), 7)));
            tasks.add(Task.blocked(Thread.ofVirtual(), () -> equal(cat.waitFor().outcome(), "exited")));
            tasks.add(Task.start(Thread.ofVirtual(), () -> {
                cat.stdin().write(7);
                cat.stdin().close();
            }));
            for (Task task : tasks) {
                task.finish();
            }
        }
    }
}
