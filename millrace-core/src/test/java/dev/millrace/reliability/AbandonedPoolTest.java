package dev.millrace.reliability;

import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.Await;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A {@code Pools.single} that nobody can reach ends its thread, and one in use does not. */
class AbandonedPoolTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = PoolExtension.uniqueName();

  private Reference<?> abandonAfter(Consumer<MillraceExecutor> use) {
    MillraceExecutor pool = Pools.single(name);
    use.accept(pool);
    return new WeakReference<>(pool);
  }

  @Test
  void noThreadIsLeftOfTwoHundred() throws Exception {
    assertThat(ForkedJvm.run(Abandoner.class, List.of()).outputOfSuccess()).contains("all ended");
  }

  @Test
  void runningAndQueuedTasksRunToTheirEnd() throws Exception {
    Gate gate = pools.gate();
    List<Future<String>> futures = new ArrayList<>();
    Reference<?> pool =
        abandonAfter(
            single -> {
              futures.add(single.submit(gate.thenReturn("running")));
              futures.add(single.submit(() -> "queued"));
              futures.add(single.supply(() -> "supplied"));
            });
    gate.awaitArrivals(1);

    Await.collected(pool);
    gate.open();

    assertThat(List.of(futures.get(0).get(), futures.get(1).get(), futures.get(2).get()))
        .containsExactly("running", "queued", "supplied");
    eventually("the thread ends", () -> !gate.threads().get(0).isAlive());
  }

  @Test
  void poolThatOnlyItsOwnTaskReachesStaysUsable() throws Exception {
    Gate gate = pools.gate();
    List<Future<Future<String>>> outer = new ArrayList<>();
    Reference<?> pool =
        abandonAfter(
            single ->
                outer.add(
                    single.submit(
                        () -> {
                          gate.run();
                          return single.submit(() -> "accepted");
                        })));
    gate.awaitArrivals(1);

    Await.collected(new WeakReference<>(new Object()));
    gate.open();

    assertThat(outer.get(0).get().get()).isEqualTo("accepted");
    Await.collected(pool);
    eventually("the thread ends", () -> !gate.threads().get(0).isAlive());
  }

  static final class Abandoner {
    private Abandoner() {}

    public static void main(String[] arguments) throws Exception {
      for (int i = 0; i < 200; i++) {
        Pools.single("abandoned").submit(() -> {}).get();
      }
      try {
        eventually(
            () -> {
              System.gc();
              return Thread.getAllStackTraces().keySet().stream()
                  .noneMatch(thread -> thread.getName().matches("(abandoned|millrace)-.*"));
            });
        System.out.println("all ended");
      } finally {
        Runtime.getRuntime().halt(0); // Threads that are left would keep the JVM.
      }
    }
  }
}
