package run.cleat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** Runs a command to its end, and keeps its output. cleat_run would do that too, but cannot be interrupted. */
final class Capture {
    static final int DEFAULT_LIMIT = 64 << 20;

    private final byte[] input;
    /** How many more bytes fit. It is negative once the command has written too many. */
    private final AtomicLong room;

    Capture(byte[] input, int limit) {
        if (limit < 0) {
            throw new IllegalArgumentException("the limit is negative");
        }
        this.input = Objects.requireNonNull(input);
        room = new AtomicLong(limit);
    }

    /** Closes the command. */
    Result finish(Command command) throws IOException, InterruptedException {
        try (command) {
            // A command need not read all its input, so a failure to write is of no interest.
            Background.start(() -> feed(command));
            Future<byte[]> stdout = Background.start(() -> drain(command.stdout(), command));
            Future<byte[]> stderr = Background.start(() -> drain(command.stderr(), command));
            return command.waitFor().withOutput(Background.await(stdout), Background.await(stderr), room.get() < 0);
        }
    }

    private Void feed(Command command) throws IOException {
        try (OutputStream stream = command.stdin()) {
            stream.write(input);
            return null;
        }
    }

    private byte[] drain(InputStream stream, Command command) throws IOException {
        try (stream) {
            ByteArrayOutputStream kept = new ByteArrayOutputStream();
            byte[] buffer = new byte[64 << 10];
            for (int count; (count = stream.read(buffer)) >= 0; ) {
                int fitting = Math.clamp(room.getAndAdd(-count), 0, count);
                kept.write(buffer, 0, fitting);
                if (fitting < count) {
                    command.kill();
                    break;
                }
            }
            return kept.toByteArray();
        }
    }
}
