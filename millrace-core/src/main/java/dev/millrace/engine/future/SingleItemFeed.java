package dev.millrace.engine.future;

import org.jspecify.annotations.Nullable;

/**
 * Gives each item a task of its own, and reads it just before that task is submitted. So no item is
 * read ahead, and each gets the context that the source has left on the calling thread.
 */
final class SingleItemFeed<T extends @Nullable Object> implements Feed<T> {
  private final Source<T> source;
  private final @Nullable Results<?> results;

  SingleItemFeed(Source<T> source, @Nullable Results<?> results) {
    this.source = source;
    this.results = results;
  }

  @Override
  public @Nullable Portion<T> next(long limit, boolean hasRoom) {
    if (!hasRoom || source.count() >= limit) {
      return null;
    }
    T item = source.next();
    return source.isEnd(item) ? null : new Item(item, results == null ? null : results.addPage(1));
  }

  @Override
  public boolean mayNeedTask() {
    return true;
  }

  @Override
  public boolean sharesTasks() {
    return false;
  }

  private final class Item implements Portion<T> {
    private final T item;
    private final Results.@Nullable Page page;

    Item(T item, Results.@Nullable Page page) {
      this.item = item;
      this.page = page;
    }

    @Override
    public void run(Runner<T> runner) {
      runner.runItem(item, page, 0);
    }

    @Override
    public String toString() {
      return source.nameOf(item);
    }
  }
}
