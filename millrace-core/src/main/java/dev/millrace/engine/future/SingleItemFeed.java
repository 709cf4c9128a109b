package dev.millrace.engine.future;

import java.util.Iterator;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each item a task of its own, and reads it just before that task is submitted. So no item is
 * read ahead, and each gets the context that the source has left on the calling thread.
 */
final class SingleItemFeed<T extends @Nullable Object> implements Feed<T> {
  private final Iterator<? extends T> source;

  SingleItemFeed(Iterator<? extends T> source) {
    this.source = source;
  }

  @Override
  public @Nullable Portion<T> next() {
    return source.hasNext() ? new Item<>(source.next()) : null;
  }

  @Override
  public boolean mayNeedTask() {
    return true;
  }

  private static final class Item<T extends @Nullable Object> implements Portion<T> {
    private final T item;

    Item(T item) {
      this.item = item;
    }

    @Override
    public void run(Consumer<? super T> action, BooleanSupplier stopped) {
      action.accept(item);
    }

    @Override
    public String toString() {
      return Feed.nameOf(item);
    }
  }
}
