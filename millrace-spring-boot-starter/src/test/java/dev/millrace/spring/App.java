package dev.millrace.spring;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;

/** A Boot application that a test puts together and starts. */
final class App {
  /** What an application runs on. A test that passes on both shows that nothing has changed. */
  enum On {
    PLAIN_BOOT,
    MILLRACE
  }

  /** Only what Boot needs for tasks, which starts much faster than all of it. */
  @EnableAsync
  @Import(Jobs.class)
  @ImportAutoConfiguration({
    TaskExecutionAutoConfiguration.class,
    TaskSchedulingAutoConfiguration.class,
    LifecycleAutoConfiguration.class,
    MillraceAutoConfiguration.class
  })
  static class Small {}

  @EnableAsync
  @Import(Jobs.class)
  @EnableAutoConfiguration
  static class Whole {}

  @EnableScheduling
  static class Scheduling {}

  private final List<Class<?>> sources = new ArrayList<>(List.of(Small.class, Scheduling.class));
  private final Map<String, String> arguments = new HashMap<>();
  private final Map<String, Object> variables = new HashMap<>();
  private final List<Consumer<GenericApplicationContext>> preparations = new ArrayList<>();
  private final Consumer<ConfigurableApplicationContext> onStart;
  private WebApplicationType type = WebApplicationType.NONE;

  App(Consumer<ConfigurableApplicationContext> onStart) {
    this.onStart = onStart;
  }

  App on(On on) {
    String starter = MillraceAutoConfiguration.class.getName();
    return on == On.MILLRACE ? this : set("spring.autoconfigure.exclude=" + starter);
  }

  /** Gives it all of Boot's auto-configurations. */
  App whole() {
    sources.set(0, Whole.class);
    return this;
  }

  /** Makes it a whole web application on a free port of loopback. */
  App web() {
    type = WebApplicationType.SERVLET;
    return whole().with(Pages.class).set("server.address=127.0.0.1", "server.port=0");
  }

  App withoutScheduling() {
    sources.remove(Scheduling.class);
    return this;
  }

  App with(Class<?>... more) {
    sources.addAll(List.of(more));
    return this;
  }

  <T> App bean(String name, Class<T> type, T bean) {
    return prepare(context -> context.registerBean(name, type, () -> bean));
  }

  App prepare(Consumer<GenericApplicationContext> preparation) {
    preparations.add(preparation);
    return this;
  }

  /** Sets properties as on the command line, each as {@code key=value}. */
  App set(String... properties) {
    for (String property : properties) {
      arguments.put(property.substring(0, property.indexOf('=')), "--" + property);
    }
    return this;
  }

  App variable(String name, String value) {
    variables.put(name, value);
    return this;
  }

  ConfigurableApplicationContext start() {
    SpringApplication application = new SpringApplication(sources.toArray(Class<?>[]::new));
    application.setWebApplicationType(type);
    application.setBannerMode(Banner.Mode.OFF);
    application.setRegisterShutdownHook(false);
    String system = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    StandardEnvironment environment = new StandardEnvironment();
    environment
        .getPropertySources()
        .replace(system, new SystemEnvironmentPropertySource(system, variables));
    application.setEnvironment(environment);
    application.addInitializers(
        context -> preparations.forEach(it -> it.accept((GenericApplicationContext) context)));
    ConfigurableApplicationContext context =
        application.run(arguments.values().toArray(String[]::new));
    onStart.accept(context);
    return context;
  }
}
