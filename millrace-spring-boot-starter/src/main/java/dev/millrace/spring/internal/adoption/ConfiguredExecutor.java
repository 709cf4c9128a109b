package dev.millrace.spring.internal.adoption;

import static dev.millrace.spring.internal.context.ContextPools.ASYNC_CONFIGURER;

import dev.millrace.settings.SettingsException;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.AbstractAsyncConfiguration;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.function.SingletonSupplier;

/**
 * The executor of an {@code AsyncConfigurer}. It need not be a bean, and each call of the
 * configurer may make another, so it is taken from Spring's own call.
 */
final class ConfiguredExecutor {
  private final OwnPools own;
  private final StartupReport report;

  // Written during start-up. An early call of an async method may set the second from any thread.
  private volatile @Nullable Supplier<Executor> shared;
  private volatile @Nullable Executor notAdopted;
  private volatile @Nullable String failure;

  ConfiguredExecutor(OwnPools own, StartupReport report) {
    this.own = own;
    this.report = report;
  }

  /** Takes the place of the supplier through which Spring calls the configurer. */
  void intercept(AbstractAsyncConfiguration configuration) {
    try {
      Supplier<?> springs = SpringFields.read(configuration, "executor", Supplier.class);
      if (springs != null) {
        shared = SingletonSupplier.of(() -> adoptIfWanted((Executor) springs.get()));
        SpringFields.write(configuration, "executor", shared);
      }
    } catch (IllegalStateException unreadable) {
      failure = unreadable.getMessage();
    }
  }

  private @Nullable Executor adoptIfWanted(@Nullable Executor executor) {
    if (executor instanceof ThreadPoolTaskExecutor
        && SpringFields.read(executor, "beanName", String.class) == null
        && SpringFields.read(executor, "executor", Executor.class) != null) {
      Adoption adoption = own.adopt(ASYNC_CONFIGURER, executor);
      if (adoption != null) {
        adoption.copy().initialize();
        adoption.redirect();
        adoption.endFirstPoolWithCopy();
        return (Executor) adoption.copy();
      }
    }
    notAdopted = executor;
    return executor;
  }

  /** Has the configurer called now. Spring would do that at the first call of an async method. */
  void create() {
    Supplier<Executor> supplier = shared;
    try {
      if (supplier != null) {
        Executor unused = supplier.get();
      }
    } catch (SettingsException refused) {
      throw refused;
    } catch (RuntimeException fromConfigurer) {
      failure = "getAsyncExecutor() threw " + fromConfigurer;
    }
  }

  /** Watches the executor, unless it is one of the beans. */
  void review(Collection<Object> beans) {
    Executor executor = notAdopted;
    String why = failure;
    if (why != null) {
      report.leftAlone(ASYNC_CONFIGURER, why);
    } else if (executor != null && beans.stream().noneMatch(bean -> bean == executor)) {
      own.watch(ASYNC_CONFIGURER, executor, null);
    }
  }
}
