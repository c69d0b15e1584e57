import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicReference;
import run.cleat.Cleat;
import run.cleat.CleatException;
import run.cleat.Command;
import run.cleat.Request;
import run.cleat.Sandbox;

/** The ways in which a caller ends a command. */
final class Endings extends Check {
    private static final OptionalInt KILLED = OptionalInt.of(9);

    static void signals() throws Exception {
        try (Command command = Cleat.spawn(shell("trap 'exit 5' USR1; echo; sleep 7001 & wait"))) {
            equal(command.stdout().read(), (int) '\n');
            long start = System.nanoTime();
            equal(command.waitFor(Duration.ofMillis(100)), Optional.empty());
            that(System.nanoTime() - start >= 100_000_000, "the wait was too short");
            equal(command.waitFor(Duration.ofSeconds(-1)), Optional.empty());
            equal(fails(CleatException.class, () -> command.signal(1000)).operation(), "signal");
            command.signal(10);
            equal(command.waitFor(Duration.ofSeconds(Long.MAX_VALUE)).orElseThrow().exitCode(), OptionalInt.of(5));
            command.signal(10);
        }
        try (Command command = Cleat.spawn(TREE)) {
            untilSleepers(3);
            command.kill();
            equal(command.waitFor().signal(), KILLED);
            equal(sleepers(), 0L);
        }
    }

    static void interrupts() throws Exception {
        try (Sandbox box = Sandbox.open(Request.empty())) {
            for (Thread.Builder threads : THREADS) {
                for (Action run : List.<Action>of(() -> Cleat.run(TREE), () -> box.run(TREE))) {
                    interrupt(threads, () -> {
                        fails(InterruptedException.class, run);
                        equal(sleepers(), 0L);
                    });
                }
                try (Command command = box.spawn(TREE)) {
                    interrupt(threads, () -> fails(InterruptedException.class, command::waitFor));
                }
                try (Command command = box.spawn(TREE)) {
                    interrupt(threads, () -> interruptedIo(() -> command.stdout().read()));
                }
                try (Command command = box.spawn(TREE)) {
                    interrupt(threads, () -> interruptedIo(() -> command.stdin().write(new byte[8 << 20])));
                }
                try (Command command = box.spawn(shell("sleep 7001 & sleep 7001 & sleep 7001 & yes"))) {
                    OutputStream nowhere = OutputStream.nullOutputStream();
                    interrupt(threads, () -> interruptedIo(() -> command.stdout().transferTo(nowhere)));
                }
            }
        }
    }

    private static void interrupt(Thread.Builder threads, Action action) throws Exception {
        Task task = Task.start(threads, action);
        untilSleepers(3);
        task.thread().interrupt();
        task.finish();
        untilSleepers(0);
    }

    private static void interruptedIo(Action action) {
        fails(InterruptedIOException.class, action);
        that(Thread.interrupted(), "the thread has lost its interrupt");
    }

    static void closing() throws Exception {
        for (Thread.Builder threads : THREADS) {
            Command alone = Cleat.spawn(TREE);
            wakes(threads, alone, alone::close);
            Sandbox box = Sandbox.open(Request.empty());
            Command first = box.spawn(TREE);
            wakes(threads, first, first::close);
            wakes(threads, box.spawn(TREE), box::close);
        }
    }

    private static void wakes(Thread.Builder threads, Command command, Action close) throws Exception {
        untilSleepers(3);
        List<Task> tasks = List.of(
                Task.blocked(threads, () -> equal(command.waitFor().signal(), KILLED)),
                Task.blocked(threads, () -> equal(command.waitFor(Duration.ofDays(1)).orElseThrow().signal(), KILLED)),
                Task.blocked(threads, () -> untilClosed(() -> equal(command.stdout().read(), -1))),
                Task.blocked(threads, () -> fails(IOException.class, () -> command.stdin().write(new byte[8 << 20]))));
        close.run();
        equal(sleepers(), 0L);
        for (Task task : tasks) {
            task.finish();
        }
        command.close();
        command.kill();
        command.signal(15);
        equal(command.waitFor().signal(), KILLED);
    }

    /** Any other failure, such as EBADF, would mean that a descriptor was closed under its user. */
    private static void untilClosed(Action action) throws Exception {
        try {
            action.run();
        } catch (IOException failure) {
            that(List.of("Stream closed", "Broken pipe").contains(failure.getMessage()), failure);
        }
    }

    static void cleaner() throws Exception {
        // The stream alone has to keep its command, and that its sandbox, while the others are collected.
        AtomicReference<InputStream> kept = new AtomicReference<>();
        Task.start(Thread.ofPlatform(), () -> {
            kept.set(Sandbox.open(Request.empty()).spawn(Request.of("sleep", "7001")).stdout());
            Command alone = Cleat.spawn(TREE);
            Sandbox box = Sandbox.open(Request.empty());
            box.run(shell("sleep 7001 &"));
            untilSleepers(5);
            Reference.reachabilityFence(List.of(alone, box));
        }).finish();
        collectUntil(1);
        System.gc();
        Cleat.check();
        equal(sleepers(), 1L);
        kept.set(null);
        collectUntil(0);
    }

    private static void collectUntil(long count) throws Exception {
        until("the cleaner has left " + count, () -> {
            System.gc();
            return sleepers() == count;
        });
    }

    /** Each command repeats its own byte, so a read from a descriptor that has been reused would show. */
    static void races() throws Exception {
        List<Task> lanes = new ArrayList<>();
        for (int lane = 0; lane < 4; lane++) {
            byte[] mark = {(byte) lane};
            lanes.add(Task.start(Thread.ofPlatform().daemon(), () -> {
                for (int round = 0; round < 15; round++) {
                    race(round % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform().daemon(), mark);
                }
            }));
        }
        for (Task lane : lanes) {
            lane.finish();
        }
    }

    private static void race(Thread.Builder builder, byte[] mark) throws Exception {
        Sandbox box = Sandbox.open(Request.empty());
        Command cat = box.spawn(Request.of("cat"));
        List<Action> actions = List.of(cat::close, cat::close, cat::kill, box::close, box::close, cat::waitFor,
                () -> cat.signal(18),
                () -> untilClosed(() -> {
                    while (true) {
                        cat.stdin().write(mark);
                    }
                }),
                () -> untilClosed(() -> {
                    for (int got; (got = cat.stdout().read()) >= 0; ) {
                        equal(got, (int) mark[0]);
                    }
                }),
                () -> equal(fails(CleatException.class, () -> {
                    while (true) {
                        box.run(Request.of("true"));
                    }
                }).code(), "sandbox-closed"));
        CyclicBarrier start = new CyclicBarrier(actions.size());
        List<Task> tasks = actions.stream().map(action -> Task.start(builder, () -> {
            start.await();
            action.run();
        })).toList();
        for (Task task : tasks) {
            task.finish();
        }
    }
}
