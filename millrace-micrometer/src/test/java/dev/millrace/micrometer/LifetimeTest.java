package dev.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.MillraceExecutor;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.ref.WeakReference;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class LifetimeTest extends MeteredPools {
  @Test
  void allPoolsMeansPresentAndFutureOnes() {
    pool("present", 1);

    bind(new MillraceMetrics());
    pool("future", 1);

    assertThat(metersOf("present")).isNotEmpty().hasSameSizeAs(metersOf("future"));
  }

  @Test
  void scopeChoosesAmongPresentAndFuturePools() {
    pool("our-present", 1);
    pool("their-present", 1);

    bind(new MillraceMetrics(pool -> pool.name().startsWith("our-")));
    pool("our-future", 1);
    pool("their-future", 1);

    assertThat(registry.getMeters())
        .filteredOn(meter -> !meter.getId().getName().equals("millrace.settings.refused"))
        .map(meter -> meter.getId().getTag("name"))
        .containsOnly("our-present", "our-future");
  }

  @Test
  void onePoolMeansNoOther() {
    pool("present", 1);

    bind(new MillraceMetrics(pool("orders", 1)));
    pool("future", 1);

    assertThat(registry.getMeters()).isNotEmpty().hasSameElementsAs(metersOf("orders"));
  }

  @Test
  void metersStayWhileThePoolDrainsAndLeaveWhenItTerminates() throws Exception {
    bind(new MillraceMetrics());
    MillraceExecutor pool = pool("orders", 1);
    occupy(pool);

    pool.shutdown();
    assertThat(orders("executor_active_threads")).isEqualTo(1);
    gate.complete(null);
    pool.close();

    assertThat(metersOf("orders")).isEmpty();
    assertThat(registry.scrape()).doesNotContain("orders");
  }

  @Test
  void terminatedPoolGetsNoMeters() {
    MillraceExecutor pool = pool("orders", 1);
    pool.close();

    bind(new MillraceMetrics(pool));

    assertThat(registry.getMeters()).isEmpty();
  }

  @Test
  void abandonedPoolIsCollectedAndItsMetersLeaveAtTheNextScrape() {
    bind(new MillraceMetrics());
    MillraceExecutor pool = MillraceExecutor.builder("orders").build();
    bind(new MillraceMetrics(pool));
    assertThat(orders("executor_queued_tasks")).isEqualTo(pool.getQueue().size());

    pool = null;

    collectUntilOrdersHasNoMeters();
  }

  @Test
  void metersOutliveABinderThatNobodyHolds() throws Exception {
    MillraceExecutor pool = pool("orders", 1);
    new MillraceMetrics(pool).bindTo(registry);

    System.gc();
    run(pool, 1);

    eventually(() -> assertThat(outcome("succeeded")).isEqualTo(1));
    assertThat(orders("executor_pool_size_threads")).isEqualTo(1);
  }

  @Test
  void closingRemovesTheMetersFromEveryRegistryAndLetsGoOfIt() throws Exception {
    MillraceExecutor pool = pool("orders", 1);
    MillraceMetrics binder = bind(new MillraceMetrics());
    MeterRegistry second = new SimpleMeterRegistry();
    binder.bindTo(second);
    assertThat(second.getMeters()).isNotEmpty().hasSameSizeAs(registry.getMeters());

    binder.close();
    pool("later", 1);
    run(pool, 1);

    assertThat(registry.getMeters()).isEmpty();
    assertThat(second.getMeters()).isEmpty();
    assertThatIllegalStateException().isThrownBy(() -> binder.bindTo(registry));
    WeakReference<MeterRegistry> weak = new WeakReference<>(second);
    second = null;
    eventually(
        () -> {
          System.gc();
          assertThat(weak.get()).isNull();
        });
  }

  @Test
  void livePoolsOfOneNameAreAddedUpAndNoCountFallsWhenOneEnds() throws Exception {
    bind(new MillraceMetrics());
    MillraceExecutor old = pool("orders", 2);
    MillraceExecutor replacement = pool("orders", 3);
    assertThat(orders("executor_pool_max_threads")).isEqualTo(5);
    run(old, 4);
    run(replacement, 1);

    old.close();

    assertThat(orders("executor_pool_max_threads")).isEqualTo(3);
    eventually(() -> assertThat(orders("executor_seconds_count")).isEqualTo(5));
    eventually(() -> assertThat(orders("executor_completed_tasks_total")).isEqualTo(5));
    assertThat(outcome("succeeded")).isEqualTo(5);
  }

  @Test
  void poolMadeAgainUnderItsNameStartsAfresh() throws Exception {
    bind(new MillraceMetrics());
    MillraceExecutor old = pool("orders", 2);
    run(old, 4);
    old.close();

    run(pool("orders", 3), 1);

    assertThat(orders("executor_pool_max_threads")).isEqualTo(3);
    eventually(() -> assertThat(outcome("succeeded")).isEqualTo(1));
  }

  @Test
  void poolThatEndsNeverTakesItsSuccessorsMeters() throws Exception {
    MillraceExecutor closer = pool("closer", 1);
    MillraceExecutor current = pool("orders", 1);
    bind(new MillraceMetrics());
    int all = metersOf("orders").size();

    for (int i = 0; i < 100; i++) {
      Future<?> closing = closer.submit(current::close);
      current = pool("orders", 1);
      closing.get();
      assertThat(metersOf("orders")).hasSize(all);
    }
  }

  @Test
  void poolOfTwoBindersIsCountedOnceAndStaysUntilBothClose() throws Exception {
    MillraceExecutor pool = pool("orders", 2);
    MillraceMetrics first = bind(new MillraceMetrics());
    MillraceMetrics second = bind(new MillraceMetrics(pool));
    run(pool, 3);
    assertThat(orders("executor_idle_seconds_count")).isEqualTo(3);
    assertThat(orders("executor_pool_max_threads")).isEqualTo(2);

    first.close();
    run(pool, 1);
    assertThat(orders("executor_idle_seconds_count")).isEqualTo(4);

    second.close();
    assertThat(metersOf("orders")).isEmpty();
  }

  @Test
  void registryThatRefusesAMeterIsLeftWithNone() {
    Meter inTheWay = registry.counter("executor", "name", "orders");
    MillraceMetrics binder = new MillraceMetrics(pool("orders", 1));

    assertThatIllegalArgumentException().isThrownBy(() -> bind(binder));

    assertThat(metersOf("orders")).containsExactly(inTheWay);
  }

  @Test
  void blankNameAndOurOwnTagsAreRefused() {
    MillraceExecutor pool = pool("orders", 1);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> new MillraceMetrics(pool, " ", Tags.empty()))
        .withMessageContaining("blank");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new MillraceMetrics(Tags.of("outcome", "good")))
        .withMessageContaining("\"outcome\"");
  }
}
