package dev.millrace.queue;

import static dev.millrace.internal.queue.QueueViews.throwIfInterrupted;

import dev.millrace.internal.queue.Channel;
import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.queue.Position;
import dev.millrace.internal.queue.QueueObserver;
import dev.millrace.internal.queue.QueueViews;
import dev.millrace.internal.queue.WorkQueueAccess;
import dev.millrace.internal.queue.Wrapper;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.HeapGuard;
import java.util.AbstractQueue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A bounded first-in, first-out {@link BlockingQueue} whose capacity can be changed while it is in
 * use. Its memory follows its length, not its capacity. It works in a JDK pool too.
 *
 * <pre>{@code
 * WorkQueue<Runnable> queue = new WorkQueue<>(1_000);
 * ThreadPoolExecutor pool = new MillraceExecutor(8, 32, 60, TimeUnit.SECONDS, queue);
 * queue.setCapacity(5_000);
 * }</pre>
 *
 * <p>A consumer that is waiting in {@link #take} or {@link #poll(long, TimeUnit)} counts as room
 * for one element, and an element on its way to such a consumer is not counted by {@link #size}. A
 * capacity of 0 is therefore a direct hand-off. Iterators are weakly consistent, and may show an
 * element that is on its way.
 *
 * <p>What a thread does before it adds an element happens-before what another does after it has
 * seen or removed that element.
 *
 * <p>A pool that was built {@code byPriority()} shows its queue through this type too, in order of
 * priority.
 *
 * @param <E> the type of the elements
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class WorkQueue<E> extends AbstractQueue<E> implements BlockingQueue<E> {
  static {
    WorkQueueAccess.install(
        new WorkQueueAccess() {
          @Override
          public Channel channelOf(BlockingQueue<?> workQueue) {
            return ((WorkQueue<?>) workQueue).channel;
          }

          @Override
          public <E> BlockingQueue<E> newView(Channel channel, QueueObserver observer) {
            return new WorkQueue<>(channel, observer);
          }
        });
  }

  private final Channel channel;

  private final QueueObserver observer;

  /**
   * Creates an empty queue.
   *
   * @param capacity how many elements may wait; 0 for a direct hand-off, or {@code
   *     Integer.MAX_VALUE} for no bound
   * @throws IllegalArgumentException if the capacity is negative
   */
  public WorkQueue(int capacity) {
    this(Channel.fifo(Channel.checkCapacity(capacity)), QueueObserver.NONE);
  }

  private WorkQueue(Channel channel, QueueObserver observer) {
    this.channel = channel;
    this.observer = observer;
  }

  /** {@return the number of elements that may wait in this queue} */
  public int capacity() {
    return channel.capacity();
  }

  /**
   * Changes the capacity. Raising it admits waiting producers. If it falls below the length, the
   * elements stay, and no more enter until there is room again.
   *
   * @param capacity how many elements may wait; 0 or more
   * @throws IllegalArgumentException if the capacity is negative
   */
  public void setCapacity(int capacity) {
    channel.setCapacity(Channel.checkCapacity(capacity));
  }

  @Override
  public boolean offer(E element) {
    return reportIfAdded(element, channel.offer(Objects.requireNonNull(element, "element"), null));
  }

  @Override
  public boolean offer(E element, long timeout, TimeUnit unit) throws InterruptedException {
    Objects.requireNonNull(element, "element");
    long deadline = Deadline.after(unit.toNanos(timeout));
    throwIfInterrupted();
    boolean added = channel.offer(element, null);
    while (!added && Deadline.remainingNanos(deadline) > 0) {
      added = channel.offerWaiting(element, null, Deadline.remainingNanos(deadline), () -> false);
      if (!added) {
        throwIfInterrupted();
      }
    }
    return reportIfAdded(element, added);
  }

  @Override
  public void put(E element) throws InterruptedException {
    offer(element, Deadline.FOREVER, TimeUnit.NANOSECONDS);
  }

  @Override
  public E take() throws InterruptedException {
    return Objects.requireNonNull(poll(Deadline.FOREVER, TimeUnit.NANOSECONDS));
  }

  @Override
  public @Nullable E poll(long timeout, TimeUnit unit) throws InterruptedException {
    long nanos = unit.toNanos(timeout);
    throwIfInterrupted();
    if (nanos <= 0) {
      return poll();
    }
    Object element = channel.hasBacklog() ? null : removeFromAnnex();
    element = element != null ? element : channel.poll(nanos);
    if (element == null) {
      throwIfInterrupted();
      return null;
    }
    return reportTaken(element);
  }

  @Override
  public @Nullable E poll() {
    Object element = channel.hasBacklog() ? channel.removeFirst() : null;
    if (element == null) {
      element = channel.takeFromProducer(any -> {});
    }
    element = element != null ? element : removeFromAnnex();
    return element == null ? null : reportTaken(element);
  }

  @Override
  public @Nullable E peek() {
    Object element = channel.hasBacklog() ? channel.peek() : null;
    element = element != null ? element : firstInAnnex();
    return element == null ? null : unwrap(element);
  }

  @Override
  public int size() {
    long backlog = channel.backlog();
    Channel.Annex annex = channel.annex();
    long inAnnex = annex == null ? 0 : annex.size();
    long onTheirWay = annex == null || backlog >= 0 ? 0 : Math.min(annex.runnable(), -backlog);
    long size = Math.max(backlog, 0) + Math.max(inAnnex - onTheirWay, 0);
    return (int) Math.min(size, Integer.MAX_VALUE);
  }

  @Override
  public boolean isEmpty() {
    return peek() == null;
  }

  @Override
  public int remainingCapacity() {
    return Math.max(capacity() - size(), 0);
  }

  @Override
  public int drainTo(Collection<? super E> target) {
    return drainTo(target, Integer.MAX_VALUE);
  }

  @Override
  public int drainTo(Collection<? super E> target, int maxElements) {
    // Each removal may admit a waiting producer, so stop at what is there now.
    int available = size() + (capacity() == 0 ? channel.waitingProducers() : 0);
    Iterator<Position> queued = channel.positions();
    return QueueViews.drain(
        this, target, Math.min(maxElements, available), sink -> moveNext(queued, sink));
  }

  private boolean moveNext(Iterator<Position> queued, Consumer<E> target) {
    Consumer<Object> unwrapping = stored -> target.accept(unwrap(stored));
    Object moved = null;
    while (moved == null && channel.hasBacklog() && queued.hasNext()) {
      Position position = queued.next();
      moved = channel.move(position, unwrapping) ? position.element() : null;
    }
    if (moved == null) {
      moved = channel.takeFromProducer(unwrapping);
    }
    if (moved != null) {
      observer.taken(moved);
    }
    return moved != null || moveFromAnnex(unwrapping);
  }

  /** A lane cannot keep a place meanwhile, so an element that the target refuses is discarded. */
  private boolean moveFromAnnex(Consumer<Object> target) {
    Object element = removeFromAnnex();
    if (element == null) {
      return false;
    }
    try {
      target.accept(element);
    } catch (RuntimeException | Error refusal) {
      observer.discarded(List.of(element));
      throw refusal;
    }
    observer.taken(element);
    return true;
  }

  /** Removes what is queued now. The elements of waiting producers are not yet in the queue. */
  @Override
  public void clear() {
    List<Object> removed = beginDiscard();
    for (int left = size(); left > 0 && channel.hasBacklog(); left--) {
      Object element = channel.removeFirst();
      if (element != null) {
        removed.add(element);
      }
    }
    for (Position position : inAnnex(Integer.MAX_VALUE)) {
      if (removeAt(position)) {
        removed.add(position.element());
      }
    }
    observer.discarded(removed);
  }

  @Override
  public boolean remove(@Nullable Object element) {
    Object removed =
        element == null ? null : channel.removeFirstMatch(stored -> element.equals(unwrap(stored)));
    if (element != null && removed == null) {
      for (Position position : inAnnex(Integer.MAX_VALUE)) {
        if (element.equals(unwrap(position.element())) && removeAt(position)) {
          removed = position.element();
          break;
        }
      }
    }
    if (removed != null) {
      observer.taken(removed);
    }
    return removed != null;
  }

  @Override
  public boolean removeIf(Predicate<? super E> filter) {
    Objects.requireNonNull(filter, "filter");
    List<Object> removed = beginDiscard();
    try {
      for (Iterator<Position> all = positions(); all.hasNext(); ) {
        Position position = all.next();
        if (filter.test(unwrap(position.element())) && removeAt(position)) {
          removed.add(position.element());
        }
      }
    } finally {
      observer.discarded(removed);
    }
    return !removed.isEmpty();
  }

  @Override
  public boolean removeAll(Collection<?> unwanted) {
    return removeIf(unwanted::contains);
  }

  @Override
  public boolean retainAll(Collection<?> wanted) {
    return removeIf(Predicate.not(wanted::contains));
  }

  /** A pool has to cancel what is removed, so with a full heap this fails before any removal. */
  private List<Object> beginDiscard() {
    if (observer != QueueObserver.NONE && !isEmpty()) {
      HeapGuard.check();
    }
    return new ArrayList<>();
  }

  @Override
  public Iterator<E> iterator() {
    return QueueViews.iterator(positions(), position -> unwrap(position.element()), this::discard);
  }

  private void discard(Position position) {
    if (removeAt(position)) {
      observer.discarded(List.of(position.element()));
    }
  }

  @Override
  public Spliterator<E> spliterator() {
    return Spliterators.spliterator(
        this, Spliterator.ORDERED | Spliterator.NONNULL | Spliterator.CONCURRENT);
  }

  // The annex holds the tasks in the lanes of a pool. They come after the other elements.

  private List<Position> inAnnex(int atMost) {
    Channel.Annex annex = channel.annex();
    return annex == null
        ? List.of()
        : annex.elements(atMost).stream().map(element -> new Position(element, annex, 0)).toList();
  }

  private Iterator<Position> positions() {
    if (channel.annex() == null) {
      return channel.positions();
    }
    List<Position> all = new ArrayList<>();
    channel.positions().forEachRemaining(all::add);
    all.addAll(inAnnex(Integer.MAX_VALUE));
    return all.iterator();
  }

  private boolean removeAt(Position position) {
    return position.container() instanceof Channel.Annex annex
        ? annex.remove(position.element())
        : channel.remove(position);
  }

  private @Nullable Object firstInAnnex() {
    Channel.Annex annex = channel.annex();
    List<?> first = annex == null ? null : annex.elements(1);
    return first == null || first.isEmpty() ? null : first.get(0);
  }

  private @Nullable Object removeFromAnnex() {
    Channel.Annex annex = channel.annex();
    Object first = firstInAnnex();
    while (annex != null && first != null && !annex.remove(first)) {
      first = firstInAnnex();
    }
    return first;
  }

  private boolean reportIfAdded(E element, boolean added) {
    if (added) {
      HandlerCall.taskArrived(this, element);
      observer.added();
    }
    return added;
  }

  private E reportTaken(Object element) {
    observer.taken(element);
    return unwrap(element);
  }

  @SuppressWarnings("unchecked") // Only an E goes in, wrapped or not.
  private E unwrap(Object element) {
    return (E) Wrapper.unwrap(element);
  }
}
