package run.cleat;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A command that has been started. Any thread may call any method at any time. Interrupting a thread that waits for
 * it, or uses one of its streams, kills its whole tree. If neither it nor its streams can be reached, it is closed.
 */
public final class Command implements AutoCloseable {
    private final MemorySegment process;
    private final Guard guard;
    private final Pipe[] pipes = new Pipe[3];
    private final CompletableFuture<Result> ending;
    private final Cleaner.Cleanable cleanable;
    /** This is never read. It keeps the cleaner from closing the sandbox under its command. */
    private final Sandbox sandbox;

    /** Takes the process, also if it fails. The sandbox is null for a command that has one of its own. */
    Command(MemorySegment process, Sandbox sandbox) throws IOException {
        this.process = process;
        this.sandbox = sandbox;
        guard = new Guard(() -> Library.PROCESS_FREE.call(process));
        try {
            for (int stream = 0; stream < pipes.length; stream++) {
                int fd = (int) Library.TAKE_STREAM.call(process, stream);
                pipes[stream] = fd < 0 ? null : new Pipe(fd);
            }
            ending = watch(process);
        } catch (IOException | RuntimeException | Error failure) {
            closeAll(pipes);
            guard.close();
            throw failure;
        }
        cleanable = Background.CLEANER.register(this, new Cleanup(process, guard, pipes, ending));
    }

    /** The three arguments of cleat_spawn that choose the streams. */
    record Streams(int stdin, int stdout, int stderr) {
        private static final int CLEAT_CAPTURE = -3;
        static final Streams CAPTURED = new Streams(Redirect.PIPE.argument(0), CLEAT_CAPTURE, CLEAT_CAPTURE);

        Streams(Redirect stdin, Redirect stdout, Redirect stderr) {
            this(stdin.argument(0), stdout.argument(1), stderr.argument(2));
        }
    }

    static MemorySegment start(MemorySegment sandbox, Request request, Streams streams) throws CleatException {
        return (MemorySegment) Library.SPAWN.attempt(sandbox, request.toString(), streams.stdin, streams.stdout,
                streams.stderr);
    }

    /** This is static because the waiting thread must not keep the Command reachable. */
    private static CompletableFuture<Result> watch(MemorySegment process) {
        return Background.start(() -> {
            // Cleanup leaves the guard open until this task has ended.
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment slot = arena.allocate(ADDRESS);
                Library.WAIT.attempt(process, -1, slot);
                return Result.take(slot.get(ADDRESS, 0));
            }
        });
    }

    private record Cleanup(MemorySegment process, Guard guard, Pipe[] pipes, CompletableFuture<Result> ending)
            implements Runnable {
        @Override
        public void run() {
            if (!ending.isDone()) {
                Library.KILL.call(process);
            }
            closeAll(pipes[1], pipes[2]);
            ending.whenComplete((result, failure) -> {
                // Any earlier, the command could take the end of its input for a sign that it has got all of it.
                closeAll(pipes[0]);
                guard.close();
            });
        }
    }

    private static void closeAll(Pipe... pipes) {
        for (Pipe pipe : pipes) {
            if (pipe != null) {
                pipe.close();
            }
        }
    }

    /** The command's input, unbuffered. Close it to end the input. It discards all if there is no pipe. */
    public OutputStream stdin() {
        return pipes[0] == null ? OutputStream.nullOutputStream() : pipes[0].output(this);
    }

    /** The command's output, or that of its terminal, unbuffered. It is empty if there is no pipe. */
    public InputStream stdout() {
        return pipes[1] == null ? InputStream.nullInputStream() : pipes[1].input(this);
    }

    /** The command's standard error, unbuffered. It is empty if there is no pipe. */
    public InputStream stderr() {
        return pipes[2] == null ? InputStream.nullInputStream() : pipes[2].input(this);
    }

    /** Waits for the command to end and its output to be passed on, so keep reading its pipes. */
    public Result waitFor() throws IOException, InterruptedException {
        return waitFor(Duration.ofNanos(Long.MAX_VALUE)).orElseThrow();
    }

    /** The same, but returns nothing once the time is up. The command then runs on. */
    public Optional<Result> waitFor(Duration limit) throws IOException, InterruptedException {
        try {
            return Optional.of(ending.get(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS));
        } catch (TimeoutException late) {
            return Optional.empty();
        } catch (ExecutionException wrapped) {
            throw Background.unwrap(wrapped);
        } catch (InterruptedException interrupt) {
            kill();
            throw interrupt;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Sends a signal other than SIGSTOP or SIGRTMAX to the command's first process, if that still runs. */
    public void signal(int number) throws CleatException {
        guard.use(() -> Library.SIGNAL.attempt(process, number));
    }

    /** Kills the command's whole tree, with what it has left in the background. It does not wait. */
    public void kill() {
        guard.use(() -> Library.KILL.call(process));
    }

    /** Resizes the terminal of a command whose request has "tty". */
    public void resize(int rows, int columns) throws CleatException {
        guard.use(() -> Library.RESIZE.attempt(process, rows, columns));
    }

    /**
     * Kills the command unless it has ended, closes its streams, and returns once it has ended. Blocked reads and
     * writes end, and waits return the result, as later ones do. What an ended command left behind runs on.
     */
    @Override
    public void close() {
        cleanable.clean();
        ending.exceptionally(failure -> null).join();
    }
}
