package run.cleat;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Arrays;
import java.util.Locale;

/** The functions of cleat.h, each with its result, which is null for void, and its parameters. */
@SuppressWarnings("restricted")
enum Library {
    VERSION(ADDRESS),
    VALIDATE(JAVA_INT, ADDRESS, ADDRESS),
    CHECK(JAVA_INT, ADDRESS, ADDRESS),
    OPEN(ADDRESS, ADDRESS, ADDRESS, ADDRESS),
    ATTACH(ADDRESS, ADDRESS, ADDRESS),
    SANDBOX_ID(ADDRESS, ADDRESS),
    SANDBOX_WARNINGS(ADDRESS, ADDRESS),
    CLOSE(null, ADDRESS),
    SANDBOX_FREE(null, ADDRESS),
    COPY_IN(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS),
    COPY_OUT(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS),
    SPAWN(ADDRESS, ADDRESS, ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS),
    TAKE_STREAM(JAVA_INT, ADDRESS, JAVA_INT),
    WAIT(JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS),
    SIGNAL(JAVA_INT, ADDRESS, JAVA_INT, ADDRESS),
    KILL(null, ADDRESS),
    RESIZE(JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT, ADDRESS),
    PROCESS_FREE(null, ADDRESS),
    RESULT_OUTCOME(ADDRESS, ADDRESS),
    RESULT_EXIT_CODE(JAVA_INT, ADDRESS),
    RESULT_SIGNAL(JAVA_INT, ADDRESS),
    RESULT_WALL_SECONDS(JAVA_DOUBLE, ADDRESS),
    RESULT_CPU_SECONDS(JAVA_DOUBLE, ADDRESS),
    RESULT_PEAK_MEMORY_BYTES(JAVA_LONG, ADDRESS),
    RESULT_MAX_RSS_BYTES(JAVA_LONG, ADDRESS),
    RESULT_REPORT(ADDRESS, ADDRESS),
    RESULT_WARNINGS(ADDRESS, ADDRESS),
    RESULT_FREE(null, ADDRESS),
    ERROR_CODE(ADDRESS, ADDRESS),
    ERROR_KIND(ADDRESS, ADDRESS),
    ERROR_OPERATION(ADDRESS, ADDRESS),
    ERROR_ERRNO(JAVA_INT, ADDRESS),
    ERROR_FIELD(ADDRESS, ADDRESS),
    ERROR_MESSAGE(ADDRESS, ADDRESS),
    ERROR_REMEDY(ADDRESS, ADDRESS),
    ERROR_FREE(null, ADDRESS);

    private final MethodHandle function;

    Library(MemoryLayout result, MemoryLayout... parameters) {
        function = Linker.nativeLinker().downcallHandle(find("cleat_" + name().toLowerCase(Locale.ROOT)),
                result == null ? FunctionDescriptor.ofVoid(parameters) : FunctionDescriptor.of(result, parameters));
    }

    private static MemorySegment find(String symbol) {
        try {
            return SymbolLookup.libraryLookup("libcleat.so.1", Arena.global()).find(symbol)
                    .orElseThrow(() -> new UnsatisfiedLinkError("libcleat.so.1 has no " + symbol + "; upgrade cleat"));
        } catch (IllegalArgumentException missing) {
            throw new UnsatisfiedLinkError(
                    "cannot load libcleat.so.1; install cleat, or name the library's folder in LD_LIBRARY_PATH");
        }
    }

    /** Calls a function that cannot fail. */
    Object call(Object... arguments) {
        return invoke(function, arguments);
    }

    /** Calls an accessor that returns text. */
    String text(Object... arguments) {
        return ((MemorySegment) call(arguments)).reinterpret(Long.MAX_VALUE).getString(0);
    }

    /** Calls a function that can fail, adding its last argument, the error. Strings are passed as UTF-8. */
    Object attempt(Object... arguments) throws CleatException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment slot = arena.allocate(ADDRESS);
            Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
            Arrays.setAll(all, i -> all[i] instanceof String text ? allocate(arena, text) : all[i]);
            all[arguments.length] = slot;
            Object result = call(all);
            MemorySegment error = slot.get(ADDRESS, 0);
            if (error.address() != 0) {
                throw takeError(error);
            }
            return result;
        }
    }

    /** Refuses text that C would see as other text: a zero would end it, and half a pair would become "?". */
    private static MemorySegment allocate(Arena arena, String text) {
        if (text.codePoints().anyMatch(c -> c == 0 || Character.getType(c) == Character.SURROGATE)) {
            throw new IllegalArgumentException("the text has a zero character, or half of a surrogate pair");
        }
        return arena.allocateFrom(text);
    }

    private static CleatException takeError(MemorySegment error) {
        try {
            return new CleatException(ERROR_MESSAGE.text(error), ERROR_CODE.text(error), ERROR_KIND.text(error),
                    ERROR_OPERATION.text(error), (int) ERROR_ERRNO.call(error), ERROR_FIELD.text(error),
                    ERROR_REMEDY.text(error));
        } finally {
            ERROR_FREE.call(error);
        }
    }

    static Object invoke(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new UndeclaredThrowableException(checked);
        }
    }
}
