package dev.millrace.internal.queue;

import dev.millrace.internal.queue.BlockedProducers.Producer;
import dev.millrace.internal.queue.IdleConsumers.Sleeper;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Spinner;
import dev.millrace.internal.support.StackGuard;
import java.util.Iterator;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Adds a bound and waiting to a {@link Store}.
 *
 * <p>All accounting rests on two numbers that only rise: the store's turns, and {@code released}.
 * Their difference is the <em>backlog</em>: above zero, the elements that no consumer has spoken
 * for; below zero, the consumers that no element has. An element may enter while the backlog is
 * below the capacity, so capacity 0 is a hand-off and two producers never count on one consumer.
 *
 * <ul>
 *   <li>A consumer first declares itself <em>ready</em>, which releases one turn. It then owes the
 *       channel one take. It may take any element, so a running consumer overtakes a sleeping one.
 *   <li>To give up instead, it passes a turn, which is allowed only while the backlog is negative.
 *       That uses the very slot that a producer counting on it would use, so only one of them wins.
 *   <li>Any other removal releases a turn afterwards. Those two steps are under {@code removal},
 *       which a producer takes only when it is about to answer "full" while one is in progress.
 * </ul>
 *
 * <p>An error must not separate the steps of one operation. So each allocates before its first step
 * or can do without, and each that a caller can reach with little stack checks that first. The
 * exception is {@link #offer}, which may overflow between adding an element and waking a consumer:
 * the next offer makes up for that, whether or not it finds room.
 */
public final class Channel {
  /** About 1 KB: under five bytes an element, and little waste when most are cancelled. */
  private static final int SEGMENT_LENGTH = 256;

  /** More spinners than this only take cores from the producers. */
  private static final int MAX_SPINNERS =
      Math.max(2, Runtime.getRuntime().availableProcessors() / 2);

  /** Loaded now: each is first needed in the middle of an operation, where loading could fail. */
  @SuppressWarnings("unused")
  private static final Class<?>[] PRELOADED = {StackGuard.class, Reservation.class};

  private final Store store;
  private final IdleConsumers idle = new IdleConsumers();
  private final BlockedProducers blocked = new BlockedProducers();
  private final Spinner spinner = new Spinner();

  /** A monitor, since the JDK's locks allocate when they wait and need stack to be released. */
  private final Object removal = new Object();

  /** Whether a removal is between its two steps. Written under {@code removal}. */
  private volatile boolean removing;

  /** Set before the first producer waits, so that whoever admits it need not allocate. */
  private volatile @Nullable Predicate<Producer> appender;

  /** Written by consumers and removers. */
  private final PaddedLong released;

  /** An earlier value of {@code released}, so that producers seldom read the consumers' line. */
  private final PaddedLong releasedFloor = new PaddedLong();

  private volatile int capacity;

  private Channel(Store store, PaddedLong released, int capacity) {
    this.released = released;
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
    return offerWithin(capacity, element, locator);
  }

  /** As {@link #offer}, with so many places more than the capacity. */
  public boolean offerBeyondCapacity(Object element, @Nullable Locator locator, int extra) {
    return offerWithin(Math.min(capacity, Integer.MAX_VALUE - extra) + extra, element, locator);
  }

  /** Adds the element only if a ready consumer is left for it. */
  public boolean handOff(Object element, @Nullable Locator locator) {
    return offerWithin(0, element, locator);
  }

  private boolean offerWithin(int bound, Object element, @Nullable Locator locator) {
    Object prepared = store.prepare(element);
    if (store.append(prepared, releasedFloor.getOpaque() + bound, locator)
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
      releasedFloor.setOpaque(seen);
      if (store.append(prepared, seen + bound, locator)) {
        return true;
      }
      if (removing) {
        synchronized (removal) {
          return appendExactly(prepared, bound, locator);
        }
      }
      if (released.getVolatile() == seen) {
        if (idle.allAsleep() && hasElement()) {
          idle.wakeOneIfNeeded(); // The last producer may have overflowed its stack before this.
        }
        return false;
      }
    }
  }

  /**
   * Waits for room and adds the element. Returns false at a time-out, at an interrupt (which stays
   * set), after {@link #dismissProducers}, or if {@code giveUp} holds once the caller is in line.
   */
  public boolean offerWaiting(
      Object element, @Nullable Locator locator, long nanos, BooleanSupplier giveUp) {
    Deadline deadline = new Deadline(nanos);
    Producer producer = new Producer(element, store.prepare(element), locator);
    if (appender == null) {
      appender = this::appendFor;
    }
    StackGuard.checkForSection();
    blocked.enlist(producer);
    try {
      if (!giveUp.getAsBoolean()) {
        admitBlocked();
        while (producer.isWaiting() && !deadline.isOver()) {
          deadline.park(this);
        }
      }
    } finally {
      blocked.leave(producer);
    }
    return producer.wasAdmitted();
  }

  /** Ends every {@link #offerWaiting} that is in progress. */
  public void dismissProducers() {
    if (blocked.anyWaiting()) {
      StackGuard.checkForSection();
      blocked.dismissAll();
    }
  }

  /** Adds the elements of waiting producers, in order, while there is room. It never throws. */
  public void admitBlocked() {
    try {
      while (blocked.anyWaiting() && blocked.admitFirst(Objects.requireNonNull(appender)) != null) {
        idle.wakeOneUnchecked();
      }
    } catch (VirtualMachineError noRoomToStore) {
      blocked.dismissAll(); // Each tries for itself, and gets the error if it lasts.
    }
  }

  /** A removal in progress need not be waited for here: the remover calls admitBlocked() next. */
  private boolean appendFor(Producer producer) {
    return store.append(producer.prepared, released.getVolatile() + capacity, producer.locator);
  }

  // Consumers

  /** Counts one more consumer as ready, until it takes an element or withdraws. */
  public void declareReady() {
    countReady();
    if (blocked.anyWaiting()) {
      admitBlocked();
    }
  }

  /** The half of {@link #declareReady} that never blocks. {@link #admitBlocked} must follow. */
  public void countReady() {
    released.add(1);
  }

  /** For a ready consumer: takes an element, or returns null and stays ready. */
  public @Nullable Object takeNow() {
    Object element = store.take();
    while (element instanceof Reservation reservation) {
      element = reservation.elementIfRefused();
      if (element == null) {
        declareReady(); // That take counted, although it gave nothing.
        element = store.take();
      }
    }
    return element;
  }

  /** As {@link #takeNow}, but waits until a time-out or an interrupt, which stays set. */
  public @Nullable Object takeWaiting(long nanos) {
    boolean maySpin = idle.startSearching() <= MAX_SPINNERS;
    try {
      return search(nanos, maySpin);
    } finally {
      // Producers woke nobody while we searched. What we run next may block, so pass the job on.
      if (idle.stopSearching() && hasElement()) {
        idle.wakeOneUnchecked();
      }
    }
  }

  private @Nullable Object search(long nanos, boolean maySpin) {
    if (maySpin && nanos > 0 && spinner.spinUntil(this::hasElement)) {
      Object element = takeNow();
      if (element != null) {
        return element;
      }
    }
    Deadline deadline = new Deadline(nanos);
    while (true) {
      Object element = takeNow();
      if (element != null || deadline.isOver()) {
        return element;
      }
      Sleeper sleeper = idle.enlist();
      try {
        // A producer that saw us searching has woken nobody, so look once more.
        if (!hasElement()) {
          while (!sleeper.isWoken() && !deadline.isOver()) {
            deadline.park(this);
          }
        }
      } finally {
        idle.resume(sleeper);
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
      if (!blocked.anyWaiting() && isFifo()) {
        Object element = takeNow();
        if (element != null) {
          return element;
        }
      }
      StackGuard.checkForSection();
    } catch (Throwable failure) {
      releasedFloor.setOpaque(released.add(-1)); // See withdraw().
      throw failure;
    }
    try {
      admitBlocked();
      Object element = takeNow();
      if (element == null) {
        element = takeWaiting(nanos);
      }
      // A producer that has counted on us is owed a take, whatever ended the wait.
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
    return store.pass(released.getVolatile());
  }

  /** As {@link #tryWithdraw}, but an element that was counted on the caller joins the backlog. */
  public void withdraw() {
    try {
      store.pass(Long.MAX_VALUE);
    } catch (OutOfMemoryError noSegment) {
      // Only an error makes this number fall. A producer that has read the old value may add one
      // element more than the bound, as if it had counted on the caller.
      releasedFloor.setOpaque(released.add(-1));
    }
  }

  // Removal without waiting

  /** Removes the first element, even if a ready consumer has spoken for it. */
  public @Nullable Object removeFirst() {
    Object element = removeFirstStored();
    while (element instanceof Reservation reservation) {
      element = reservation.elementIfRefused();
      if (element == null) {
        element = removeFirstStored();
      }
    }
    return element;
  }

  private @Nullable Object removeFirstStored() {
    StackGuard.checkForSection();
    Object element;
    synchronized (removal) {
      removing = true;
      try {
        element = store.take();
        if (element == null) {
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

  /** Removes an element if it is still at the given place. */
  public boolean remove(Object element, Object container, int slot) {
    StackGuard.checkForSection();
    synchronized (removal) {
      removing = true;
      try {
        if (!store.remove(element, container, slot)) {
          return false;
        }
        released.add(1);
      } finally {
        removing = false;
      }
    }
    admitBlocked();
    return true;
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
        positions = positions(); // Another match may have come in behind the traversal's back.
      }
    }
    return null;
  }

  /**
   * At capacity 0, takes the element of the producer that has waited longest, if any. The target
   * gets it first; if that throws, the producer goes on waiting.
   */
  public @Nullable Object takeFromProducer(Consumer<Object> target) {
    if (capacity > 0 || !blocked.anyWaiting()) {
      return null;
    }
    StackGuard.checkForSection();
    Producer producer =
        blocked.admitFirst(
            first -> {
              target.accept(first.element);
              return true;
            });
    return producer == null ? null : producer.element;
  }

  // Figures

  /** Returns the backlog. Under change it errs low, so it never seems to exceed the bound. */
  public long backlog() {
    long turns = store.turns();
    return turns - released.getVolatile();
  }

  /** Returns whether the backlog is positive. Under change it errs towards true. */
  public boolean hasBacklog() {
    long seen = released.getVolatile();
    return store.turns() > seen;
  }

  /** Returns whether any element is stored, spoken for or not. */
  public boolean hasElement() {
    return store.peek() != null;
  }

  /** Returns the first element, spoken for or not. */
  public @Nullable Object peek() {
    return store.peek();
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

  /** Changes the bound. Elements already stored stay. */
  public void setCapacity(int capacity) {
    StackGuard.checkForSection();
    this.capacity = capacity;
    admitBlocked();
  }
}
