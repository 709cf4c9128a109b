package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceScheduler;
import dev.millrace.testing.PoolExtension;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a program that names the JDK's class, or extends it, relies on. */
class DropInTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  @Test
  void everyPublicMethodOfTheJdkClassIsOverridden() throws NoSuchMethodException {
    List<Method> inherited = new ArrayList<>();
    for (Method method : ScheduledThreadPoolExecutor.class.getMethods()) {
      Method ours = MillraceScheduler.class.getMethod(method.getName(), method.getParameterTypes());
      Class<?> owner = ours.getDeclaringClass();
      if (owner != Object.class && owner.getPackageName().startsWith("java.")) {
        inherited.add(method);
      }
    }

    assertThat(inherited).isEmpty();
  }

  @Test
  void nothingThatTheJdkLeavesOpenIsFinal() {
    Set<String> jdkNames = new HashSet<>();
    for (Class<?> c = ScheduledThreadPoolExecutor.class; c != Object.class; c = c.getSuperclass()) {
      Stream.of(c.getDeclaredMethods()).map(Method::getName).forEach(jdkNames::add);
    }

    assertThat(MillraceScheduler.class).isNotFinal();
    assertThat(MillraceScheduler.class.getDeclaredMethods())
        .filteredOn(method -> jdkNames.contains(method.getName()))
        .isNotEmpty()
        .noneMatch(method -> Modifier.isFinal(method.getModifiers()));
  }

  @Test
  void theJdksFourConstructorsKeepTheirArguments() {
    ThreadFactory factory = Thread::new;
    RejectedExecutionHandler handler = new ThreadPoolExecutor.DiscardPolicy();
    var withFactory = pools.manage(new MillraceScheduler(1, factory));
    var withHandler = pools.manage(new MillraceScheduler(1, handler));
    var withBoth = pools.manage(new MillraceScheduler(1, factory, handler));

    assertThat(List.of(withFactory, withBoth)).allMatch(s -> s.getThreadFactory() == factory);
    assertThat(List.of(withHandler, withBoth))
        .allMatch(s -> s.getRejectedExecutionHandler() == handler);
    assertThat(pools.manage(new MillraceScheduler(7)).getCorePoolSize()).isEqualTo(7);
  }

  @Test
  void executeAndSubmitGoThroughTheOverridableSchedule() throws Exception {
    List<String> calls = new ArrayList<>();
    MillraceScheduler scheduler =
        new MillraceScheduler(1) {
          @Override
          public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            calls.add("runnable " + delay);
            return super.schedule(task, delay, unit);
          }

          @Override
          public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
            calls.add("callable " + delay);
            return super.schedule(task, delay, unit);
          }
        };
    pools.manage(scheduler);

    scheduler.execute(NOTHING);
    scheduler.submit(NOTHING);
    scheduler.submit(() -> 1);
    scheduler.submit(NOTHING, 1).get();

    assertThat(calls).containsExactly("runnable 0", "runnable 0", "callable 0", "callable 0");
  }

  @Test
  void futureThatAStockPolicyDropsIsCancelled() {
    for (RejectedExecutionHandler stock :
        List.of(
            new ThreadPoolExecutor.DiscardPolicy(),
            new ThreadPoolExecutor.DiscardOldestPolicy(),
            new ThreadPoolExecutor.CallerRunsPolicy())) {
      var scheduler = pools.manage(new MillraceScheduler(1, stock));
      scheduler.shutdown();

      assertThat(scheduler.schedule(NOTHING, 1, HOURS).isCancelled()).isTrue();
      assertThat(scheduler.stats().dropped()).isOne();
    }
  }
}
