package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.collected;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Background;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Threads;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** A builder pool's threads take nothing from whichever caller happened to start them. */
class ThreadInheritanceTest extends PoolFixture {
  @Test
  void workerTakesNoTraitOfItsStarter() {
    MillraceExecutor pool = open(builder());
    ThreadLocal<String> inheritable = new InheritableThreadLocal<>();
    ClassLoader loader = new ClassLoader() {};

    Background.run(
            () -> {
              inheritable.set("secret");
              Thread.currentThread().setContextClassLoader(loader);
              Thread.currentThread().setPriority(Thread.MIN_PRIORITY);
              pool.prestartCoreThread();
            })
        .join();

    eventually(() -> pool.getPoolSize() == 1);
    Thread worker = resultOf(pool.submit(Thread::currentThread));
    assertThat(resultOf(pool.submit(inheritable::get))).isNull();
    assertThat(worker.getContextClassLoader()).isNotSameAs(loader);
    assertThat(worker.getPriority()).isEqualTo(Thread.NORM_PRIORITY);
    assertThat(worker.isDaemon()).isFalse();
  }

  @Test
  void workerJoinsNoThreadGroupOfItsStarter() throws Exception {
    MillraceExecutor pool = open(builder());
    ThreadGroup group = new ThreadGroup("throw-away");
    FutureTask<Thread> start = new FutureTask<>(() -> pool.submit(Thread::currentThread).get());

    new Thread(group, start).start();

    assertThat(group.parentOf(start.get().getThreadGroup())).isFalse();
  }

  /** In a JVM of its own, the same caller starts the shared housekeeper too. */
  @Test
  void noThreadKeepsTheStartersClassLoaderAlive() throws Exception {
    assertThat(ForkedJvm.run(Redeploy.class, List.of()).outputOfSuccess()).contains("released");
  }

  static final class Redeploy {
    private static final ThreadLocal<Object> INHERITABLE = new InheritableThreadLocal<>();

    public static void main(String[] arguments) throws Exception {
      MillraceExecutor pool = builder().threads(1).daemon(true).runTimeout(NEVER).build();
      Gate gate = new Gate();

      Reference<ClassLoader> loader = executeFromThrowAwayCode(pool, gate);
      gate.awaitArrivals(1);
      eventually(() -> !Threads.named("millrace-housekeeper").isEmpty());

      collected(loader);
      System.out.println("released");
    }

    /** The caller's class is on the stack, where a new thread's access context would find it. */
    private static Reference<ClassLoader> executeFromThrowAwayCode(Executor pool, Runnable task)
        throws Exception {
      URL classes = Caller.class.getProtectionDomain().getCodeSource().getLocation();
      try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
        Runnable caller =
            loader
                .loadClass(Caller.class.getName())
                .asSubclass(Runnable.class)
                .getConstructor(Executor.class, Runnable.class)
                .newInstance(pool, task);
        Background.run(
                () -> {
                  INHERITABLE.set(loader);
                  Thread.currentThread().setContextClassLoader(loader);
                  caller.run();
                })
            .join();
        return new WeakReference<>(loader);
      }
    }
  }

  public record Caller(Executor pool, Runnable task) implements Runnable {
    @Override
    public void run() {
      pool.execute(task);
    }
  }
}
