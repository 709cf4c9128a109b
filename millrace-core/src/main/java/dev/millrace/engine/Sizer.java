package dev.millrace.engine;

import dev.millrace.engine.Advisor.Verdict;
import dev.millrace.engine.DecisionLog.Entry;
import dev.millrace.internal.sizing.Bounds;
import dev.millrace.internal.sizing.Controller;
import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Decision.Cause;
import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.sizing.Window;
import dev.millrace.policy.Growth;
import dev.millrace.stats.SizingAdvice;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Connects a pool to the sizing {@link Controller}, or on a fixed pool only observes.
 *
 * <p>The housekeeper's ticks drive it. They are too slow for a pool that starts from nothing, so
 * then an alarm adds <em>glances</em> between them. The monitor guards the sampler and the
 * controller; a new limit is put into force outside it, since that starts threads.
 */
public final class Sizer {
  private static final long GLANCE_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

  /** A pool that has turned busy gets this many glances in which to show a backlog. */
  private static final int FIRST_GLANCES = 2;

  /** A ramp that has not moved for this many glances is left to the ticks. */
  private static final int RAMP_GLANCES = 50;

  /** A fixed pool that is found nearly idle is left alone for this many ticks, to save CPU. */
  private static final int QUIET_TICKS = 6;

  private final Engine engine;

  /** Where the limit starts while the pool sizes itself. */
  private final int startThreads;

  private final DecisionLog decisions;
  private final AtomicBoolean glanceArmed = new AtomicBoolean();
  private final AtomicBoolean movePosted = new AtomicBoolean();

  // Made on first use, so that a new pool is small.
  private @Nullable Sampler sampler;
  private @Nullable Controller controller;

  // Written under the monitor.
  private volatile boolean sizesItself;
  private volatile int wantedLimit;
  private volatile boolean atRest = true;

  /** A hint, so a lost update does no harm. */
  private volatile int glancesLeft;

  private volatile boolean closed;

  /** The housekeeper's own, since a fixed pool has no glances. */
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
    }
  }

  /** The pool may have turned busy. Any thread may call this, and it must not block or throw. */
  void poolActive() {
    if (sizesItself() && atRest && !glanceArmed.get()) {
      glancesLeft = FIRST_GLANCES;
      armGlance();
    }
  }

  /** One tick of the housekeeper, which must not block or run the user's code. */
  void tick() {
    if (ticksToSkip > 0) {
      ticksToSkip--;
      return;
    }
    if (closed || glanceArmed.get()) {
      // If that glance is stuck in the thread factory, no other limit would help.
      return;
    }
    if (step()) {
      armGlance();
    }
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
        last != null && sizesItself() && stillStands(last, recent, sizes)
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

  private static boolean stillStands(Entry last, Window recent, Sizes sizes) {
    Decision decision = last.decision();
    boolean outdated =
        recent.seconds() > 0 && decision.cause() != Cause.DEMAND && !recent.isBacklogged();
    return !outdated && last.max() == sizes.max() && decision.to() >= sizes.core();
  }

  boolean sizesItself() {
    return sizesItself;
  }

  private Sampler sampler() {
    if (sampler == null) {
      sampler = new Sampler(engine, sizesItself());
    }
    return sampler;
  }

  /** Samples the pool and has the controller decide. Returns whether a glance should follow. */
  private synchronized boolean step() {
    Sample sample = sampler().look();
    if (!sizesItself()) {
      ticksToSkip = sample.busy() == 0 && !sampler().isMetering() ? QUIET_TICKS : 0;
      return false;
    }
    Bounds bounds = bounds(sampler().cpus());
    if (controller == null) {
      controller = new Controller(bounds, new SplittableRandom());
    }
    boolean wasRamping = controller.isRamping();
    Decision decision = controller.next(sample, bounds);
    wantedLimit = controller.limit();
    atRest = controller.isAtRest();
    if (decision != null) {
      decisions.add(new Entry(Instant.now(), decision, bounds.cpus(), bounds.max()));
    }
    boolean rampMoves = controller.isRamping() && (decision != null || !wasRamping);
    int left = rampMoves ? RAMP_GLANCES : wasRamping && !controller.isRamping() ? 0 : glancesLeft;
    glancesLeft = Math.max(left - 1, 0);
    return left > 1;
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

  private void armGlance() {
    if (!closed && glanceArmed.compareAndSet(false, true)) {
      try {
        Alarm.of(engine.errands, GLANCE_NANOS, this::glance).arm();
      } catch (Throwable outOfMemory) {
        glanceArmed.set(false); // The ticks go on.
      }
    }
  }

  private void glance() {
    boolean again;
    try {
      again = !closed && step();
      move();
    } finally {
      glanceArmed.set(false);
    }
    if (again) {
      armGlance();
    }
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
