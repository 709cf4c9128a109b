package dev.millrace.engine;

import dev.millrace.engine.Advisor.Verdict;
import dev.millrace.engine.DecisionLog.Entry;
import dev.millrace.internal.sizing.Bounds;
import dev.millrace.internal.sizing.Controller;
import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.sizing.Window;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.policy.Growth;
import dev.millrace.stats.SizingAdvice;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Connects a pool to the sizing {@link Controller}, or on a fixed pool only observes.
 *
 * <p>The housekeeper's ticks take the regular samples. A caller should not wait for the next of
 * those, so while the controller may want more threads, a submitter whose task has to wait requests
 * an early one. The monitor guards the sampler and the controller; a new limit is put into force
 * outside it, since that starts threads.
 */
public final class Sizer {
  /** A fixed pool that is found nearly idle is left alone for this many ticks, to save CPU. */
  private static final int QUIET_TICKS = 6;

  private final Engine engine;

  /** Where the limit starts while the pool sizes itself. */
  private final int startThreads;

  private final DecisionLog decisions;
  private final AtomicBoolean sampleRequested = new AtomicBoolean();
  private final AtomicBoolean movePosted = new AtomicBoolean();

  // Made on first use, so that a new pool is small.
  private @Nullable Sampler sampler;
  private @Nullable Controller controller;

  // Written under the monitor.
  private volatile boolean sizesItself;
  private volatile int wantedLimit;
  private volatile boolean atRest = true;

  /** Any number of workers while submitters are to call {@link #taskQueued}, and otherwise 0. */
  private volatile int alertBelow;

  /** Whether the controller wants a sample before the next tick, if a task waits. */
  private volatile boolean wantsEarlySample = true;

  /** The {@code nanoTime} before which an early sample would be of no use. */
  private volatile long nextSampleAt = System.nanoTime();

  private volatile boolean closed;

  /** The housekeeper's own, since a fixed pool has no early samples. */
  private int ticksToSkip;

  Sizer(Engine engine, Setup setup) {
    this.engine = engine;
    this.sizesItself = setup.sizes.autoLimit() > 0;
    this.startThreads =
        sizesItself ? setup.sizes.autoLimit() : Runtime.getRuntime().availableProcessors();
    this.decisions = new DecisionLog(engine, setup.onSizing);
    if (sizesItself()) {
      wantedLimit = bounds(1).start();
      engine.crew.presetAutoLimit(wantedLimit);
      alertBelow = Integer.MAX_VALUE;
    }
  }

  /** Returns the number of workers below which a submitter must call {@link #taskQueued}. */
  int alertBelow() {
    return alertBelow;
  }

  /** A task was queued in a pool at its limit. This does not block. */
  void taskQueued() {
    if (alertBelow == 0) {
      return;
    }
    if (!wantsEarlySample) {
      alertBelow = 0;
    } else if (engine.queue.backlog() > 0) {
      requestSample();
    }
  }

  /** One tick of the housekeeper, which must not block or run the user's code. */
  void tick() {
    if (ticksToSkip > 0 && !sizesItself()) {
      ticksToSkip--;
      return;
    }
    if (closed || sampleRequested.get()) {
      // If that sample's limit is stuck in the thread factory, no other limit would help.
      return;
    }
    step();
    planNextSample();
    if (isMoveDue()) {
      engine.errands.postOnce(movePosted, this::move);
    }
  }

  /** Takes on settings that are about to be published, and returns their limit; 0 for none. */
  synchronized int adopt(Setup wanted) {
    boolean on = wanted.sizes.autoLimit() > 0;
    if (on != sizesItself) {
      sizesItself = on;
      sampler = null;
      atRest = true;
    }
    if (atRest) {
      controller = null;
      int queued = wanted.growth == Growth.THREADS_FIRST ? wanted.queueCapacity : 0;
      wantedLimit = on ? bounds(wanted.sizes, queued, 1).start() : 0;
    }
    return wantedLimit;
  }

  /** Settings have changed, and with them perhaps the limit at which the pool starts. */
  void reconsider() {
    if (sizesItself() && !closed) {
      step();
      engine.watch.ensureWatched();
    }
    move();
    planNextSample();
  }

  /** Returns whether the housekeeper must go on ticking although the pool is idle. */
  boolean needsTicks() {
    return !closed && (!atRest || isMoveDue());
  }

  /** The pool has terminated. */
  void close() {
    closed = true;
    decisions.close();
  }

