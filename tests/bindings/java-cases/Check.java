import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import run.cleat.CleatException;
import run.cleat.Request;

/** Runs the case CLASS.METHOD, which must leave no descriptor open. The cases inherit the rest of this class. */
class Check {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final List<Thread.Builder> THREADS = List.of(Thread.ofPlatform().daemon(), Thread.ofVirtual());
    /** Three processes, of which one has left the session, and none heeds a polite signal. */
    static final Request TREE = shell("trap '' HUP TERM PIPE; (setsid sleep 7001 &); sleep 7001 & exec sleep 7001");

    public static void main(String[] arguments) throws Exception {
        String[] name = arguments[0].split("\\.");
        // With its first socket, the JDK opens another that it keeps for good.
        SocketChannel.open().close();
        long before = descriptors();
        Class.forName(name[0]).getDeclaredMethod(name[1]).invoke(null);
        until("the descriptors are closed", () -> descriptors() == before);
        System.out.println("passed");
    }

    /** Files are left out, as the JVM opens some of its own. */
    static long descriptors() throws IOException {
        try (var entries = Files.list(Path.of("/proc/self/fd"))) {
            return entries.filter(entry -> {
                try {
                    return Files.readSymbolicLink(entry).toString().matches("(pipe|socket|anon_inode|pidfd):.*");
                } catch (IOException gone) {
                    return false;
                }
            }).count();
        }
    }

    static long sleepers() {
        return Arrays.stream(Path.of("/proc").toFile().list()).filter(pid -> {
            try {
                return Files.readString(Path.of("/proc", pid, "cmdline")).equals("sleep\0" + "7001\0");
            } catch (IOException gone) {
                return false;
            }
        }).count();
    }

    static void untilSleepers(long count) throws Exception {
        until(count + " processes sleep", () -> sleepers() == count);
    }

    static Request shell(String script) {
        return Request.of("sh", "-c", script);
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }

    static void that(boolean condition, Object shown) {
        if (!condition) {
            throw new AssertionError(shown);
        }
    }

    static void equal(Object actual, Object expected) {
        that(Objects.deepEquals(actual, expected), "got " + actual + ", expected " + expected);
    }

    static void until(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            that(System.nanoTime() < deadline, "still not true: " + what);
            Thread.sleep(5);
        }
    }

    interface Action {
        void run() throws Exception;
    }

    static <T extends Exception> T fails(Class<T> type, Action action) {
        try {
            action.run();
        } catch (Exception failure) {
            if (!type.isInstance(failure)) {
                throw new AssertionError("expected " + type, failure);
            }
            return type.cast(failure);
        }
        throw new AssertionError("expected " + type);
    }

    static CleatException refused(String code, Action action) {
        CleatException failure = fails(CleatException.class, action);
        that(failure.code().equals(code), failure.code() + ": " + failure.getMessage());
        return failure;
    }

    /** An action on another thread. */
    record Task(Thread thread, FutureTask<Void> future) {
        static Task start(Thread.Builder builder, Action action) {
            FutureTask<Void> future = new FutureTask<>(() -> {
                action.run();
                return null;
            });
            return new Task(builder.start(future), future);
        }

        static Task blocked(Thread.Builder builder, Action action) throws Exception {
            Task task = start(builder, action);
            until("the thread waits", () -> task.thread.getState().name().endsWith("WAITING") || task.future.isDone());
            if (task.future.isDone()) {
                task.finish();
                throw new AssertionError("the action did not block");
            }
            return task;
        }

        void finish() throws Exception {
            try {
                future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            } catch (ExecutionException wrapped) {
                throw new AssertionError(wrapped.getCause());
            }
        }
    }
}
