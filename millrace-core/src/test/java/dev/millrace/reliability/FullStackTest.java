package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.testing.Await.PATIENCE;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.engine.lane.Room;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Await;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.FullStack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A caller overflows its stack inside a call, at every depth in turn, and the pool works
 * afterwards. Each JVM is fresh, so that the overflows also strike classes and call sites on their
 * first use.
 */
@Timeout(180)
@Tag("slow")
class FullStackTest {
  @ParameterizedTest
  @CsvSource({
    "submit, -XX:+UseG1GC",
    "submit, -Xint",
    "timers, -XX:+UseSerialGC",
    "timers, -Xint",
    "shutdown, -XX:+UseG1GC",
    "shutdown, -XX:+UseSerialGC",
    "queue, -XX:+UseSerialGC",
    "queue, -Xint",
    "lanes, -XX:+UseSerialGC",
    "lanes, -Xint"
  })
  void overflowInACallerLeavesNothingBroken(String calls, String flag) throws Exception {
    assertNothingBroken(calls, flag);
  }

  /** Compiled frames are smaller, so compiled checks prove least for the interpreted engine. */
  @ParameterizedTest
  @ValueSource(strings = {"submit", "timers", "shutdown", "queue", "lanes"})
  void overflowAfterACompiledCheckLeavesNothingBroken(String calls) throws Exception {
    assertNothingBroken(
        calls,
        "-Dmillrace.timing=false",
        "-Xbatch",
        "-XX:-TieredCompilation",
        "-XX:CompileThreshold=100",
        "-XX:CompileCommand=compileonly,dev.millrace.internal.*::*",
        "-XX:CompileCommand=compileonly," + Room.class.getName() + "::*");
  }

  private static void assertNothingBroken(String calls, String... flags) throws Exception {
    List<String> all = new ArrayList<>(List.of(flags));
    all.add("-XX:MaxJavaStackTraceDepth=32");
    assertThat(ForkedJvm.run(Scenarios.class, all, calls).outputOfSuccess())
        .contains("nothing broken")
        .doesNotContain("Exception in thread");
  }

  @ParameterizedTest
  @CsvSource({"-XX:+UseG1GC", "-Xint"})
  @EnabledForJreRange(min = JRE.JAVA_21)
  void overflowLeavesAPoolOfVirtualThreadsWhole(String flag) throws Exception {
    overflowInACallerLeavesNothingBroken("virtual", flag);
  }

  @Test
  void firstCallsWorkOnASmallStack() throws Exception {
    assertThat(ForkedJvm.run(SmallStack.class, List.of("-Xint")).outputOfSuccess())
        .contains("supplied");
  }

  static final class SmallStack {
    public static void main(String[] arguments) throws Exception {
      try (MillraceExecutor pool = Pools.fixed("small", 1)) {
        Runnable calls =
            () -> {
              pool.setMaximumPoolSize(2);
              System.out.println(pool.supply(() -> "supplied").join());
            };
        Thread caller = new Thread(null, calls, "small-stack", 160 * 1024);
        caller.start();
        caller.join();
      }
    }
  }

  /** It uses no assertion library, whose classes would warm up the JVM for the pools. */
  static final class Scenarios {
    @SuppressWarnings("UnnecessaryLambda") // Linked once, and not where the stack is short.
    private static final Runnable NOTHING = () -> {};

    private static final Callable<Integer> ONE = () -> 1;

    /** A sweep ends when this many depths in a row were enough. */
    private static final int ENOUGH = 30;

    /** Past this many spare frames it moves by several: about the size of one real frame. */
    private static final int EVERY_FRAME = 64;

    private static final int STRIDE = Integer.getInteger("millrace.stride", 6);

    /** One attempt: the call to make with little stack, and the check to make afterwards. */
    record Trial(Runnable call, Check check) {}

    interface Check {
      void run(boolean returned) throws Exception;
    }

    public static void main(String[] arguments) throws InterruptedException {
      FutureTask<Boolean> all = new FutureTask<>(() -> run(arguments[0]));
      new Thread(null, all, "caller", FullStack.SMALL_STACK_BYTES).start();
      try {
        all.get();
        System.out.println("nothing broken");
        System.exit(0);
      } catch (ExecutionException e) {
        e.getCause().printStackTrace();
        System.exit(1);
      }
    }

