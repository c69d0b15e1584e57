package run.cleat;

import java.io.IOException;

/** cleat has failed, or refused a request. No text is null: what an error does not have is "", or 0. */
public final class CleatException extends IOException {
    private static final long serialVersionUID = 1;

    private final String code;
    private final String kind;
    private final String operation;
    private final int errno;
    private final String field;
    private final String remedy;

    CleatException(String message, String code, String kind, String operation, int errno, String field,
            String remedy) {
        super(message);
        this.code = code;
        this.kind = kind;
        this.operation = operation;
        this.errno = errno;
        this.field = field;
        this.remedy = remedy;
    }

    /** Such as "program-not-found". Act on this and on the field, which never change. */
    public String code() {
        return code;
    }

    /** "config", "host", "state" or "system". */
    public String kind() {
        return kind;
    }

    /** The function of libcleat that failed, without its prefix, such as "spawn". */
    public String operation() {
        return operation;
    }

    /** What the kernel answered. */
    public int errno() {
        return errno;
    }

    /** The request's key that is at fault. */
    public String field() {
        return field;
    }

    /** What a person can do about it. */
    public String remedy() {
        return remedy;
    }
}
