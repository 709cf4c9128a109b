package dev.millrace.engine.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.stats.PoolObserver;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ObserversTest {
  private final List<String> detached = new ArrayList<>();
  private final Observers observers =
      new Observers(new PoolTraits("observed", PoolTraits.QueueKind.WORK_QUEUE, true, false));

  private void add(String owner) {
    observers.add(
        owner,
        new PoolObserver() {
          @Override
          public void detached() {
            detached.add(owner);
          }
        });
  }

  @Test
  void eachIsDetachedOnceByItsOwnerOrByCloseOrOnArrivalAfterThat() {
    add("first");
    add("second");

    observers.remove("second");
    assertThat(detached).containsExactly("second");

    observers.close();
    observers.remove("first");
    add("late");
    assertThat(detached).containsExactly("second", "first", "late");
    assertThat(observers.current()).isEmpty();
  }
}
