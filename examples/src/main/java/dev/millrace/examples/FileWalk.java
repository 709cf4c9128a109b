package dev.millrace.examples;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The regular files under a path, found as they are asked for. Unlike {@link Files#walk}, it goes
 * on past what it cannot read. It follows no link but the root.
 */
final class FileWalk implements Iterator<Path> {
  private final Path root;
  private final BiConsumer<Path, IOException> onUnreadable;
  private final Deque<Path> unvisited = new ArrayDeque<>();
  private @Nullable Path found;

  FileWalk(Path root, BiConsumer<Path, IOException> onUnreadable) {
    this.root = root;
    this.onUnreadable = onUnreadable;
    unvisited.push(root);
  }

  @Override
  public boolean hasNext() {
    while (found == null && !unvisited.isEmpty()) {
      Path path = unvisited.pop();
      try {
        visit(path);
      } catch (IOException e) {
        onUnreadable.accept(path, e);
      } catch (UncheckedIOException e) {
        onUnreadable.accept(path, e.getCause());
      }
    }
    return found != null;
  }

  private void visit(Path path) throws IOException {
    BasicFileAttributes attributes =
        path.equals(root)
            ? Files.readAttributes(path, BasicFileAttributes.class)
            : Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    if (attributes.isRegularFile()) {
      found = path;
    } else if (attributes.isDirectory()) {
      try (Stream<Path> children = Files.list(path)) {
        children.sorted(Comparator.reverseOrder()).forEach(unvisited::push);
      }
    }
  }

  @Override
  public Path next() {
    Path file = hasNext() ? found : null;
    if (file == null) {
      throw new NoSuchElementException();
    }
    found = null;
    return file;
  }
}
