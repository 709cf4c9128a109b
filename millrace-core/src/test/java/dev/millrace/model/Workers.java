package dev.millrace.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes one pool's threads, and tells when all of them have come to rest. */
final class Workers implements ThreadFactory {
  /** Where a live thread rests. */
  enum Rest {
    IN_A_JOB,
    IDLE
  }

  /** Taking a stack is slow, so it is done only once the threads have not rested for this long. */
  private static final long SPIN_NANOS = 1_000_000_000;

  private long restedAt = System.nanoTime();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final Consumer<Throwable> uncaught;
  private volatile CompletableFuture<Void> go = CompletableFuture.completedFuture(null);

  Workers(Consumer<Throwable> uncaught) {
    this.uncaught = uncaught;
  }

  @Override
  public Thread newThread(Runnable worker) {
    CompletableFuture<Void> signal = go;
    Thread thread = new Thread(() -> afterSignal(signal, worker), "model-worker");
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler((failed, failure) -> uncaught.accept(failure));
    threads.add(thread);
    return thread;
  }

  private static void afterSignal(CompletableFuture<Void> signal, Runnable worker) {
    signal.join();
    worker.run();
  }

  /**
   * Makes a call, and holds back the threads that it starts until it has returned. Otherwise the
   * number that {@code setCorePoolSize} starts would depend on how fast the first drains the queue.
   */
  <T> T holdingNewThreads(Supplier<T> call) {
    go = new CompletableFuture<>();
    try {
      return call.get();
    } finally {
      go.complete(null);
    }
  }

  /**
   * Holds back a worker that is about to throw until that call has returned. The JDK's pool could
   * otherwise replace it twice: as it dies, and from an {@code execute} that then finds no worker.
   */
  void awaitEndOfCall() {
    go.join();
  }

  /** Returns where each live thread rests, or nothing if one of them is on the move. */
  Optional<List<Rest>> atRest() {
    threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
    List<Rest> rests = new ArrayList<>();
    boolean spinning = false;
    for (Thread thread : threads) {
      if (spinsInTransferQueue(thread)) {
        spinning = true;
        rests.add(Rest.IDLE);
        continue;
      }
      // In this order: a thread that has just consumed its interrupt no longer counts as parked.
      if (thread.isInterrupted() || !isParked(thread)) {
        return Optional.empty();
      }
      Object blocker = LockSupport.getBlocker(thread);
      if (isPassing(blocker)) {
        return Optional.empty();
      }
      rests.add(blocker instanceof Job ? Rest.IN_A_JOB : Rest.IDLE);
    }
    restedAt = spinning ? restedAt : System.nanoTime();
    return Optional.of(rests);
  }

  @Override
  public String toString() {
    return threads.stream()
        .map(t -> t.getState() + " on " + LockSupport.getBlocker(t) + " at " + top(t))
        .toList()
        .toString();
  }

  private static List<StackTraceElement> top(Thread thread) {
    return Stream.of(thread.getStackTrace()).limit(4).toList();
  }

  /**
   * In Java 17, a taker never parks if the one ahead of it leaves just as it arrives. It is in the
   * queue all the same, and this happens in the JDK's pool as in ours.
   */
  private boolean spinsInTransferQueue(Thread thread) {
    if (thread.getState() != Thread.State.RUNNABLE || System.nanoTime() - restedAt < SPIN_NANOS) {
      return false;
    }
    List<StackTraceElement> frames = top(thread);
    return !thread.isInterrupted()
        && !frames.isEmpty()
        && frames.get(0).getClassName().equals("java.util.concurrent.LinkedTransferQueue")
        && frames.get(0).getMethodName().equals("awaitMatch");
  }

  private static boolean isParked(Thread thread) {
    Thread.State state = thread.getState();
    return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
  }

  /** A wait for a lock, for the start signal or in a released job ends by itself. */
  private static boolean isPassing(Object blocker) {
    return blocker == null
        || blocker instanceof AbstractOwnableSynchronizer
        || blocker.getClass().getEnclosingClass() == CompletableFuture.class
        || (blocker instanceof Job job && job.isReleased());
  }
}
