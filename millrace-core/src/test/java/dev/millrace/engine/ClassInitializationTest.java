package dev.millrace.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.testing.ClassFiles;
import dev.millrace.testing.ForkedJvm;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A class whose static initializer fails on a full heap or stack stays broken. So each class of the
 * engine that has one is initialized with a JVM's first pool, or is named in a call of {@code
 * Preload}. Enums, switches over enums, {@code assert} and computed constants all give a class one.
 */
class ClassInitializationTest {
  private static final Pattern INITIALIZED =
      Pattern.compile("Initializing 'dev/millrace/engine/(?:\\w+/)*([\\w$]+)'");
  private static final Pattern BY_THREAD =
      Pattern.compile("\\[(\\d+) *] \\d+ Initializing '([^']+)' ?(\\(no method\\))?");
  private static final Pattern PRELOAD_CALL =
      Pattern.compile("\\b(?:initialize|beforeFirstUse)\\(([^;{]+)\\);");
  private static final Pattern CLASS_LITERAL = Pattern.compile("([\\w.]+)\\.class(?!\\.)");
  private static final Pattern WHOLE_NEST = Pattern.compile("(\\w+)\\.class\\.getNestMembers");

  /** AgentContext initializes it, but only under a tracing agent, and nothing else uses it. */
  private static final String ONLY_UNDER_AN_AGENT = "AgentContext$JdkPools";

  @ParameterizedTest
  @ValueSource(strings = {"builder", "constructor", "scheduler"})
  void everyStaticInitializerRunsWithTheFirstPoolOrIsPreloaded(String kind) throws Exception {
    Set<String> late = withStaticInitializer();
    assertThat(late).contains("Outcome", "PoolLog$Topic");

    String log =
        ForkedJvm.run(FirstPool.class, List.of("-Xlog:class+init=info"), kind).outputOfSuccess();
    late.removeAll(matches(INITIALIZED, log));
    late.remove(ONLY_UNDER_AN_AGENT);
    for (String arguments : argumentsOfPreloadCalls()) {
      for (String literal : matches(CLASS_LITERAL, arguments)) {
        // A literal may name a nested class without the class around it.
        late.removeIf(type -> ("$" + type).endsWith("$" + literal.replace('.', '$')));
      }
      for (String host : matches(WHOLE_NEST, arguments)) {
        late.removeIf(type -> (type + "$").startsWith(host + "$"));
      }
    }

    assertThat(late)
        .as("Name these in Warmup or in a call of Preload, or remove their static initializers")
        .isEmpty();
  }

  /** This covers the JDK's classes too, which differ from one version of it to the next. */
  @Test
  @EnabledOnJre({JRE.JAVA_17, JRE.JAVA_25})
  void callerWithAShortStackRunsNoStaticInitializer() throws Exception {
    String log =
        ForkedJvm.run(ShortStackCalls.class, List.of("-Xint", "-Xlog:class+init:stdout:tid"))
            .outputOfSuccess();
    List<MatchResult> between =
        BY_THREAD
            .matcher(log)
            .results()
            .dropWhile(line -> !line.group(2).endsWith("ShortStackCalls$Begin"))
            .takeWhile(line -> !line.group(2).endsWith("ShortStackCalls$End"))
            .toList();

    assertThat(between)
        .filteredOn(line -> line.group(1).equals(between.get(0).group(1)))
        .hasSizeGreaterThan(10)
        .filteredOn(line -> line.group(3) == null)
        .map(line -> line.group(2))
        .filteredOn(name -> !name.contains("+0x")) // A hidden class is made anew after a failure.
        .as("Name these in Warmup or in a call of Preload")
        .isEmpty();
  }

  private static Set<String> withStaticInitializer() throws IOException, URISyntaxException {
    Path classes = ClassFiles.folderOf(Engine.class);
    Set<String> found = new TreeSet<>();
    for (Path file : filesIn(classes.resolve("dev/millrace/engine"))) {
      if (Files.readString(file, ISO_8859_1).contains("<clinit>")) {
        found.add(file.getFileName().toString().replace(".class", ""));
      }
    }
    return found;
  }

  private static List<String> argumentsOfPreloadCalls() throws IOException {
    List<String> found = new ArrayList<>();
    for (Path file : filesIn(Path.of("src/main/java/dev/millrace"))) {
      found.addAll(matches(PRELOAD_CALL, Files.readString(file, ISO_8859_1)));
    }
    return found;
  }

  private static List<Path> filesIn(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).toList();
    }
  }

  private static List<String> matches(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1)).toList();
  }

  static final class FirstPool {
    public static void main(String[] arguments) {
      var unused =
          switch (arguments[0]) {
            case "builder" -> Pools.fixed("first", 1);
            case "scheduler" -> new MillraceScheduler(1);
            default -> new MillraceExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
          };
      Runtime.getRuntime().halt(0);
    }
  }
}
