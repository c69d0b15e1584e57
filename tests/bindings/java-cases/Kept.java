import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import run.cleat.Cleat;
import run.cleat.CleatException;
import run.cleat.Command;
import run.cleat.Request;
import run.cleat.Sandbox;

/** Kept sandboxes. */
final class Kept extends Check {
    static void keeps() throws Exception {
        Sandbox box = Sandbox.open(Request.empty().with("env", Map.of("WHERE", "inside")));
        try (box) {
            box.run(shell("cat >/tmp/note; sleep 7001 &"), bytes("kept "));
            untilSleepers(1);
            equal(text(box.run(shell("cat /tmp/note; echo $WHERE")).stdout()), "kept inside\n");
            equal(box.run(TREE.with("timeout", "100ms")).outcome(), "timeout");
            equal(box.run(Request.of("yes").with("outputLimit", 10)).outcome(), "output-limit");
            equal(sleepers(), 1L);
            equal(refused("unsafe-request", () -> box.run(Request.of("true").with("rw", List.of(".")))).field(), "rw");
            try (Command parent = box.spawn(shell("sleep 7001 &"))) {
                parent.waitFor();
                untilSleepers(2);
                parent.kill();
                untilSleepers(1);
            }
        }
        equal(sleepers(), 0L);
        box.close();
        equal(refused("sandbox-closed", () -> box.run(Request.of("true"))).kind(), "state");
        equal(refused("sandbox-closed", () -> box.copyIn(Path.of("a"), "b")).operation(), "copy_in");
    }

    static void names() throws Exception {
        Sandbox first = Sandbox.open("named", Request.empty());
        equal(first.id(), "named");
        first.run(shell("echo still >/tmp/note"));
        first.detach();
        first.close();
        refused("container-exists", () -> Sandbox.open("named", Request.empty()));
        try (Sandbox second = Sandbox.attach("named"); Sandbox third = Sandbox.attach("named")) {
            equal(text(second.run(Request.of("cat", "/tmp/note")).stdout()), "still\n");
            second.close();
            refused("sandbox-closed", () -> third.run(Request.of("true")));
        }
        refused("container-not-found", () -> Sandbox.attach("named"));
        fails(IllegalArgumentException.class, () -> Sandbox.open("named\0other", Request.empty()));
    }

    static void copies() throws Exception {
        Path in = Files.write(Path.of("in"), new byte[] {0, -1, 10});
        Path out = Path.of("out");
        try (Sandbox box = Sandbox.open(Request.empty())) {
            box.copyIn(in, "/tmp/new/file");
            box.run(shell("cat new/file new/file >twice; ln -s twice link"));
            fails(CleatException.class, () -> box.copyOut("twice", out, 5));
            fails(CleatException.class, () -> box.copyOut("link", out, 6));
            fails(IllegalArgumentException.class, () -> box.copyOut("twice", out, -1));
            that(!Files.exists(out), "a failed copy has left a file");
            box.copyOut("twice", out, 6);
        }
        equal(Files.readAllBytes(out), new byte[] {0, -1, 10, 0, -1, 10});
    }

    static void losesKeeper() throws Exception {
        try (Sandbox box = Sandbox.open(Request.empty()); Command command = box.spawn(TREE)) {
            untilSleepers(3);
            Task waiter = Task.blocked(Thread.ofVirtual(), () -> refused("sandbox-closed", command::waitFor));
            ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
            waiter.finish();
            equal(command.stdout().read(), -1);
            refused("sandbox-closed", () -> box.run(Request.of("true")));
        }
        untilSleepers(0);
    }

    /** The test kills the JVM. */
    static void stays() throws Exception {
        List<Command> commands = List.of(Cleat.spawn(TREE), Sandbox.open(Request.empty()).spawn(TREE));
        untilSleepers(6);
        System.out.println("started");
        commands.getFirst().waitFor();
        Reference.reachabilityFence(commands);
    }
}
