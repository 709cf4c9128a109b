package dev.millrace.internal.queue;

import dev.millrace.internal.queue.BlockedProducers.Producer;
import dev.millrace.internal.queue.IdleConsumers.Waiter;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.Backoff;
import dev.millrace.internal.wait.Spinner;
import java.util.Iterator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Adds a bound and waiting to a {@link Store}.
 *
 * <p>All accounting rests on two counters that only rise: the store's producer index, and {@code
 * released}. Their difference is the <em>backlog</em>. Above zero, it is the number of elements
 * that no consumer is ready for; below zero, the number of ready consumers that have no element. An
 * element may enter while the backlog is below the capacity, so capacity 0 is a hand-off and two
 * producers never count on one consumer.
 *
 * <ul>
 *   <li>A consumer first declares itself <em>ready</em>, which increments {@code released}. It must
 *       then take one element or withdraw. It may take any element, so a running consumer overtakes
 *       a parked one.
 *   <li>To withdraw, it skips an index, which is allowed only while the backlog is negative. A
 *       producer that counts on this consumer needs the same index, so only one of them wins.
 *   <li>Any other removal increments {@code released} afterwards. Those two steps are under {@code
 *       removalLock}, which a producer takes only when it is about to answer "full" while a removal
 *       is in progress.
 * </ul>
 *
 * <p>An error must not separate the steps of one operation. So each allocates before its first step
 * or can do without, and each that a caller can reach with little stack checks that first. The
 * exception is {@link #offer}, which may overflow between adding an element and waking a consumer:
 * the next offer wakes that consumer, whether or not it finds room.
 */
public final class Channel {
  /** About 1 KB: under five bytes an element, and little waste when most are cancelled. */
  private static final int SEGMENT_LENGTH = 256;

  /** Loaded now: each is first needed in the middle of an operation, where loading could fail. */
  @SuppressWarnings("unused")
  private static final Class<?>[] PRELOADED = {StackGuard.class, Reservation.class};

  private final Store store;
  private final IdleConsumers idle;
  private final BlockedProducers blocked = new BlockedProducers();
  private final Spinner spinner = new Spinner();

  /** Made once, since a wait must not allocate. A lambda would slow the first pool's start. */
  private final BooleanSupplier elementOrInterrupt =
      new BooleanSupplier() {
        @Override
        public boolean getAsBoolean() {
          return hasElement() || Thread.currentThread().isInterrupted();
        }
      };

  /** A monitor, since the JDK's locks allocate when they wait and need stack to be released. */
  private final Object removalLock = new Object();

  /** Whether a removal is between its two steps. Written under {@code removalLock}. */
  private volatile boolean removing;

  /** Written by consumers and removers. */
  private final PaddedLong released;

  /** An earlier value of {@code released}, which spares producers the consumers' cache line. */
  private final PaddedLong releasedCache = new PaddedLong();

  private volatile int capacity;

  /** Set once, before it has an element. A producer that races with that may miss it. */
  private @Nullable Annex annex;

  /**
   * Elements that a pool keeps elsewhere, but that count against this channel's capacity and that
   * users see in its queue. The sizes take no lock.
   */
  public interface Annex {
    int size();

    /** Returns how many of them could go to a ready consumer now. */
    int runnable();

    List<?> elements(int atMost);

    /** Removes one of {@link #elements}, if it is still there. */
    boolean remove(Object element);
  }

  private Channel(Store store, PaddedLong released, int capacity) {
    this.released = released;
    this.idle = new IdleConsumers(released);
    this.store = store;
    this.capacity = capacity;
  }

  /** Returns a first-in, first-out channel. */
  public static Channel fifo(int capacity) {
    return fifo(capacity, SEGMENT_LENGTH);
  }

  /** As {@link #fifo(int)}; tiny segments let a model checker reach their boundaries. */
  public static Channel fifo(int capacity, int segmentLength) {
    PaddedLong released = new PaddedLong();
    return new Channel(new SegmentStore(segmentLength, released.neighbour()), released, capacity);
  }

  /** Returns a channel that gives out the highest priority first, and ties in order. */
  public static Channel byPriority(int capacity, ToIntFunction<Object> priorityOf) {
    return new Channel(new PriorityStore(priorityOf), new PaddedLong(), capacity);
  }

  /** Returns the capacity, or throws if a channel cannot have it. */
  public static int checkCapacity(int capacity) {
    if (capacity < 0) {
      throw new IllegalArgumentException("queueCapacity must be 0 or more, but was " + capacity);
    }
    return capacity;
  }

  // Producers

  /** Adds the element if there is room or a ready consumer for it. */
  public boolean offer(Object element, @Nullable Locator locator) {
    return offerWithin(bound(), element, locator);
  }

  /** Returns the part of the capacity that the annex leaves. */
  private int bound() {
    Annex other = annex;
    return other == null ? capacity : Math.max(capacity - other.size(), 0);
  }

  /** As {@link #offer}, with the capacity raised by {@code extra}. */
  public boolean offerBeyondCapacity(Object element, @Nullable Locator locator, int extra) {
    return offerWithin(Math.min(bound(), Integer.MAX_VALUE - extra) + extra, element, locator);
  }

  /** Adds the element only if a ready consumer is left for it. */
  public boolean handOff(Object element, @Nullable Locator locator) {
    return offerWithin(0, element, locator);
  }

  private boolean offerWithin(int bound, Object element, @Nullable Locator locator) {
    Object prepared = store.prepare(element);
    if (store.append(prepared, releasedCache.getOpaque() + bound, locator)
        || appendExactly(prepared, bound, locator)) {
      // The append was a full fence, paired with those in IdleConsumers.
      idle.wakeOneIfNeeded();
      return true;
    }
    return false;
  }

  /** Returns false only if there was an instant during the call at which there was no room. */
  private boolean appendExactly(Object prepared, int bound, @Nullable Locator locator) {
    while (true) {
      long seen = released.getVolatile();
      releasedCache.setOpaque(seen);
      if (store.append(prepared, seen + bound, locator)) {
        return true;
      }
      if (removing) {
        synchronized (removalLock) {
          return appendExactly(prepared, bound, locator);
        }
      }
      if (released.getVolatile() == seen) {
        if (idle.allParked() && hasElement()) {
          idle.wakeOneIfNeeded(); // The last producer may have overflowed its stack before this.
        }
        return false;
      }
    }
  }

  /**
   * Waits for room and adds the element. Returns false at a time-out, at an interrupt (which stays
   * set), after {@link #abortWaitingProducers}, or if {@code giveUp} holds once the caller is
   * registered as waiting.
   */
  public boolean offerWaiting(
      Object element, @Nullable Locator locator, long nanos, BooleanSupplier giveUp) {
    long deadline = Deadline.after(nanos);
    Producer producer = new Producer(element, store.prepare(element), locator);
    StackGuard.checkForSection();
    blocked.add(producer);
    try {
      if (!giveUp.getAsBoolean()) {
        admitBlocked();
        while (producer.waiting && !Deadline.isOver(deadline)) {
          Deadline.park(deadline, this);
        }
      }
    } finally {
      if (producer.waiting) {
        blocked.endWait(producer, false);
      }
    }
    return producer.admitted;
  }

  /** Ends every {@link #offerWaiting} that is in progress. */
  public void abortWaitingProducers() {
    if (blocked.count() > 0) {
      StackGuard.checkForSection();
      blocked.abortAll();
    }
  }

  /** Adds the elements of waiting producers, in order, while there is room. It never throws. */
  public void admitBlocked() {
    try {
      while (blocked.count() > 0 && admitFirst()) {
        idle.wakeOneUnchecked();
      }
    } catch (VirtualMachineError noRoomToStore) {
      blocked.abortAll(); // Each retries on its own thread, and gets the error if it lasts.
    }
  }

  /** A removal in progress need not be waited for here: the remover calls admitBlocked() next. */
  private boolean admitFirst() {
    synchronized (blocked) {
      Producer first = blocked.first();
      if (first == null
          || !store.append(first.prepared, released.getVolatile() + bound(), first.locator)) {
        return false;
      }
      blocked.endWait(first, true);
      return true;
    }
  }

  // Consumers

  /** Counts one more consumer as ready, until it takes an element or withdraws. */
  public void declareReady() {
    long count = released.add(1);
    if (blocked.count() > 0) {
      admitBlocked();
    }
    if (count % IdleConsumers.ELEMENTS_PER_CHECK == 0 && idle.isOverdue() && hasElement()) {
      idle.wakeAnother();
    }
  }

  /** The part of {@link #declareReady} that never blocks. {@link #admitBlocked} must follow. */
  public void countReady() {
    released.add(1);
  }

  /** For a ready consumer: takes an element, or returns null and stays ready. */
  public @Nullable Object takeNow() {
    Object element = store.take();
    while (element instanceof Reservation reservation) {
      element = reservation.elementIfRefused();
      if (element == null) {
        declareReady(); // Taking the reservation used up our readiness.
        element = store.take();
      }
    }
    return element;
  }

  /** As {@link #takeNow}, but waits until a time-out or an interrupt, which stays set. */
  public @Nullable Object takeWaiting(long nanos) {
    return takeWaiting(nanos, null);
  }

  /**
   * As {@link #takeWaiting(long)}, but also returns null once the consumer has other work. Whoever
   * gives it such work must then call {@link #wakeOne}.
   */
  public @Nullable Object takeWaiting(long nanos, @Nullable BooleanSupplier otherWork) {
    boolean maySpin = idle.startSearching(capacity);
    try {
      return search(nanos, maySpin, otherWork);
    } finally {
      // Producers woke nobody while we searched. Our task may block, so wake a successor.
      if (idle.stopSearching() && hasElement()) {
        idle.wakeOneUnchecked();
      }
    }
  }

  /** Wakes a consumer for other work, unless one is searching and so will notice it. */
  public void wakeOne() {
    idle.wakeOneIfNeeded();
  }

  private static boolean has(@Nullable BooleanSupplier otherWork) {
    return otherWork != null && otherWork.getAsBoolean();
  }

  private @Nullable Object search(
      long nanos, boolean maySpin, @Nullable BooleanSupplier otherWork) {
    if (maySpin && nanos > 0 && spinner.spinUntilEither(elementOrInterrupt, otherWork)) {
      Object element = takeNow();
      if (element != null) {
        return element;
      }
    }
    long deadline = Deadline.after(nanos);
    while (true) {
      Object element = takeNow();
      if (element != null || has(otherWork) || Deadline.isOver(deadline)) {
        return element;
      }
      Waiter waiter = idle.prepareToPark();
      try {
        // A producer that saw us searching has woken nobody, so check once more.
        if (!hasElement() && !has(otherWork)) {
          idle.park(waiter, deadline, this);
        }
      } finally {
        idle.resume(waiter);
      }
    }
  }

  /**
   * Becomes ready, and takes an element or withdraws. Returns null at a time-out or an interrupt,
   * which stays set.
   */
  public @Nullable Object poll(long nanos) {
    // The common case needs no check of the stack: its undo is the call that has just succeeded.
    released.add(1);
    try {
      if (blocked.count() == 0 && isFifo()) {
        Object element = takeNow();
        if (element != null) {
          return element;
        }
      }
      StackGuard.checkForSection();
    } catch (Throwable failure) {
      releasedCache.setOpaque(released.add(-1)); // See withdraw().
      throw failure;
    }
    try {
      admitBlocked();
      Object element = takeNow();
      if (element == null) {
        element = takeWaiting(nanos);
      }
      // If a producer has counted on us we must take an element, whatever ended the wait.
      while (element == null && !tryWithdraw()) {
        Thread.yield();
        element = takeNow();
      }
      return element;
    } catch (Throwable failure) {
      withdraw();
      throw failure;
    }
  }

  /** For a ready consumer: stops being ready, unless a producer has already counted on it. */
  public boolean tryWithdraw() {
    return store.skip(released.getVolatile());
  }

  /** As {@link #tryWithdraw}, but always succeeds: an element meant for the caller stays queued. */
  public void withdraw() {
    try {
      store.skip(Long.MAX_VALUE);
    } catch (OutOfMemoryError noSegment) {
      // Only an error makes this counter fall. A producer that has read the old value may add one
      // element more than the bound, as if it had counted on the caller.
      releasedCache.setOpaque(released.add(-1));
    }
  }

  // Removal without waiting

  /** Removes the first element, even if a ready consumer was about to take it. */
  public @Nullable Object removeFirst() {
    while (true) {
      Object stored = removeAndRelease(null, null, 0);
      Object element = stored instanceof Reservation held ? held.elementIfRefused() : stored;
      if (element != null || stored == null) {
        return element;
      }
    }
  }

  /** Removes an element if it is still at the given place. */
  public boolean remove(Object element, Object container, int slot) {
    return removeAndRelease(element, container, slot) != null;
  }

  /** Removes and returns {@code wanted}, or the first element if that is null. */
  private @Nullable Object removeAndRelease(
      @Nullable Object wanted, @Nullable Object container, int slot) {
    StackGuard.checkForSection();
    Object element;
    synchronized (removalLock) {
      assert !removing : "removals do not nest";
      removing = true;
      try {
        element = wanted == null ? store.take() : wanted;
        if (element == null || (wanted != null && !store.remove(wanted, container, slot))) {
          return null;
        }
        released.add(1);
      } finally {
        removing = false;
      }
    }
    admitBlocked();
    return element;
  }

  /** Removes an element that a traversal found, if it is still there. */
  public boolean remove(Position position) {
    return remove(position.element(), position.container(), position.slot());
  }

  /**
   * Gives an element that a traversal found to the target, and removes it, if it is still there. If
   * the target throws, the element has kept its place and its room.
   */
  public boolean move(Position position, Consumer<Object> target) {
    StackGuard.checkForSlowPath();
    Reservation reservation = new Reservation(position);
    if (!reservation.moveTo(target, store)) {
      return false;
    }
    remove(reservation, position.container(), position.slot()); // Or a consumer has taken it.
    return true;
  }

  /** Removes and returns the first element that passes a test, which runs under no lock. */
  public @Nullable Object removeFirstMatch(Predicate<Object> test) {
    Iterator<Position> positions = positions();
    while (positions.hasNext()) {
      Position position = positions.next();
      if (test.test(position.element())) {
        if (remove(position)) {
          return position.element();
        }
        // Another match may have been added where the traversal has passed.
        positions = positions();
      }
    }
    return null;
  }

  /**
   * At capacity 0, takes the element of the producer that has waited longest, if any. The target
   * gets it first; if that throws, the producer goes on waiting.
   */
  public @Nullable Object takeFromProducer(Consumer<Object> target) {
    if (capacity > 0 || blocked.count() == 0) {
      return null;
    }
    StackGuard.checkForSection();
    synchronized (blocked) {
      Producer first = blocked.first();
      if (first == null) {
        return null;
      }
      target.accept(first.element);
      blocked.endWait(first, true);
      return first.element;
    }
  }

  // Queries

  /** Returns the backlog. In a race it errs low, so it never seems to exceed the bound. */
  public long backlog() {
    long produced = store.producerIndex();
    return produced - released.getVolatile();
  }

  /** Returns whether the backlog is positive. In a race it errs towards true. */
  public boolean hasBacklog() {
    long seen = released.getVolatile();
    return store.producerIndex() > seen;
  }

  /** Returns whether any element is stored, even one that a ready consumer is about to take. */
  public boolean hasElement() {
    return store.peek() != null;
  }

  /** Returns the first element, even if a ready consumer is about to take it. */
  public @Nullable Object peek() {
    return store.peek();
  }

  /** Returns what may be stored a few places behind a given one. It is only a hint. */
  public static @Nullable Object peekBehind(Locator place, int distance) {
    return place.container() instanceof Segment segment
        ? segment.getPlain(segment.base + place.slot() + distance)
        : null;
  }

  /**
   * For a thread that waits for an element to be consumed: backs off while the consumers go quickly
   * through a long queue. Its reads, and those that the processor makes ahead of them, would
   * otherwise take the next elements out of the consumer's cache.
   */
  public void letConsumersLead(long maxNanos) {
    if (store instanceof SegmentStore segments && segments.spansSegments()) {
      Backoff.letConsumersLead(released, SEGMENT_LENGTH, maxNanos);
    }
  }

  /** Returns a weakly consistent traversal of the stored elements. */
  public Iterator<Position> positions() {
    return store.positions();
  }

  /** Returns how many producers wait for room. */
  public int waitingProducers() {
    return blocked.count();
  }

  /** Returns whether a thread is waiting for room. */
  public boolean isWaitingProducer(Thread thread) {
    return blocked.contains(thread);
  }

  /** Returns whether elements leave in the order in which they came. */
  public boolean isFifo() {
    return store instanceof SegmentStore;
  }

  /** Returns the bound on the backlog. */
  public int capacity() {
    return capacity;
  }

  /** Returns the annex, if there is one. */
  public @Nullable Annex annex() {
    return annex;
  }

  /** Gives this channel its annex. Only one pool on a queue can. */
  public synchronized void attach(Annex lanes) {
    if (annex != null) {
      throw new IllegalStateException("Another pool on the same WorkQueue already has lanes");
    }
    annex = lanes;
  }

  /** Changes the bound. Elements already stored stay. */
  public void setCapacity(int capacity) {
    StackGuard.checkForSection();
    this.capacity = capacity;
    admitBlocked();
  }
}