    private static boolean run(String calls) throws Exception {
      switch (calls) {
        case "submit" -> submit();
        case "virtual" -> virtual();
        case "timers" -> timers();
        case "shutdown" -> shutdown();
        case "lanes" -> LaneOverflows.run();
        default -> queue();
      }
      return true;
    }

    private static void submit() throws Exception {
      sweepFreshPools("first submit", () -> Pools.fixed("fresh", 2), pool -> pool.submit(ONE));
      for (MillraceExecutor pool :
          List.of(
              Pools.fixed("fixed", 1),
              Pools.cached("hand-off", 1),
              MillraceExecutor.builder("self-sizing").build(),
              MillraceExecutor.builder("priority").threads(1).byPriority().build(),
              MillraceExecutor.builder("deadline")
                  .threads(1)
                  .queueTimeout(Duration.ofHours(1))
                  .build())) {
        sweep(pool, "execute", () -> pool.execute(NOTHING));
        sweep(pool, "submit and get", () -> get(pool.submit(ONE)));
        sweep(pool, "supply", () -> pool.supply(ONE, Duration.ofHours(1)));
        terminate(pool);
      }
      cancelQueued(Pools.fixed("fixed", 1));
      cancelQueued(MillraceExecutor.builder("priority").threads(1).byPriority().build());
      refuse();
    }

    private static void virtual() throws Exception {
      sweepFreshPools(
          "first submit",
          () -> MillraceExecutor.builder("fresh").virtualThreads().build(),
          pool -> pool.submit(ONE));
      MillraceExecutor pool = MillraceExecutor.builder("virtual").virtualThreads().build();
      CountDownLatch release = new CountDownLatch(1);
      pool.submit(() -> release.await(1, HOURS)); // A pool with no thread checks for more stack.
      sweep(pool, "execute", () -> pool.execute(NOTHING));
      sweep(pool, "submit and get", () -> get(pool.submit(ONE)));
      sweep(pool, "in a lane", () -> pool.lane("lane").execute(NOTHING));
      release.countDown();
      terminate(pool);
      check(
          pool.getActiveCount() == 0 && pool.kinds().stream().allMatch(kind -> kind.running() == 0),
          pool.kinds());
    }

    private static void cancelQueued(MillraceExecutor pool) throws Exception {
      CountDownLatch release = new CountDownLatch(1);
      pool.submit(() -> release.await(1, HOURS));
      List<Future<?>> kept = new ArrayList<>();
      sweep(
          "cancel",
          () -> {
            Future<?> future = pool.submit(ONE);
            kept.add(pool.submit(ONE));
            return new Trial(() -> future.cancel(true), returned -> {});
          });
      release.countDown();
      kept.forEach(Scenarios::get);
      terminate(pool);
      check(pool.getQueue().isEmpty() && pool.stats().queued() == 0, pool.stats());
      check(pool.stats().total() == 2L * kept.size() + 1, pool.stats());
    }

    private static void refuse() throws Exception {
      MillraceExecutor pool = new MillraceExecutor(1, 1, 1, HOURS, new WorkQueue<>(0));
      CountDownLatch release = new CountDownLatch(1);
      pool.submit(() -> release.await(1, HOURS));
      Runnable refused =
          () -> {
            try {
              pool.execute(NOTHING);
              throw new AssertionError("A full pool took a task");
            } catch (RejectedExecutionException expected) {
              // That is the call's normal end.
            }
          };
      sweep("refusal", () -> new Trial(refused, returned -> {}));
      release.countDown();
      terminate(pool);
    }

    private static void timers() throws Exception {
      sweepFreshPools(
          "first timer", () -> Pools.scheduled("fresh", 1), pool -> pool.schedule(ONE, 0, HOURS));
      for (MillraceScheduler pool :
          List.of(
              new MillraceScheduler(1),
              MillraceScheduler.builder("growing").threads(1, 4).build())) {
        pool.setRemoveOnCancelPolicy(true);
        pool.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        sweep(pool, "schedule", () -> pool.schedule(ONE, 50, MICROSECONDS));
        sweep(pool, "schedule far", () -> pool.schedule(ONE, 1, HOURS));
        sweep(pool, "periodic", () -> pool.scheduleAtFixedRate(NOTHING, 1, 1, HOURS));
        sweep(pool, "peek", () -> pool.getQueue().peek());
        terminate(pool);
        check(pool.getQueue().size() == 0, pool);
      }
      cancelDueTimers();
      sweep(
          "cancel the last timer after shutdown",
          () -> {
            MillraceScheduler pool = new MillraceScheduler(1);
            Future<?> timer = pool.schedule(ONE, 1, HOURS);
            pool.shutdown();
            return new Trial(
                () -> timer.cancel(false),
                returned -> {
                  timer.cancel(false); // This does nothing if the first call has set the outcome.
                  awaitTermination(pool);
                });
          });
    }

