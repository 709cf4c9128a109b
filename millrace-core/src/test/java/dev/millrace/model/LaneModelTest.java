package dev.millrace.model;

import static dev.millrace.model.LaneModel.NO_KEY;
import static dev.millrace.model.LaneModel.PLAIN;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.HOURS;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.LogCapture;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;

/**
 * Lanes and keys do what a {@link LaneModel} says. A failure takes a full wait to show, so it is
 * not shrunk; its message lists the operations.
 */
class LaneModelTest {
  enum Door {
    BUILDER,
    WORK_QUEUE,
    JDK_QUEUE;

    MillraceExecutor create(int size, int capacity, ThreadFactory threads) {
      return switch (this) {
        case BUILDER ->
            MillraceExecutor.builder(uniqueName())
                .threads(size)
                .queueCapacity(capacity)
                .threadFactory(threads)
                .onFailure(failure -> {})
                .build();
        case WORK_QUEUE ->
            new MillraceExecutor(size, size, 1, HOURS, new WorkQueue<>(capacity), threads);
        case JDK_QUEUE ->
            new MillraceExecutor(
                size, size, 1, HOURS, new LinkedBlockingQueue<>(capacity), threads);
      };
    }
  }

  record Operation(String name, Consumer<LaneTrial> action) {
    @Override
    public String toString() {
      return name;
    }
  }

  @Property(seed = "3", tries = 300, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
  @SuppressWarnings("try") // The capture only keeps the planned drops out of the output.
  void lanesAgreeWithTheModel(
      @ForAll Door door,
      @ForAll @IntRange(min = 1, max = 4) int size,
      @ForAll("capacities") int capacity,
      @ForAll("operations") List<Operation> operations)
      throws InterruptedException {
    List<Thread> threads = new CopyOnWriteArrayList<>();
    ThreadFactory factory =
        worker -> {
          Thread thread = new Thread(worker, "model-worker");
          thread.setUncaughtExceptionHandler((failed, planned) -> {});
          threads.add(thread);
          return thread;
        };
    MillraceExecutor pool = door.create(size, capacity, factory);
    LaneTrial trial = new LaneTrial(pool, door == Door.BUILDER, capacity, threads);
    int done = 0;
    try (LogCapture quiet = LogCapture.open()) {
      for (Operation operation : operations) {
        done++;
        operation.action().accept(trial);
        trial.settle();
      }
      trial.drain();
    } catch (RuntimeException | AssertionError failure) {
      String history =
          " in %s(%d, %d) after %s".formatted(door, size, capacity, operations.subList(0, done));
      throw new AssertionError(failure.getMessage() + history, failure);
    } finally {
      trial.close();
    }
  }

  @Provide
  Arbitrary<Integer> capacities() {
    return Arbitraries.of(1, 2, 5, 1_000, 1_000, 1_000);
  }

  @Provide
  Arbitrary<List<Operation>> operations() {
    Arbitrary<String> lanes = Arbitraries.of(LaneTrial.LANES);
    Arbitrary<Boolean> flags = Arbitraries.of(false, true);
    Arbitrary<Integer> choices = Arbitraries.of(IntStream.range(0, 60).boxed().toList());
    Arbitrary<Operation> offer =
        Combinators.combine(lanes, Arbitraries.of(NO_KEY, 0, 1, 2), flags).as(LaneModelTest::offer);
    Arbitrary<Operation> finish =
        Combinators.combine(choices, flags)
            .as((i, throwing) -> of(t -> t.finish(i, throwing), "finish", i, throwing));
    Arbitrary<Operation> cancel =
        Combinators.combine(choices, flags)
            .as((i, interrupt) -> of(t -> t.cancel(i, interrupt), "cancel", i, interrupt));
    Arbitrary<Operation> concurrency =
        Combinators.combine(lanes, Arbitraries.of(1, 1, 2, 3, 9))
            .as((lane, n) -> of(t -> t.setConcurrency(lane, n), "maxConcurrency", lane, n));
    Arbitrary<Operation> capacity =
        Combinators.combine(lanes, Arbitraries.of(0, 1, 2, 4, 99))
            .as((lane, n) -> of(t -> t.setCapacity(lane, n), "queueCapacity", lane, n));
    Arbitrary<Operation> policy =
        Arbitraries.of(Overload.reject(), Overload.discard(), Overload.discardOldest())
            .map(p -> of(t -> t.setPolicy(p), "whenFull", p));
    Arbitrary<Operation> endLane =
        Combinators.combine(lanes, flags)
            .as((lane, now) -> of(t -> t.shutDown(lane, now), "shutDown", lane, now));
    return Arbitraries.frequencyOf(
            Tuple.of(100, offer),
            Tuple.of(15, flags.map(withFuture -> offer(PLAIN, NO_KEY, withFuture))),
            Tuple.of(45, finish),
            Tuple.of(12, cancel),
            Tuple.of(12, concurrency),
            Tuple.of(8, capacity),
            Tuple.of(6, policy),
            Tuple.of(6, choices.map(i -> of(t -> t.remove(i), "remove", i))),
            Tuple.of(4, Arbitraries.just(of(LaneTrial::poll, "poll"))),
            Tuple.of(1, Arbitraries.just(of(LaneTrial::clear, "clear"))),
            Tuple.of(2, endLane),
            Tuple.of(1, flags.map(now -> of(t -> t.shutDownPool(now), "shutDownPool", now))))
        .list()
        .ofMinSize(20)
        .ofMaxSize(80);
  }

  private static Operation offer(String lane, int key, boolean withFuture) {
    return of(t -> t.offer(lane, key, withFuture), withFuture ? "submit" : "execute", lane, key);
  }

  private static Operation of(Consumer<LaneTrial> action, String name, Object... arguments) {
    return new Operation(name + List.of(arguments), action);
  }
}
