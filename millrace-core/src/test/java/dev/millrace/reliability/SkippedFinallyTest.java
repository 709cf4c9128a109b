package dev.millrace.reliability;

import static dev.millrace.testing.Await.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.internal.timer.TestTimer;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.FullHeap;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * When HotSpot deoptimizes a frame on a full heap, and cannot allocate the objects that it had
 * scalar-replaced, it pops the frame without running any {@code catch} or {@code finally} block.
 */
@Timeout(180)
@Tag("slow")
class SkippedFinallyTest {
  private static final int ATTEMPTS = 5;

  @Test
  void timerQueueIsNotLeftLocked() throws Exception {
    assertThat(runPopped("addTimer", "internal.timer.TimerQueue::add")).contains("timers: 0");
  }

  /** The frames from the named method to the task are compiled as one, and so popped as one. */
  @ParameterizedTest
  @ValueSource(strings = {"engine.execution.TaskRunner::runWithHooks", "engine.worker.Worker::run"})
  void taskWhoseFramesArePoppedFailsAndDoesNotRunAgain(String outermost) throws Exception {
    assertThat(runPopped("submit", outermost)).contains("starts: 1, failure: OutOfMemoryError");
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine.execution.TaskRunner::runWithHooks", "engine.worker.Worker::run"})
  void repeatingJobWhoseFramesArePoppedRunsAgain(String outermost) throws Exception {
    assertThat(runPopped("repeat", outermost)).contains("ran again");
  }

  private static String runPopped(String call, String outermost) throws Exception {
    List<String> flags =
        List.of(
            "-Xmx32m",
            "-XX:+UseSerialGC",
            "-Xbatch",
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=dontinline,*::awaitFullHeapOnceWarm",
            "-XX:CompileCommand=dontinline,dev.millrace." + outermost,
            "-XX:MaxInlineLevel=30",
            "-XX:InlineSmallCode=100000");
    // Now and then the JVM finds the memory after all, and there is nothing to recover from.
    for (int i = 0; i < ATTEMPTS; i++) {
      String output = ForkedJvm.run(Popped.class, flags, call).outputOfSuccess();
      if (output.contains("finally ran: false")) {
        return output;
      }
    }
    throw new AssertionError("The JVM never popped the frames");
  }

  private static void awaitOrExit(BooleanSupplier condition, String what) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        System.out.println("Timed out waiting until " + what);
        System.exit(1);
      }
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Runs a task where a queue holds its lock. */
  static final class CallingTimer extends TestTimer {
    private final Runnable task = new Popped();

    CallingTimer() {
      super(0, 0);
    }

    @Override
    public void setSequence(long sequence) {
      task.run();
    }
  }

  static final class Popped implements Runnable {
    private static final int WARM_UP_RUNS = 50_000;
    private static final AtomicInteger STARTS = new AtomicInteger();

    private static volatile Thread runner;
    private static volatile boolean released;
    private static volatile boolean inTry;
    private static volatile boolean finallyRan = true;

    public static void main(String[] arguments) throws Exception {
      switch (arguments[0]) {
        case "submit" -> submit();
        case "repeat" -> repeat();
        default -> addTimer();
      }
      System.out.println("finally ran: " + (finallyRan && !inTry));
      System.exit(0);
    }

    private static void submit() throws Exception {
      MillraceExecutor pool = Pools.fixed("popped", 1);
      Runnable task = new Popped();
      for (int i = 0; i < WARM_UP_RUNS; i++) {
        pool.submit(task).get();
      }
      Future<?> future = pool.submit(task);
      fillHeapUnderTask();
      try {
        future.get(PATIENCE.toSeconds(), SECONDS);
      } catch (ExecutionException failed) {
        String failure = failed.getCause().getClass().getSimpleName();
        System.out.println("starts: " + startsWhenWarm() + ", failure: " + failure);
      }
    }

    private static void repeat() throws Exception {
      Pools.scheduled("popped", 1).repeat("job", Duration.ZERO, Duration.ofNanos(1), new Popped());
      fillHeapUnderTask();
      awaitOrExit(() -> startsWhenWarm() > 2, "the job runs again");
      System.out.println("ran again");
    }

    private static void addTimer() throws Exception {
      TimerQueue queue = new TimerQueue(null, () -> {});
      Thread adder = new Thread(() -> addAndRemove(queue));
      adder.start();
      fillHeapUnderTask();
      FutureTask<List<Timer>> snapshot = new FutureTask<>(queue::snapshot);
      Thread reader = new Thread(snapshot);
      reader.start();
      awaitOrExit(snapshot::isDone, "the queue's locks are free");
      System.out.println("timers: " + snapshot.get().size());
    }

    private static void addAndRemove(TimerQueue queue) {
      Timer timer = new CallingTimer();
      LockSupport.parkNanos(1); // Resolves the class while there is memory.
      try {
        while (startsWhenWarm() <= 0) {
          queue.add(timer);
          queue.remove(timer);
        }
      } catch (OutOfMemoryError expected) {
        // The frames have been popped.
      }
      LockSupport.parkNanos(Long.MAX_VALUE);
    }

    private static int startsWhenWarm() {
      return STARTS.get() - WARM_UP_RUNS;
    }

    private static void fillHeapUnderTask() throws InterruptedException {
      awaitOrExit(() -> startsWhenWarm() > 0, "the task is compiled");
      Thread.State running = Thread.State.RUNNABLE;
      awaitOrExit(() -> runner.getState() == running, "the task is running");
      FullHeap.hold(
          Duration.ofMillis(100),
          () -> {
            released = true;
            // The worker parks once it has met the error, to wait for memory.
            while (runner.getState() == running) {
              Thread.yield();
            }
          });
    }

    @Override
    public void run() {
      long[] replaced = new long[32];
      replaced[0] = STARTS.get();
      try {
        if (awaitFullHeapOnceWarm()) { // Never true before, so the compiler has left it out.
          LockSupport.parkNanos(replaced[0] + replaced[31]);
        }
      } finally {
        inTry = false;
      }
    }

    private static boolean awaitFullHeapOnceWarm() {
      finallyRan &= !inTry;
      inTry = true;
      runner = Thread.currentThread();
      if (STARTS.getAndIncrement() != WARM_UP_RUNS) {
        return false;
      }
      while (!released) {
        Thread.yield();
      }
      return true;
    }
  }
}
