package run.cleat;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * The binding's own threads. An interrupt cannot reach a thread that is blocked in C, and a virtual thread would
 * hold on to its carrier there. So long waits happen on these threads, while the caller waits in Java.
 */
final class Background {
    static final Cleaner CLEANER = Cleaner.create();
    private static final ExecutorService POOL = Executors.newCachedThreadPool(Worker::new);

    private Background() {}

    private static final class Worker extends Thread {
        Worker(Runnable work) {
            super(null, work, "cleat", 0, false);
            setDaemon(true);
        }
    }

    static <T> CompletableFuture<T> start(Callable<T> task) {
        CompletableFuture<T> future = new CompletableFuture<>();
        POOL.execute(() -> {
            try {
                future.complete(task.call());
            } catch (Throwable failure) {
                future.completeExceptionally(failure);
            }
        });
        return future;
    }

    /** Runs a task that blocks in C. After an interrupt, the task goes on until something else ends it. */
    static void block(Guard.Use<IOException> task) throws IOException, InterruptedException {
        if (Thread.currentThread() instanceof Worker) {
            task.run();
        } else {
            await(start(() -> {
                task.run();
                return null;
            }));
        }
    }

    static <T> T await(Future<T> future) throws IOException, InterruptedException {
        try {
            return future.get();
        } catch (ExecutionException wrapped) {
            throw unwrap(wrapped);
        }
    }

    static IOException unwrap(ExecutionException wrapped) {
        return switch (wrapped.getCause()) {
            case IOException failure -> failure;
            case Error failure -> throw failure;
            default -> throw new IllegalStateException(wrapped.getCause());
        };
    }
}
