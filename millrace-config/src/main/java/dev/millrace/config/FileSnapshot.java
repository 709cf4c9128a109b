package dev.millrace.config;

import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/**
 * A file's bytes at one moment, or why it could not be read. Snapshots are compared by content,
 * since a file can change and keep its size and modification time.
 */
record FileSnapshot(Path file, ByteBuffer content, @Nullable String problem) {
  /** Reads the file, resolving symbolic links afresh. */
  static FileSnapshot of(Path file) {
    try {
      // Opening a named pipe would block until someone writes to it.
      if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
        return unreadable(file, "It is not a regular file.");
      }
      try (InputStream in = Files.newInputStream(file)) {
        return new FileSnapshot(
            file, ByteBuffer.wrap(in.readNBytes(SettingsParser.MAX_BYTES + 1)), null);
      }
    } catch (NoSuchFileException e) {
      return unreadable(file, "It does not exist.");
    } catch (IOException e) {
      return unreadable(file, "It cannot be read: " + e);
    }
  }

  private static FileSnapshot unreadable(Path file, String problem) {
    return new FileSnapshot(file, ByteBuffer.allocate(0), problem);
  }

  /** Returns the document, or throws a {@link SettingsException}. */
  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array.
  SettingsDocument parse() {
    if (problem != null) {
      throw new SettingsException(problem);
    }
    return SettingsParser.parse(file.toString(), content.array());
  }

  /** Returns how many line ends there are. */
  int lines() {
    int lines = 0;
    for (int i = 0; i < content.limit(); i++) {
      if (content.get(i) == '\n') {
        lines++;
      }
    }
    return lines;
  }
}
