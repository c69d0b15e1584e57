package run.cleat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Runs each command in a sandbox of its own. For several commands in one sandbox, see {@link Sandbox}. */
public final class Cleat {
    private Cleat() {}

    /** The release of libcleat, such as "0.1.0". */
    public static String version() {
        return Library.VERSION.text();
    }

    /** Checks a request, and the paths that it names. It runs nothing, and needs no command. */
    public static void validate(Request request) throws CleatException {
        Library.VALIDATE.attempt(request.toString());
    }

    /** Finds out whether this host can run sandboxes, by starting one. */
    public static void check() throws CleatException {
        Library.CHECK.attempt(MemorySegment.NULL);
    }

    /** Finds out whether this host can honour the request, by starting such a sandbox with `true` in it. */
    public static void check(Request request) throws CleatException {
        Library.CHECK.attempt(request.toString());
    }

    /** Runs a command to its end with no input, and captures up to 64 MiB of its output. */
    public static Result run(Request request) throws IOException, InterruptedException {
        return run(request, new byte[0]);
    }

    /** Runs a command to its end with this input, and captures up to 64 MiB of its output. */
    public static Result run(Request request, byte[] input) throws IOException, InterruptedException {
        return run(request, input, Capture.DEFAULT_LIMIT);
    }

    /**
     * Runs a command to its end with this input. If its output and error together pass limit bytes, it is killed,
     * and the outcome is "output-limit". An interrupt kills it too.
     */
    public static Result run(Request request, byte[] input, int limit) throws IOException, InterruptedException {
        return new Capture(input, limit).finish(spawn(request));
    }

    /** Starts a command with three pipes, and returns once its program runs. */
    public static Command spawn(Request request) throws IOException {
        return spawn(request, Redirect.PIPE, Redirect.PIPE, Redirect.PIPE);
    }

    /** Starts a command with these streams, and returns once its program runs. */
    public static Command spawn(Request request, Redirect stdin, Redirect stdout, Redirect stderr) throws IOException {
        return new Command(Command.start(MemorySegment.NULL, request, stdin, stdout, stderr), null);
    }
}
