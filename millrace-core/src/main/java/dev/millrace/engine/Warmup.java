package dev.millrace.engine;

import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.FlightEvents;
import dev.millrace.engine.sizing.Sizer;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.LambdaShapes;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.stats.TaskFailure;
import dev.millrace.task.TaskFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Initializes and links, when a JVM's first pool is created, the code that must work on a full heap
 * or stack. {@code ClassInitializationTest} fails if a static initializer is run neither here nor
 * by {@link Preload}.
 */
final class Warmup implements Runnable {
  private static volatile boolean done;
  private boolean hasRun;

  private Warmup() {}

  /** Runs the warm-up once per JVM. If it throws, the next pool tries again. */
  static void once() {
    if (done) {
      return;
    }
    StackGuard.checkForPoolChange();
    HeapGuard.check();
    Preload.helpers();
    Preload.initialize(
        PoolFuture.class,
        QueuedTask.class,
        TaskCompletion.Disposal.class,
        HandlerCall.class,
        Deadline.class, // A worker first waits after its task, when the class loader may be closed.
        TaskFailure.Kind.class,
        Thread.State.class,
        AgentContext.class,
        FlightEvents.class,
        ThreadLocalRandom.class);
    Sizer.preload();
    var unusedFrames = new Throwable().getStackTrace(); // A tick reads a submitter's stack.
    new LongAdder().increment(); // It counts a task that has left the queue and is not yet ended.
    Warmup task = new Warmup();
    WorkerPool.preload(task);
    // The first run returns and the second throws, which links both ways for a future to end.
    new TaskFuture<>(task, true).run();
    new TaskFuture<>(task, true).run();
    // Ticks and shutdowns use streams, whose flags the JDK computes in a static initializer.
    var unusedStream = Stream.empty().limit(1);
    // A method reference that captures a value and boxes its result initializes the JDK's linker.
    Supplier<Integer> boxing = ""::length;
    var unused = boxing.get();
    Preload.initializeIfPresent(
        "java.util.stream.ReferencePipeline$StatelessOp",
        // The linker needs these for the lambdas inside Comparator, and for larger method handles.
        "java.lang.invoke.MethodHandleImpl$AsVarargsCollector",
        "java.lang.invoke.InnerClassLambdaMetafactory$SerializationSupport",
        "jdk.internal.classfile.impl.BytecodeHelpers$1");
    if (Runtime.version().feature() > 17) {
      LambdaShapes.prepare();
    }
    done = true;
  }

  /** The warm-up task. It is not a lambda, because creating a lambda takes longer. */
  @Override
  public void run() {
    if (hasRun) {
      throw new IllegalStateException();
    }
    hasRun = true;
  }
}
