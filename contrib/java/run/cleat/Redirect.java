package run.cleat;

/** Where a stream of a command leads. */
public enum Redirect {
    /** To the stream that {@link Command} gives. */
    PIPE,
    /** To /dev/null. */
    NULL,
    /** To the same stream of this process. */
    INHERIT,
    /** Only for standard error: to the same place as standard output. */
    STDOUT;

    /** What cleat_spawn takes for stream 0, 1 or 2. */
    int argument(int stream) {
        return switch (this) {
            case PIPE -> -2;
            case NULL -> -4;
            case STDOUT -> -5;
            case INHERIT -> stream;
        };
    }
}
