package run.cleat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.Future;

/** Runs a command to its end, and keeps its output. cleat_run would do that too, but cannot be interrupted. */
final class Capture {
    private final byte[] input;

    Capture(byte[] input) {
        this.input = Objects.requireNonNull(input);
    }

    /** Closes the command. */
    Result finish(Command command) throws IOException, InterruptedException {
        try (command) {
            // A command need not read all its input, so a failure to write is of no interest.
            Background.start(() -> feed(command));
            Future<byte[]> stdout = Background.start(() -> drain(command.stdout()));
            Future<byte[]> stderr = Background.start(() -> drain(command.stderr()));
            return command.waitFor().withOutput(Background.await(stdout), Background.await(stderr));
        }
    }

    private Void feed(Command command) throws IOException {
        try (OutputStream stream = command.stdin()) {
            stream.write(input);
            return null;
        }
    }

    /** If the heap runs out, closing the stream keeps the command from waiting for a reader for ever. */
    private static byte[] drain(InputStream stream) throws IOException {
        try (stream) {
            return stream.readAllBytes();
        }
    }
}
