package run.cleat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Runs each command in a sandbox of its own. For several commands in one sandbox, see {@link Sandbox}. */
public final class Cleat {
    private static final MemorySegment CLEAT_NEW_SANDBOX = MemorySegment.ofAddress(1);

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
        check(Request.empty());
    }

    /** Finds out whether this host can honour the request, by starting such a sandbox with `true` in it. */
    public static void check(Request request) throws CleatException {
        Library.CHECK.attempt(request.toString());
    }

    /** As {@link #run(Request, byte[])}, with no input. */
    public static Result run(Request request) throws IOException, InterruptedException {
        return run(request, new byte[0]);
    }

    /**
     * Runs a command to its end with this input, and captures its output. "outputLimit" defaults to 64 MiB here.
     * An interrupt kills the command.
     */
    public static Result run(Request request, byte[] input) throws IOException, InterruptedException {
        return new Capture(input).finish(start(request, Command.Streams.CAPTURED));
    }

    /** Starts a command with three pipes, and returns once its program runs. */
    public static Command spawn(Request request) throws IOException {
        return spawn(request, Redirect.PIPE, Redirect.PIPE, Redirect.PIPE);
    }

    /** Starts a command with these streams, and returns once its program runs. */
    public static Command spawn(Request request, Redirect stdin, Redirect stdout, Redirect stderr) throws IOException {
        return start(request, new Command.Streams(stdin, stdout, stderr));
    }

    private static Command start(Request request, Command.Streams streams) throws IOException {
        return new Command(Command.start(CLEAT_NEW_SANDBOX, request, streams), null);
    }
}
