package dev.millrace.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the README and the docs true to the repository. */
class ManualTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern SAMPLE = Pattern.compile("(?s)```java\\R(.*?)```");
  private static final Pattern COMPILED = Pattern.compile("(?s)// doc:start\\R(.*?)// doc:end");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");
  private static final Pattern ANCHORED = Pattern.compile("]\\((?!https?:)([^)#]*#[^)]*)");
  private static final Pattern FENCED = Pattern.compile("(?s)```.*?```");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ +(.*)");

  static List<Path> pages() throws IOException {
    return filesEndingIn(".md");
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyJavaSampleIsCopiedFromCodeThatTheBuildCompiles(Path page) throws IOException {
    List<String> compiled = new ArrayList<>();
    for (Path source : filesEndingIn(".java")) {
      compiled.addAll(find(COMPILED, source));
    }

    assertThat(find(SAMPLE, page)).filteredOn(sample -> !compiled.contains(sample)).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsToAFile(Path page) throws IOException {
    assertThat(find(LINK, page)).allSatisfy(link -> assertThat(page.resolveSibling(link)).exists());
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyAnchorLeadsToAHeading(Path page) throws IOException {
    List<String> broken = new ArrayList<>();
    for (String link : find(ANCHORED, page)) {
      String[] parts = link.split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      if (!Files.isRegularFile(target) || !anchors(Files.readString(target)).contains(parts[1])) {
        broken.add(link);
      }
    }

    assertThat(broken).as("Links in %s", page).isEmpty();
  }

  @Test
  void anchorsAreNamedAsOnGitHub() {
    String page =
        """
        # The JDK's `get()`, and [self-sizing](sizing.md)
        ```sh
        # A comment
        ```
        ## Limits
        ### Limits
        """;

    assertThat(anchors(page)).containsExactly("the-jdks-get-and-self-sizing", "limits", "limits-1");
  }

  private static Set<String> anchors(String markdown) {
    Set<String> anchors = new LinkedHashSet<>();
    Matcher heading = HEADING.matcher(FENCED.matcher(markdown).replaceAll(""));
    while (heading.find()) {
      String name =
          heading
              .group(1)
              .strip()
              .toLowerCase(Locale.ROOT)
              .replaceAll("]\\([^)]*\\)|[^\\p{L}\\p{N}_ -]", "")
              .replace(' ', '-');
      String anchor = name;
      for (int repeat = 1; !anchors.add(anchor); repeat++) {
        anchor = name + "-" + repeat;
      }
    }
    return anchors;
  }

  /** Returns the matches without their indentation. */
  private static List<String> find(Pattern pattern, Path file) throws IOException {
    return pattern
        .matcher(Files.readString(file))
        .results()
        .map(match -> match.group(1).strip().lines().map(String::strip).collect(joining("\n")))
        .toList();
  }

  private static List<Path> filesEndingIn(String suffix) throws IOException {
    List<Path> files = new ArrayList<>();
    Files.walkFileTree(
        ROOT,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes unused) {
            return folder.getFileName().toString().matches("target|node_modules|\\.\\w.*")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes unused) {
            if (file.toString().endsWith(suffix)) {
              files.add(file);
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return files;
  }
}
