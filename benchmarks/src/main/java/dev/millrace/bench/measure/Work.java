package dev.millrace.bench.measure;

import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jmh.infra.Blackhole;

/** What the tasks of one run do, with whatever they share. Every duration varies by ±50%. */
public interface Work extends AutoCloseable {
  long TOKENS_PER_MICRO = CpuWork.calibrateTokensPerMicro();

  /** Tasks so short that a submitter must feed them, and that nothing but their number is taken. */
  Work EMPTY = () -> {};

  void perform() throws Exception;

  @Override
  default void close() {}

  static Work cpu(double millis) {
    return () -> Blackhole.consumeCPU(Math.round(about(millis) * 1e3 * (double) TOKENS_PER_MICRO));
  }

  static Work sleep(double millis) {
    return () -> sleepUntil(System.nanoTime() + Math.round(about(millis) * 1e6));
  }

  /** Like {@link #cpu}, but ends at an interrupt. */
  static Work longCpu(double millis) {
    return () -> computeInterruptibly(Math.round(about(millis)));
  }

  /** Computes until it is interrupted. */
  static Work endlessCpu() {
    return () -> computeInterruptibly(Long.MAX_VALUE);
  }

  /** Waits until it is interrupted. */
  static Work endlessWait() {
    return () -> Thread.sleep(Long.MAX_VALUE);
  }

  static Work mixed() {
    return cpu(2).then(sleep(18));
  }

  static Work database() {
    return sleep(20).atMost(10);
  }

  /** A database that answers nothing for a time, from so many seconds after now. */
  static Work databaseWithOutage(double afterSeconds, double seconds) {
    long from = System.nanoTime() + Math.round(afterSeconds * 1e9);
    Work outage =
        () -> {
          if (System.nanoTime() - from >= 0) {
            sleepUntil(from + Math.round(seconds * 1e9));
          }
        };
    return outage.then(sleep(20)).atMost(10);
  }

  static Work lock() {
    return sleep(4).atMost(1).then(sleep(16));
  }

  static Work thrashing() {
    AtomicInteger inFlight = new AtomicInteger();
    return () -> {
      sleep(20 * Math.max(1, Math.pow(inFlight.incrementAndGet() / 12.0, 2))).perform();
      inFlight.decrementAndGet();
    };
  }

  static double about(double millis) {
    return millis * ThreadLocalRandom.current().nextDouble(0.5, 1.5);
  }

  /** Unlike Thread.sleep on Java 17, this does not round to milliseconds. */
  static void sleepUntil(long nanoTime) throws InterruptedException {
    for (long left = nanoTime - System.nanoTime(); left > 0; left = nanoTime - System.nanoTime()) {
      LockSupport.parkNanos(left);
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
  }

  private static void computeInterruptibly(long millis) throws InterruptedException {
    for (long done = 0; done < millis; done++) {
      Blackhole.consumeCPU(1_000 * TOKENS_PER_MICRO);
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
  }

  private Work then(Work next) {
    return () -> {
      perform();
      next.perform();
    };
  }

  private Work atMost(int atOnce) {
    return holding(new Semaphore(atOnce, true));
  }

  /** Returns this work, done with one of the permits. */
  default Work holding(Semaphore permits) {
    return () -> {
      permits.acquire();
      try {
        perform();
      } finally {
        permits.release();
      }
    };
  }
}
