package run.cleat;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Locale;

/** The calls that pipes need, as Java has no public way to make a stream of a descriptor. For 64-bit Linux. */
@SuppressWarnings("restricted")
enum Libc {
    READ(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG),
    WRITE(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG),
    POLL(JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT),
    FCNTL(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT),
    EVENTFD(JAVA_INT, JAVA_INT, JAVA_INT),
    EVENTFD_WRITE(JAVA_INT, JAVA_INT, JAVA_LONG),
    CLOSE(JAVA_INT, JAVA_INT);

    static final int F_SETFL = 4, O_NONBLOCK = 04000, EFD_CLOEXEC = 02000000;
    static final short POLLIN = 1, POLLOUT = 4;
    private static final int EINTR = 4, EAGAIN = 11, EPIPE = 32;

    private final MethodHandle function;

    Libc(MemoryLayout result, MemoryLayout... parameters) {
        Linker linker = Linker.nativeLinker();
        Linker.Option errno = Linker.Option.captureCallState("errno");
        Linker.Option[] options = name().equals("FCNTL")
                ? new Linker.Option[] {errno, Linker.Option.firstVariadicArg(2)} : new Linker.Option[] {errno};
        function = linker.downcallHandle(linker.defaultLookup().find(toString()).orElseThrow(),
                FunctionDescriptor.of(result, parameters), options);
    }

    /** Returns -1 if the call is worth trying again, and throws for any other failure. */
    int call(Object... arguments) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemoryLayout layout = Linker.Option.captureStateLayout();
            MemorySegment state = arena.allocate(layout);
            Object[] all = new Object[arguments.length + 1];
            all[0] = state;
            System.arraycopy(arguments, 0, all, 1, arguments.length);
            int result = ((Number) Library.invoke(function, all)).intValue();
            int errno = state.get(JAVA_INT, layout.byteOffset(MemoryLayout.PathElement.groupElement("errno")));
            if (result >= 0 || errno == EINTR || errno == EAGAIN) {
                return result;
            }
            throw new IOException(errno == EPIPE ? "Broken pipe" : this + " failed with errno " + errno);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
