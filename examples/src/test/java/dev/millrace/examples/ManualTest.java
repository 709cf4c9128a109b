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
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the README and the docs true to the repository. */
class ManualTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern SAMPLE = Pattern.compile("(?s)```java\\R(.*?)```");
  private static final Pattern COMPILED = Pattern.compile("(?s)// doc:start\\R(.*?)// doc:end");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");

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
