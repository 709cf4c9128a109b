package dev.millrace.bench.service;

import dev.millrace.bench.measure.ChildJvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Other processes that each keep a core busy. They end by themselves if we are killed. */
final class Burners implements AutoCloseable {
  private final List<ChildJvm> children = new ArrayList<>();

  /** Returns once all of them are computing, which they do for at most so many seconds. */
  void start(int count, double seconds) throws IOException {
    for (int i = 0; i < count; i++) {
      children.add(new ChildJvm(Burners.class, String.valueOf(seconds)));
    }
    for (ChildJvm child : children) {
      child.readNumber();
    }
  }

  @Override
  public void close() {
    children.forEach(ChildJvm::close);
  }

  /** The child: prints a number when it is ready, and spins for the given seconds. */
  public static void main(String[] args) {
    long end = System.nanoTime() + Math.round(Double.parseDouble(args[0]) * 1e9);
    System.out.println(0);
    while (System.nanoTime() - end < 0) {
      // Reading the clock is the work.
    }
  }
}
