package dev.millrace.bench.service;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Other processes that each keep a core busy. They end by themselves if we are killed. */
final class Burners implements AutoCloseable {
  private final List<Process> children = new ArrayList<>();

  /** Returns once all of them are computing, which they do for at most so many seconds. */
  void start(int count, double seconds) throws IOException {
    for (int i = 0; i < count; i++) {
      children.add(ChildJvm.start(Burners.class, String.valueOf(seconds)));
    }
    for (Process child : children) {
      if (child.getInputStream().read() < 0) {
        throw new IOException("A process that should keep a core busy ended at its start");
      }
    }
  }

  @Override
  public void close() {
    children.forEach(ChildJvm::destroy);
  }

  /** The child: says that it is ready, and spins for the given seconds. */
  public static void main(String[] args) {
    long end = System.nanoTime() + Math.round(Double.parseDouble(args[0]) * 1e9);
    System.out.println("ready");
    while (System.nanoTime() - end < 0) {
      // Reading the clock is the work.
    }
  }
}
