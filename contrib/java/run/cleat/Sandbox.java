package run.cleat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;

/**
 * A kept sandbox, whose /tmp, loopback and background processes last between commands. Any thread may call any
 * method at any time. If neither it nor its commands can be reached, it is detached.
 */
public final class Sandbox implements AutoCloseable {
    private final MemorySegment sandbox;
    private final Guard guard;
    private final Cleaner.Cleanable cleanable;
    private final String id;
    private final String warnings;

    private Sandbox(MemorySegment sandbox) {
        this.sandbox = sandbox;
        id = Library.SANDBOX_ID.text(sandbox);
        warnings = Library.SANDBOX_WARNINGS.text(sandbox);
        guard = new Guard(() -> Library.SANDBOX_FREE.call(sandbox));
        cleanable = Background.CLEANER.register(this, guard::close);
    }

    /** Makes a private sandbox, which ends with this process at the latest. */
    public static Sandbox open(Request request) throws CleatException {
        return new Sandbox((MemorySegment) Library.OPEN.attempt(MemorySegment.NULL, request.toString()));
    }

    /** Makes a sandbox with a name, which stays until it is closed, as after {@code cleat sandbox --keep}. */
    public static Sandbox open(String name, Request request) throws CleatException {
        return new Sandbox((MemorySegment) Library.OPEN.attempt(Objects.requireNonNull(name), request.toString()));
    }

    /** Finds a sandbox that has a name. */
    public static Sandbox attach(String name) throws CleatException {
        return new Sandbox((MemorySegment) Library.ATTACH.attempt(Objects.requireNonNull(name)));
    }

    /** Its id in {@code cleat list}. That is its name, if it has one. */
    public String id() {
        return id;
    }

    /** What cleat has warned of in opening it, one line each. Mostly that is "". */
    public String warnings() {
        return warnings;
    }

    /** As {@link Cleat#run(Request)}, in this sandbox. */
    public Result run(Request request) throws IOException, InterruptedException {
        return run(request, new byte[0]);
    }

    /** As {@link Cleat#run(Request, byte[])}, in this sandbox. */
    public Result run(Request request, byte[] input) throws IOException, InterruptedException {
        return new Capture(input).finish(start(request, Command.Streams.CAPTURED));
    }

    /** As {@link Cleat#spawn(Request)}, in this sandbox. */
    public Command spawn(Request request) throws IOException {
        return spawn(request, Redirect.PIPE, Redirect.PIPE, Redirect.PIPE);
    }

    /** As {@link Cleat#spawn(Request, Redirect, Redirect, Redirect)}, in this sandbox. */
    public Command spawn(Request request, Redirect stdin, Redirect stdout, Redirect stderr) throws IOException {
        return start(request, new Command.Streams(stdin, stdout, stderr));
    }

    private Command start(Request request, Command.Streams streams) throws IOException {
        enter(Library.SPAWN);
        try {
            return new Command(Command.start(sandbox, request, streams), this);
        } finally {
            leave();
        }
    }

    /** Copies a regular file into the sandbox, and makes missing folders. It follows no link of the sandbox's. */
    public void copyIn(Path from, String to) throws CleatException {
        enter(Library.COPY_IN);
        try {
            Library.COPY_IN.attempt(sandbox, from.toFile().getPath(), Objects.requireNonNull(to));
        } finally {
            leave();
        }
    }

    /** Copies a regular file of at most limit bytes out of the sandbox. It replaces the host's only on success. */
    public void copyOut(String from, Path to, long limit) throws CleatException {
        if (limit < 0) {
            throw new IllegalArgumentException("the limit is negative");
        }
        enter(Library.COPY_OUT);
        try {
            Library.COPY_OUT.attempt(sandbox, Objects.requireNonNull(from), to.toFile().getPath(), limit);
        } finally {
            leave();
        }
    }

    /** Lets go of the sandbox, after which close does nothing. One with a name runs on, and a private one ends. */
    public void detach() {
        cleanable.clean();
    }

    /** Kills all that runs in the sandbox, even if it has a name, and returns once it has been removed. */
    @Override
    public void close() {
        guard.use(() -> Library.CLOSE.call(sandbox));
        detach();
    }

    private void enter(Library function) throws CleatException {
        if (!guard.enter()) {
            throw new CleatException("the sandbox has been closed or detached", "sandbox-closed", "state",
                    function.name().toLowerCase(Locale.ROOT), 0, "", "");
        }
    }

    private void leave() {
        guard.leave();
        Reference.reachabilityFence(this);
    }
}
