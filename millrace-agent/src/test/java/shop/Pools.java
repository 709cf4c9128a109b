package shop;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;

/** Pools that are made in different ways, each by a class of its own. */
public final class Pools {
  private static final List<Object> KEPT = new ArrayList<>();

  private Pools() {}

  static class Subclass extends ThreadPoolExecutor {
    Subclass() {
      super(1, 1, 1, SECONDS, new LinkedBlockingQueue<>());
    }
  }

  /** Its getter fails until its constructor has ended. */
  static final class SlowToMake extends Subclass {
    private final BlockingQueue<Runnable> queue;

    SlowToMake() throws InterruptedException {
      Thread.sleep(1_200); // Longer than the agent waits for a constructor.
      queue = super.getQueue();
    }

    @Override
    public BlockingQueue<Runnable> getQueue() {
      return Objects.requireNonNull(queue);
    }
  }

  static final class Fixed {
    final Object pool = Executors.newFixedThreadPool(2);
  }

  static final class Timers {
    final Object pool = Executors.newSingleThreadScheduledExecutor();
  }

  static final class OfSubclass {
    final Object pool = new Subclass();
  }

  static final class InLambda {
    final Supplier<Object> maker = () -> Executors.newCachedThreadPool();
    final Object pool = maker.get();
  }

  static final class ByReference {
    final Object pool = Optional.empty().orElseGet(Executors::newCachedThreadPool);
  }

  static final class ByReflection {
    final Object pool;

    ByReflection() throws ReflectiveOperationException {
      pool = Subclass.class.getDeclaredConstructor().newInstance();
    }
  }

  static final class InAnonymous {
    final Object pool =
        new Supplier<Object>() {
          @Override
          public Object get() {
            return new ScheduledThreadPoolExecutor(1) {};
          }
        }.get();
  }

  static final class OfSlow {
    final Object pool;

    OfSlow() throws InterruptedException {
      pool = new SlowToMake();
    }
  }

  static void make() throws InterruptedException, ReflectiveOperationException {
    KEPT.addAll(
        List.of(
            new Fixed(),
            new Timers(),
            new OfSubclass(),
            new InLambda(),
            new ByReference(),
            new ByReflection(),
            new InAnonymous(),
            new OfSlow()));
  }

  static void leak() {
    for (int i = 0; i < 700; i++) {
      KEPT.add(new Subclass());
    }
  }

  static void dropAll() {
    KEPT.clear();
    System.gc();
  }

  static void makeFixed() {
    KEPT.add(new Fixed());
  }

  static void endFixed() {
    ((ExecutorService) ((Fixed) KEPT.get(0)).pool).shutdown();
  }
}
