package dev.millrace.internal.queue;

import java.util.Collection;
import java.util.Iterator;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Code shared by the {@code BlockingQueue} views. An exported one cannot extend a hidden class. */
public final class QueueViews {
  private QueueViews() {}

  /**
   * Moves up to {@code limit} elements, as {@code drainTo} does, and returns how many.
   *
   * @param moveFirst gives the first element to its argument and removes it, unless that throws;
   *     false if there is none
   */
  public static <E> int drain(
      Queue<E> source, Collection<? super E> target, int limit, Predicate<Consumer<E>> moveFirst) {
    if (Objects.requireNonNull(target, "target") == source) {
      throw new IllegalArgumentException("A queue cannot be drained into itself");
    }
    int drained = 0;
    while (drained < limit && moveFirst.test(target::add)) {
      drained++;
    }
    return drained;
  }

  /** Returns an iterator that maps each stored entry to the element that users see. */
  public static <S, E> Iterator<E> iterator(
      Iterator<S> stored, Function<S, E> visible, Consumer<S> remove) {
    return new Iterator<>() {
      private @Nullable S last;

      @Override
      public boolean hasNext() {
        return stored.hasNext();
      }

      @Override
      public E next() {
        last = stored.next();
        return visible.apply(last);
      }

      @Override
      public void remove() {
        if (last == null) {
          throw new IllegalStateException("Each remove() needs a next() before it");
        }
        remove.accept(last);
        last = null;
      }
    };
  }

  /** Clears the thread's interrupt status, and throws if it was set. */
  public static void throwIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }
}
