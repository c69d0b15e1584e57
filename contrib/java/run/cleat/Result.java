package run.cleat;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** How a command has ended. A command that fails gives a result, not an exception. */
public final class Result {
    private record Report(String json, String outcome, int exitCode, int signal, double wallSeconds,
            double cpuSeconds, long peakMemoryBytes, long maxRssBytes, String warnings) {}

    private final Report report;
    private final byte[] stdout;
    private final byte[] stderr;

    private Result(Report report, byte[] stdout, byte[] stderr) {
        this.report = report;
        this.stdout = stdout;
        this.stderr = stderr;
    }

    /** Copies a cleat_result, and frees it. */
    static Result take(MemorySegment result) {
        try {
            Report report = new Report(Library.RESULT_REPORT.text(result), Library.RESULT_OUTCOME.text(result),
                    (int) Library.RESULT_EXIT_CODE.call(result), (int) Library.RESULT_SIGNAL.call(result),
                    (double) Library.RESULT_WALL_SECONDS.call(result), (double) Library.RESULT_CPU_SECONDS.call(result),
                    (long) Library.RESULT_PEAK_MEMORY_BYTES.call(result),
                    (long) Library.RESULT_MAX_RSS_BYTES.call(result), Library.RESULT_WARNINGS.text(result));
            return new Result(report, new byte[0], new byte[0]);
        } finally {
            Library.RESULT_FREE.call(result);
        }
    }

    Result withOutput(byte[] stdout, byte[] stderr) {
        return new Result(report, stdout, stderr);
    }

    /** "exited", "signaled", "timeout", "cpu-limit", "memory-limit" or "output-limit". More may be added. */
    public String outcome() {
        return report.outcome;
    }

    /** Either this or the signal is present. */
    public OptionalInt exitCode() {
        return report.exitCode < 0 ? OptionalInt.empty() : OptionalInt.of(report.exitCode);
    }

    /** The signal that ended the command. */
    public OptionalInt signal() {
        return report.signal < 0 ? OptionalInt.empty() : OptionalInt.of(report.signal);
    }

    /** The output that {@code run} has captured. The array is not a copy. After {@code spawn} it is empty. */
    public byte[] stdout() {
        return stdout;
    }

    /** The same for standard error. */
    public byte[] stderr() {
        return stderr;
    }

    /** The time from the command's start to its end. */
    public Duration wallTime() {
        return Duration.ofNanos(Math.round(report.wallSeconds * 1e9));
    }

    /** The CPU time of all its processes. */
    public Duration cpuTime() {
        return Duration.ofNanos(Math.round(report.cpuSeconds * 1e9));
    }

    /** The peak memory of all its processes together, if a cgroup has measured it. */
    public OptionalLong peakMemoryBytes() {
        return report.peakMemoryBytes < 0 ? OptionalLong.empty() : OptionalLong.of(report.peakMemoryBytes);
    }

    /** The peak resident memory of its largest process, if that is known. */
    public OptionalLong maxRssBytes() {
        return report.maxRssBytes < 0 ? OptionalLong.empty() : OptionalLong.of(report.maxRssBytes);
    }

    /** The whole report, as the JSON of {@code --report}. */
    public String report() {
        return report.json;
    }

    /** What cleat has warned of, one line each, for a command that had a sandbox of its own. Mostly that is "". */
    public String warnings() {
        return report.warnings;
    }

    @Override
    public String toString() {
        return outcome() + (report.signal < 0 ? ", exit code " + report.exitCode : ", signal " + report.signal);
    }
}
