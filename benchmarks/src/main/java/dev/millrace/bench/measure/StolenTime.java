package dev.millrace.bench.measure;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * A reading of how much CPU time the host has withheld from this virtual machine.
 *
 * @param stolen in clock ticks since boot
 * @param total all CPU time since boot, used, idle or stolen
 */
public record StolenTime(long stolen, long total) {
  private static final Path STAT = Path.of("/proc/stat");

  /** User, nice, system, idle, I/O wait, two kinds of interrupt, and then steal. */
  private static final int COLUMNS = 8;

  /** Reads it now. Only Linux tells, so elsewhere none seems to be stolen. */
  public static StolenTime read() throws IOException {
    return Files.isReadable(STAT) ? parse(Files.readAllLines(STAT).get(0)) : new StolenTime(0, 0);
  }

  static StolenTime parse(String cpuLine) {
    long[] ticks =
        Arrays.stream(cpuLine.split(" +"))
            .skip(1)
            .limit(COLUMNS)
            .mapToLong(Long::parseLong)
            .toArray();
    return new StolenTime(ticks[COLUMNS - 1], Arrays.stream(ticks).sum());
  }

  /** Returns the share of the CPU time since an earlier reading that was stolen. */
  public double shareSince(StolenTime earlier) {
    return (double) (stolen - earlier.stolen) / (double) Math.max(total - earlier.total, 1);
  }
}