  /** Returns the size that the pool should have, and why. */
  public synchronized SizingAdvice advice() {
    Sampler seen = sampler();
    Window recent = seen.recent();
    Advisor advisor = new Advisor(recent, seen.cpus());
    List<Entry> entries = decisions.entries();
    Entry last = entries.isEmpty() ? null : entries.get(entries.size() - 1);
    Sizes sizes = engine.crew.sizes();
    // The JDK's scheduler, and a pool with an unbounded queue, never get to their maximum.
    int reached = Math.max(Math.max(sizes.core(), engine.roster.size()), 1);
    int size = sizesItself() ? sizes.limit() : Math.min(reached, sizes.max());
    Verdict verdict =
        last != null && sizesItself() && last.stillStands(seen, sizes)
            ? last.verdict()
            : advisor.observe(size);
    verdict = advisor.orSplit(verdict, seen.types);
    return new SizingAdvice(
        engine.name,
        sizesItself(),
        sizes.limit(),
        verdict.threads(),
        verdict.reason(),
        advisor.work(),
        advisor.evidence(),
        verdict.explanation(),
        entries.stream().map(entry -> entry.published(engine.name)).toList());
  }

  boolean sizesItself() {
    return sizesItself;
  }

  private Sampler sampler() {
    if (sampler == null) {
      Preload.beforeSampling();
      sampler = new Sampler(engine, sizesItself());
    }
    return sampler;
  }

  /** Samples the pool and has the controller decide. */
  private synchronized void step() {
    Sample sample = sampler().look();
    if (!sizesItself()) {
      ticksToSkip = sample.busy() == 0 && !sampler().isMetering() ? QUIET_TICKS : 0;
      return;
    }
    Bounds bounds = bounds(sampler().cpus());
    if (controller == null) {
      controller = new Controller(bounds, new SplittableRandom());
    }
    // If it throws, it may be half way between two states, and a new one takes over.
    Controller deciding = controller;
    controller = null;
    Decision decision = deciding.next(sample, bounds);
    controller = deciding;
    wantedLimit = controller.limit();
    atRest = controller.isAtRest();
    if (decision != null) {
      decisions.add(new Entry(Instant.now(), decision, bounds.cpus(), bounds.max()));
    }
  }

  /** Arranges the early sample that the controller wants, if any. */
  private synchronized void planNextSample() {
    long pause = controller == null ? 0 : Math.round(controller.pauseSeconds() * 1e9);
    wantsEarlySample = sizesItself() && pause < Housekeeper.TICK_NANOS;
    nextSampleAt = System.nanoTime() + Math.min(pause, Housekeeper.TICK_NANOS);
    // Also if no sample is wanted, so that submitters' slow path stays in their compiled code.
    alertBelow = sizesItself() ? Integer.MAX_VALUE : 0;
    // A submitter queues and then reads the alert, so it either requests a sample or shows here.
    if (wantsEarlySample
        && (waitsForLimit() || (controller != null && controller.isFollowingSurge()))) {
      requestSample();
    }
  }

  private boolean waitsForLimit() {
    return engine.queue.backlog() > 0 && !engine.crew.isShort(engine.state.word());
  }

  private Bounds bounds(int cpus) {
    return bounds(
        engine.crew.sizes(), engine.crew.isThreadsFirst() ? engine.queue.capacity() : 0, cpus);
  }

  private Bounds bounds(Sizes sizes, int queued, int cpus) {
    // A pool with no evidence must not refuse a burst that its maximum would have taken: what the
    // queue cannot hold while the limit rises, threads must.
    int start = Math.max(startThreads, sizes.max() - queued);
    return new Bounds(sizes.core(), sizes.max(), start, cpus);
  }

  private void requestSample() {
    StackGuard.checkForSection();
    alertBelow = 0;
    if (!closed && sampleRequested.compareAndSet(false, true)) {
      try {
        long delay = Math.max(nextSampleAt - System.nanoTime(), 0);
        Alarm.of(engine.errands, delay, this::sampleEarly).arm();
      } catch (Throwable noHeapOrStack) {
        sampleRequested.set(false); // The ticks go on.
        engine.watch.ensureWatched();
      }
    }
  }

  private void sampleEarly() {
    try {
      if (!closed) {
        step();
        move();
      }
    } finally {
      sampleRequested.set(false);
    }
    planNextSample();
  }

  private boolean isMoveDue() {
    return engine.crew.sizes().autoLimit() != wantedLimit;
  }

  private void move() {
    // A loop, so that of two threads the slower cannot leave an older limit behind.
    while (isMoveDue()) {
      engine.crew.setAutoLimit(wantedLimit);
    }
  }
}
