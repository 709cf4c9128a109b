package dev.millrace.config;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.LaneOptions;
import dev.millrace.MillraceExecutor;
import dev.millrace.SchedulerBuilder;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps docs/options.md true to the builders. */
class OptionsPageTest {
  private static final Pattern CALL = Pattern.compile("`(\\w+)\\(([^)]*)\\)`");

  private static final Map<String, UnaryOperator<ExecutorBuilder>> SIZES_IN_CODE =
      Map.of(
          "Nothing", builder -> builder,
          "`autoSize(2, 4)`", builder -> builder.autoSize(2, 4),
          "`threads(2, 4)`", builder -> builder.threads(2, 4),
          "`threads(4)`", builder -> builder.threads(4));

  static Stream<Arguments> builders() {
    return Stream.of(
        Arguments.of("Executor", ExecutorBuilder.class),
        Arguments.of("Scheduler", SchedulerBuilder.class),
        Arguments.of("Lane", LaneOptions.class));
  }

  @ParameterizedTest
  @MethodSource("builders")
  void tableHasEveryOptionOfItsBuilderAndNoOther(String heading, Class<?> builder)
      throws IOException {
    Set<String> listed =
        table(heading).stream()
            .flatMap(row -> CALL.matcher(row.get(0)).results())
            .map(call -> call.group(1) + "/" + countArguments(call.group(2)))
            .collect(toSet());

    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(
            Arrays.stream(builder.getMethods())
                .filter(method -> method.getReturnType() == builder)
                .map(OptionsPageTest::signature)
                .collect(toSet()));
  }

  static List<List<String>> sizingRows() throws IOException {
    return table("When a pool sizes itself");
  }

  @ParameterizedTest
  @MethodSource("sizingRows")
  void poolSizesItselfWhenThePageSaysSo(List<String> row, @TempDir Path dir) throws IOException {
    String keys = row.get(1).equals("Nothing") ? "keep-alive: 1m" : row.get(1).replace("`", "");
    Path file = dir.resolve("pools.yaml");
    Files.writeString(file, "millrace: {pools: {sized: {" + keys + "}}}");

    try (SettingsFile settings = SettingsFile.follow(file);
        MillraceExecutor pool =
            SIZES_IN_CODE.get(row.get(0)).apply(settings.executor("sized")).build()) {
      assertThat(row.subList(2, 4))
          .containsExactly(
              pool.sizingAdvice().selfSizing() ? "Yes" : "No",
              pool.getCorePoolSize() + " to " + pool.getMaximumPoolSize());
    }
  }

  private static String signature(Method method) {
    return method.getName() + "/" + method.getParameterCount();
  }

  private static int countArguments(String text) {
    return text.isEmpty() ? 0 : text.split(",", -1).length;
  }

  /** Returns the cells of the first table under a heading, without its header. */
  private static List<List<String>> table(String heading) throws IOException {
    return Files.readAllLines(Path.of("../docs/options.md")).stream()
        .dropWhile(line -> !line.equals("## " + heading))
        .dropWhile(line -> !line.startsWith("|"))
        .skip(2)
        .takeWhile(line -> line.startsWith("|"))
        .map(line -> Arrays.stream(line.split("\\|", -1)).skip(1).map(String::strip).toList())
        .toList();
  }
}