    /** With the only worker busy, timers that are due pile up in the wheel and in its heap. */
    private static void cancelDueTimers() throws Exception {
      MillraceScheduler pool = Pools.scheduled("busy", 1);
      CountDownLatch started = new CountDownLatch(1);
      CountDownLatch release = new CountDownLatch(1);
      pool.submit(
          () -> {
            started.countDown();
            return release.await(1, HOURS);
          });
      Await.await(started);
      List<Future<?>> kept = new ArrayList<>();
      List<Runnable> polled = new ArrayList<>();
      sweep(
          "cancel a due timer",
          () -> {
            List<Future<?>> due = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
              due.add(pool.schedule(ONE, 0, HOURS));
            }
            // Polling deals the timers out to the heap, from whose middle one is then cancelled.
            pool.getQueue().drainTo(polled, Math.max(pool.getQueue().size() - 5, 1));
            kept.addAll(due);
            return new Trial(() -> due.get(2).cancel(false), returned -> {});
          });
      polled.forEach(Runnable::run);
      // An overflow may cost the timer that the call was about to return, but no other.
      int[] taken = {0};
      sweep(
          "poll",
          () -> {
            for (int i = 0; i < 6; i++) {
              kept.add(pool.schedule(ONE, 0, HOURS));
            }
            int before = pool.getQueue().size();
            return new Trial(
                pool.getQueue()::poll,
                returned -> {
                  int gone = before - pool.getQueue().size();
                  check(gone == 1 || (gone == 0 && !returned), pool);
                  check(pool.getQueue().toArray().length == before - gone, pool);
                  taken[0] += gone;
                  for (Runnable due = pool.getQueue().poll();
                      due != null;
                      due = pool.getQueue().poll()) {
                    due.run();
                  }
                });
          });
      release.countDown();
      terminate(pool);
      long pending = kept.stream().filter(timer -> !timer.isDone()).count();
      check(pending <= taken[0], pending + " timers were lost");
    }

    private static void shutdown() throws Exception {
      sweepFreshPools(
          "shutdown", () -> started(Pools.fixed("idle", 2)), MillraceExecutor::shutdown);
      sweepFreshPools("shutdown", () -> Pools.fixed("unused", 2), MillraceExecutor::shutdown);
      sweepFreshPools(
          "resize", () -> started(Pools.fixed("resized", 2)), pool -> pool.resize(1, 1));
      sweepFreshPools(
          "shutdown with a timer",
          () -> {
            MillraceScheduler pool = Pools.scheduled("timer", 1);
            pool.schedule(ONE, 1, HOURS).cancel(false);
            pool.scheduleAtFixedRate(NOTHING, 1, 1, HOURS);
            return pool;
          },
          MillraceScheduler::shutdown);
      sweep(
          "shutdownNow",
          () -> {
            MillraceExecutor pool =
                MillraceExecutor.builder("stopped").threads(1).onFailure(failure -> {}).build();
            pool.submit(() -> new CountDownLatch(1).await(1, HOURS));
            List<Future<?>> queued = List.of(pool.submit(ONE), pool.supply(ONE).thenApply(n -> n));
            return new Trial(
                pool::shutdownNow,
                returned -> {
                  if (!pool.isShutdown()) {
                    pool.shutdownNow();
                  }
                  awaitTermination(pool);
                  queued.forEach(future -> check(future.isDone(), future));
                });
          });
    }

