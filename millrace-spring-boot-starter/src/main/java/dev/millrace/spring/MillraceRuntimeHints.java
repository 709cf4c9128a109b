package dev.millrace.spring;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.spring.internal.executor.PoolFactories;
import dev.millrace.spring.internal.properties.MillraceProperties;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.scheduling.annotation.AbstractAsyncConfiguration;
import org.springframework.scheduling.concurrent.ConcurrentTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells a native image what the starter reaches by reflection. */
final class MillraceRuntimeHints implements RuntimeHintsRegistrar {
  private static final String ENDPOINT = "org.springframework.boot.actuate.endpoint.Operation";

  /** The optional types that the starter looks for by name. */
  private static final List<String> LOOKED_FOR =
      List.of(
          "dev.millrace.monitor.Console",
          "dev.millrace.monitor.Monitor",
          "org.slf4j.MDC",
          "org.springframework.boot.web.server.WebServerFactory",
          "org.springframework.web.servlet.DispatcherServlet",
          "org.springframework.web.servlet.config.annotation.WebMvcConfigurer");

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    ReflectionHints reflection = hints.reflection();
    var records = new BindingReflectionHintsRegistrar();

    // No bean has the options, so Boot does not know of them. A refresh compares their components.
    BindableRuntimeHintsRegistrar.forTypes(MillraceProperties.class).registerHints(hints);
    records.registerReflectionHints(reflection, MillraceProperties.class);

    if (ClassUtils.isPresent(ENDPOINT, loader)) {
      // Two operations declare only that they return some body.
      records.registerReflectionHints(
          reflection,
          MillraceEndpoint.Pool.class,
          MillraceEndpoint.Watched.class,
          MillraceEndpoint.Changes.class,
          MillraceEndpoint.Refusal.class);
    }

    // For SpringFields. It copies all of a bean's fields, whichever this version of Spring has.
    for (Class<?> type :
        List.of(
            ThreadPoolTaskExecutor.class,
            ThreadPoolTaskScheduler.class,
            ConcurrentTaskExecutor.class,
            AbstractAsyncConfiguration.class)) {
      ReflectionUtils.doWithFields(
          type, reflection::registerField, field -> !Modifier.isStatic(field.getModifiers()));
    }

    // ExistingPool's proxy calls the public methods, and DestroyMethods looks for two of them.
    PoolFactories.generateProxyClass();
    Stream.of(MillraceExecutor.class, MillraceScheduler.class, AsyncTaskExecutor.class)
        .flatMap(type -> Stream.of(type.getMethods()))
        .forEach(method -> reflection.registerMethod(method, ExecutableMode.INVOKE));

    // A pool or a lane that is first named at run time has no generated code.
    Stream.of(PoolFactories.class.getDeclaredMethods())
        .forEach(method -> reflection.registerMethod(method, ExecutableMode.INVOKE));

    LOOKED_FOR.forEach(name -> reflection.registerTypeIfPresent(loader, name, type -> {}));
  }
}
