package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.aot.AotService;
import dev.millrace.spring.internal.executor.PoolFactories;
import dev.millrace.spring.internal.properties.MillraceProperties;
import dev.millrace.spring.internal.report.WatchedFigures;
import dev.millrace.stats.SettingsChange;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.scheduling.annotation.AbstractAsyncConfiguration;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.CustomizableThreadCreator;

/** The output of Spring's AOT processor: its hints for a native image, and its code on the JVM. */
class AotTest {
  private static final String SERVICE = AotService.class.getName();

  @TempDir static Path folder;

  @BeforeAll
  static void processAheadOfTime() throws Exception {
    Files.writeString(
        folder.resolve("application.properties"),
        """
        server.address=127.0.0.1
        server.port=0
        spring.task.execution.mode=force
        management.endpoints.web.exposure.include=millrace
        millrace.monitor.enabled=true
        millrace.tomcat.isolate-routes=true
        millrace.settings.file=mounted.yaml
        millrace.pools.mail-executor.run-timeout=1m
        millrace.pools.reports.threads=2
        millrace.pools.orders.threads=1
        millrace.lanes.orders.partner.max-concurrency=1
        """);
    // As on a build server, the settings file is not there.
    new Jvm(folder)
        .run(
            SpringApplicationAotProcessor.class.getName(),
            SERVICE,
            "sources",
            "resources",
            "classes",
            "shop",
            "service");
  }

  @Test
  void applicationRunsFromItsGeneratedCodeWithEachPoolOnce() throws Exception {
    compileGeneratedSources();
    Files.writeString(
        folder.resolve("mounted.yaml"), "millrace.pools: {orders.threads: 3, late.threads: 1}");

    String output =
        new Jvm(folder)
            .with(folder.resolve("classes") + File.pathSeparator + folder.resolve("resources"))
            .run("-Dspring.aot.enabled=true", SERVICE);

    assertThat(output)
        .contains("generated: true", "ran on: mail-1 orders-1 reports-1", "monitors: 1")
        .contains(
            "pools: [applicationTaskExecutor, late, mailExecutor, orders, reports, taskScheduler,"
                + " tomcat]")
        .contains(
            "watched: [legacy]", "Work.mail", "Work.sweep", "\"max-threads\":\"3\"", "closed");
  }

  private static void compileGeneratedSources() throws IOException {
    Path classes = folder.resolve("classes");
    String classPath = System.getProperty("java.class.path") + File.pathSeparator + classes;
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", classPath, "-d", classes.toString()));
    try (Stream<Path> files = Files.walk(folder.resolve("sources"))) {
      files.filter(Files::isRegularFile).map(Path::toString).forEach(arguments::add);
    }
    var errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(String[]::new));
    assertThat(status).as("javac's status after %s", errors.toString(UTF_8)).isZero();
  }

  /** Returns a type's entry in the metadata, whose file and layout differ between Boot 3 and 4. */
  private static String hintsFor(Class<?> type) throws IOException {
    Path metadata = folder.resolve("resources/META-INF/native-image/shop/service");
    Path old = metadata.resolve("reflect-config.json");
    Path file = Files.exists(old) ? old : metadata.resolve("reachability-metadata.json");
    JsonNode root = new ObjectMapper().readTree(file.toFile());
    for (JsonNode entry : root.isArray() ? root : root.get("reflection")) {
      if (entry.path(root.isArray() ? "name" : "type").asText().equals(type.getName())) {
        return entry.toString();
      }
    }
    return "";
  }

  @Test
  void optionsCanBeBoundAndCompared() throws IOException {
    assertThat(hintsFor(MillraceProperties.class)).contains("\"<init>\"", "\"settings\"");
    assertThat(hintsFor(MillraceProperties.Tomcat.class)).contains("\"<init>\"", "isolateRoutes");
    assertThat(hintsFor(MillraceProperties.Webhook.class)).contains("\"<init>\"", "sharedBy");
  }

  @Test
  void everyAnswerOfTheEndpointCanBeWritten() throws IOException {
    assertThat(hintsFor(WatchedFigures.class)).contains("threadLimit");
    assertThat(hintsFor(SettingsChange.class)).contains("\"from\"");
    assertThat(hintsFor(MillraceEndpoint.Refusal.class)).contains("\"error\"");
  }

  @Test
  void beansThatAreMadeAtRunTimeNeedNoNewClass() throws IOException {
    assertThat(folder.resolve("classes/dev/millrace"))
        .isDirectoryContaining("glob:**/MillraceExecutor$$SpringCGLIB$$0.class");
    assertThat(hintsFor(AsyncTaskExecutor.class)).contains("submitCompletable");
    assertThat(hintsFor(PoolFactories.class)).contains("namedPool");
  }

  @Test
  void fieldsThatAdoptionCopiesCanBeReached() throws IOException {
    assertThat(hintsFor(ThreadPoolTaskExecutor.class)).contains("\"taskDecorator\"");
    assertThat(hintsFor(ThreadPoolTaskScheduler.class)).contains("\"errorHandler\"");
    assertThat(hintsFor(ExecutorConfigurationSupport.class))
        .contains("\"rejectedExecutionHandler\"");
    assertThat(hintsFor(CustomizableThreadCreator.class)).contains("\"threadCount\"");
    assertThat(hintsFor(AbstractAsyncConfiguration.class)).contains("\"executor\"");
  }
}
