package run.cleat;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** Our end of a command's pipe. It is used without blocking, and a wait for it also ends when it is closed. */
final class Pipe {
    private static final int LARGEST_TRANSFER = 64 << 10;

    private final int fd;
    /** An eventfd, which is readable once this has been closed. */
    private final int closed;
    private final Guard guard;

    /** Takes the descriptor, also if it fails. */
    Pipe(int fd) throws IOException {
        this.fd = fd;
        try {
            Libc.FCNTL.call(fd, Libc.F_SETFL, Libc.O_NONBLOCK);
            closed = Libc.EVENTFD.call(0, Libc.EFD_CLOEXEC);
        } catch (IOException failure) {
            Libc.CLOSE.call(fd);
            throw failure;
        }
        guard = new Guard(() -> {
            surely(Libc.CLOSE, fd);
            surely(Libc.CLOSE, closed);
        });
    }

    /** For calls that can fail only if other code has closed our descriptor. */
    private static void surely(Libc function, Object... arguments) {
        try {
            function.call(arguments);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    void close() {
        guard.use(() -> surely(Libc.EVENTFD_WRITE, closed, 1L));
        guard.close();
    }

    /** Returns -1 if the pipe is not ready. */
    private int tryTransfer(Libc function, MemorySegment buffer) throws IOException {
        if (!guard.enter()) {
            throw new IOException("Stream closed");
        }
        try {
            return function.call(fd, buffer, buffer.byteSize());
        } finally {
            guard.leave();
        }
    }

    private void poll(short event) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            // These are two of struct pollfd: an int for the descriptor, and then a short for the events.
            MemorySegment entries = arena.allocateFrom(JAVA_INT, fd, 0, closed, 0);
            entries.set(JAVA_SHORT, 4, event);
            entries.set(JAVA_SHORT, 12, Libc.POLLIN);
            guard.use(() -> Libc.POLL.call(entries, 2L, -1));
        }
    }

    private int transfer(Libc function, MemorySegment buffer, Command command) throws IOException {
        try {
            // The reader of a flood never waits, and has to notice an interrupt all the same.
            while (!Thread.interrupted()) {
                int count = tryTransfer(function, buffer);
                if (count >= 0) {
                    return count;
                }
                Background.block(() -> poll(function == Libc.READ ? Libc.POLLIN : Libc.POLLOUT));
            }
            throw new InterruptedException();
        } catch (InterruptedException interrupt) {
            command.kill();
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted, so the command has been killed");
        }
    }

    /** The stream keeps the command reachable, so a caller may hold on to the stream alone. */
    InputStream input(Command command) {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                Objects.checkFromIndexSize(offset, length, bytes.length);
                if (length == 0) {
                    return 0;
                }
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment buffer = arena.allocate(Math.min(length, LARGEST_TRANSFER));
                    int count = transfer(Libc.READ, buffer, command);
                    MemorySegment.copy(buffer, JAVA_BYTE, 0, bytes, offset, count);
                    return count == 0 ? -1 : count;
                }
            }

            @Override
            public void close() {
                Pipe.this.close();
            }
        };
    }

    OutputStream output(Command command) {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one});
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                Objects.checkFromIndexSize(offset, length, bytes.length);
                for (int done = 0; done < length; ) {
                    try (Arena arena = Arena.ofConfined()) {
                        int size = Math.min(length - done, LARGEST_TRANSFER);
                        MemorySegment buffer = arena.allocate(size);
                        MemorySegment.copy(bytes, offset + done, buffer, JAVA_BYTE, 0, size);
                        done += transfer(Libc.WRITE, buffer, command);
                    }
                }
            }

            @Override
            public void close() {
                Pipe.this.close();
            }
        };
    }
}
