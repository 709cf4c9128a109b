package dev.millrace.engine.future;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The results of one call of {@code map}, in the order of their items. The consumer's thread adds a
 * page for each run of items that it reads, and takes the results. Tasks fill in the pages.
 *
 * <p>A place is empty, holds a result, and is empty again once that has been taken. Every page but
 * the last has an item for each of its places.
 */
final class Results<R extends @Nullable Object> {
  /** The places of some consecutive results. The page itself stands for a null result. */
  static final class Page {
    private final AtomicReferenceArray<@Nullable Object> places;

    private Page(int length) {
      places = new AtomicReferenceArray<>(length);
    }

    /** A volatile write, paired with the read that the consumer makes before it parks. */
    void put(int position, @Nullable Object result) {
      places.set(position, result == null ? this : result);
    }

    private boolean has(int position) {
      return places.get(position) != null;
    }
  }

  private final Queue<Page> later = new ArrayDeque<>();

  /** Where the next result belongs. Null until that page has been added. */
  private @Nullable Page page;

  private int position;
  private long taken;

  Page addPage(int length) {
    Page added = new Page(length);
    if (page == null) {
      page = added;
    } else {
      later.add(added);
    }
    return added;
  }

  long taken() {
    return taken;
  }

  boolean isNextReady() {
    return page != null && page.has(position);
  }

  /** Returns a test of the result that is next now, which any thread may make. */
  BooleanSupplier nextIsReady() {
    Page itsPage = page;
    int itsPosition = position;
    return () -> itsPage != null && itsPage.has(itsPosition);
  }

  /** Removes the next result, which must be ready. */
  @SuppressWarnings({"unchecked", "NullAway"}) // It came from the function.
  R take() {
    Page from = Objects.requireNonNull(page);
    Object result = from.places.getPlain(position);
    from.places.setPlain(position, null);
    taken++;
    if (++position == from.places.length()) {
      page = later.poll();
      position = 0;
    }
    return result == from ? null : (R) result;
  }
}
