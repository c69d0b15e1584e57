package run.cleat;

import java.util.concurrent.atomic.AtomicInteger;

/** Puts off freeing a native object, or closing a descriptor, until no thread is using it. */
final class Guard {
    private static final int CLOSED = Integer.MIN_VALUE;

    /** The number of users, with the bit CLOSED. */
    private final AtomicInteger state = new AtomicInteger();
    private final Runnable free;

    Guard(Runnable free) {
        this.free = free;
    }

    interface Use<E extends Exception> {
        void run() throws E;
    }

    /** Returns false, and runs nothing, if this has been closed. */
    <E extends Exception> boolean use(Use<E> use) throws E {
        if (!enter()) {
            return false;
        }
        try {
            use.run();
            return true;
        } finally {
            leave();
        }
    }

    /** Returns false if this has been closed. Otherwise the caller has to call leave. */
    boolean enter() {
        return state.getAndUpdate(users -> users < 0 ? users : users + 1) >= 0;
    }

    void leave() {
        if (state.decrementAndGet() == CLOSED) {
            free.run();
        }
    }

    /** Lets nobody else in, and never blocks on a user: the last one to leave does the freeing. */
    void close() {
        if (state.getAndUpdate(users -> users | CLOSED) == 0) {
            free.run();
        }
    }
}