    private static void queue() throws Exception {
      WorkQueue<Integer> queue = new WorkQueue<>(2);
      sweepQueue(queue, 0, () -> queue.offer(1));
      sweepQueue(queue, 1, queue::poll);
      sweepQueue(queue, 1, () -> queue.remove(1));
      sweepQueue(queue, 2, queue::clear);
      sweepQueue(queue, 2, () -> queue.drainTo(new ArrayList<>()));
      sweepQueue(queue, 1, () -> unchecked(queue::take));
      sweepQueue(queue, 0, () -> unchecked(() -> queue.poll(1, MICROSECONDS)));
      sweepQueue(queue, 2, () -> unchecked(() -> queue.offer(1, 1, MICROSECONDS)));

      WorkQueue<Integer> full = new WorkQueue<>(1);
      sweep(
          "poll with a waiting producer",
          () -> {
            full.add(1);
            FutureTask<Boolean> put = new FutureTask<>(() -> full.offer(2, 1, HOURS));
            Thread producer = new Thread(put);
            producer.start();
            while (producer.getState() != Thread.State.TIMED_WAITING) {
              Thread.yield();
            }
            return new Trial(
                full::poll,
                returned -> {
                  full.remove(1);
                  get(put);
                  check(Integer.valueOf(2).equals(full.poll()) && full.isEmpty(), full);
                });
          });
    }

    private static void sweepQueue(WorkQueue<Integer> queue, int elements, Runnable call)
        throws Exception {
      sweep(
          "a queue's method",
          () -> {
            for (int i = 0; i < elements; i++) {
              queue.add(1);
            }
            return new Trial(
                call,
                returned -> {
                  check(queue.size() == queue.toArray().length, queue);
                  queue.clear();
                  check(queue.offer(1) && queue.offer(2) && !queue.offer(3), queue);
                  check(queue.size() == 2, queue);
                  queue.clear();
                });
          });
    }

    static <P extends ThreadPoolExecutor> void sweepFreshPools(
        String what, Supplier<P> pools, Consumer<P> call) throws Exception {
      sweep(
          what,
          () -> {
            P pool = pools.get();
            return new Trial(
                () -> call.accept(pool),
                returned -> {
                  if (!pool.isShutdown()) {
                    pool.shutdown();
                  }
                  awaitTermination(pool);
                });
          });
    }

    /** Makes the call at every depth, and has the pool run a task after each. */
    static void sweep(ExecutorService pool, String what, Runnable call) throws Exception {
      sweep(
          what + " on " + pool,
          () -> {
            Thread worker = get(pool.submit(Thread::currentThread));
            // The call is to find the worker asleep, and have to wake it.
            while (worker.getState() == Thread.State.RUNNABLE) {
              Thread.yield();
            }
            return new Trial(call, returned -> get(pool.submit(ONE)));
          });
    }

    static void sweep(String what, Supplier<Trial> trials) throws Exception {
      int overflows = 0;
      for (int spare = 0, inARow = 0; inARow < ENOUGH; spare += spare < EVERY_FRAME ? 1 : STRIDE) {
        Trial trial = trials.get();
        Throwable thrown = FullStack.run(spare, trial.call());
        try {
          if (thrown != null && !FullStack.isOverflow(thrown)) {
            throw thrown;
          }
          trial.check().run(thrown == null);
        } catch (Throwable failure) {
          AssertionError broken = new AssertionError(what + ", with " + spare + " frames", failure);
          if (thrown != null && !thrown.equals(failure)) {
            broken.addSuppressed(thrown);
          }
          throw broken;
        }
        inARow = thrown == null ? inARow + 1 : 0;
        overflows += thrown == null ? 0 : 1;
      }
      check(overflows > 0, what + " never overflowed");
    }

    private static MillraceExecutor started(MillraceExecutor pool) {
      pool.prestartAllCoreThreads();
      return pool;
    }

    static void terminate(ExecutorService pool) throws InterruptedException {
      pool.shutdown();
      awaitTermination(pool);
    }

    static void awaitTermination(ExecutorService pool) throws InterruptedException {
      check(pool.awaitTermination(PATIENCE.toSeconds(), SECONDS), pool);
    }

    static <T> T get(Future<T> future) {
      try {
        return future.get(PATIENCE.toSeconds(), SECONDS);
      } catch (InterruptedException | ExecutionException | TimeoutException e) {
        throw new AssertionError(e);
      }
    }

    private static void unchecked(Callable<?> call) {
      try {
        call.call();
      } catch (Exception e) {
        throw new AssertionError(e);
      }
    }

    static void check(boolean condition, Object subject) {
      if (!condition) {
        throw new AssertionError(subject);
      }
    }
  }
}
