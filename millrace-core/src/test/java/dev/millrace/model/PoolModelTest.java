package dev.millrace.model;

import static java.util.concurrent.TimeUnit.HOURS;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/**
 * A constructor pool does what the JDK's does, but for the {@link Differences}. Each property tries
 * 1,000 sequences; {@code -Djqwik.tries.default=N} changes that.
 */
class PoolModelTest {
  enum QueueKind {
    ARRAY,
    LINKED,
    UNBOUNDED,
    DEQUE,
    SYNCHRONOUS,
    TRANSFER,
    PRIORITY,
    WORK_QUEUE,
    WORK_QUEUE_HAND_OFF;

    BlockingQueue<Runnable> create(Subject subject) {
      return switch (this) {
        case ARRAY -> new ArrayBlockingQueue<>(1);
        case LINKED -> new LinkedBlockingQueue<>(3);
        case UNBOUNDED -> new LinkedBlockingQueue<>();
        case DEQUE -> new LinkedBlockingDeque<>(2);
        case SYNCHRONOUS -> new SynchronousQueue<>();
        case TRANSFER -> new TransferQueue();
        case PRIORITY ->
            new PriorityBlockingQueue<>(4, Comparator.comparing(task -> -subject.jobOf(task).id));
        case WORK_QUEUE -> new WorkQueue<>(2);
        case WORK_QUEUE_HAND_OFF -> new WorkQueue<>(0);
      };
    }
  }

  /** In Java 17, its own {@code isEmpty} can leave a taker spinning, which would never settle. */
  @SuppressWarnings("serial") // Never serialized.
  private static final class TransferQueue extends LinkedTransferQueue<Runnable> {
    @Override
    public boolean isEmpty() {
      return peek() == null;
    }
  }

  private final Comparison comparison = new Comparison();

  @Property(seed = "1", edgeCases = EdgeCasesMode.NONE)
  void poolAgreesWithTheJdk(
      @ForAll QueueKind queue,
      @ForAll @IntRange(max = 3) int core,
      @ForAll @IntRange(min = 1, max = 4) int size,
      @ForAll("steps") List<Step> steps) {
    int max = Math.max(core, size);
    comparison.run(
        s -> new ThreadPoolExecutor(core, max, 1, HOURS, queue.create(s), s.workers),
        s -> new MillraceExecutor(core, max, 1, HOURS, queue.create(s), s.workers),
        steps);
  }

  @Property(seed = "2", edgeCases = EdgeCasesMode.NONE)
  void subclassSeesTheSameHookCallsAsInTheJdk(
      @ForAll QueueKind queue,
      @ForAll @IntRange(max = 3) int core,
      @ForAll @IntRange(min = 1, max = 4) int size,
      @ForAll("steps") List<Step> steps) {
    int max = Math.max(core, size);
    comparison.run(
        s -> hookedJdkPool(core, max, queue, s), s -> hookedPool(core, max, queue, s), steps);
  }

  @Provide
  Arbitrary<List<Step>> steps() {
    Arbitrary<Step> throughTheQueue =
        Arbitraries.of(
            new Step("queue.poll", s -> s.pool.getQueue().poll() != null),
            Step.doing("queue.clear", s -> s.pool.getQueue().clear()));
    return Steps.mixedWith(2, throughTheQueue, Steps.kinds());
  }

  private static ThreadPoolExecutor hookedJdkPool(int core, int max, QueueKind queue, Subject s) {
    return new ThreadPoolExecutor(core, max, 1, HOURS, queue.create(s), s.workers) {
      @Override
      protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) {
        return new Differences.FailableFuture<>(task);
      }

      @Override
      protected <T> RunnableFuture<T> newTaskFor(Runnable task, T result) {
        return newTaskFor(Executors.callable(task, result));
      }

      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        s.beforeExecute(thread, task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable failure) {
        s.afterExecute(task, failure);
      }

      @Override
      protected void terminated() {
        s.terminated();
      }
    };
  }

  private static ThreadPoolExecutor hookedPool(int core, int max, QueueKind queue, Subject s) {
    return new MillraceExecutor(core, max, 1, HOURS, queue.create(s), s.workers) {
      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        s.beforeExecute(thread, task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable failure) {
        s.afterExecute(task, failure);
      }

      @Override
      protected void terminated() {
        s.terminated();
      }
    };
  }
}
