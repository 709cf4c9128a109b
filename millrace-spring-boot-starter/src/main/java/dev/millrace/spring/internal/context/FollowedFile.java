package dev.millrace.spring.internal.context;

import dev.millrace.config.SettledFile;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.properties.SettingsLayer;
import java.io.FileNotFoundException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import org.springframework.context.aot.AbstractAotProcessor;
import org.springframework.core.SpringProperties;
import org.springframework.util.ResourceUtils;

/** The file that {@code millrace.settings.file} names. One thread at a time may use it. */
final class FollowedFile {
  private static final String OPTIONAL = "optional:";

  private final Path path;
  private final SettledFile content;

  /** Whether an optional file has not been there yet. */
  private boolean awaited;

  /** Reads a path or a {@code file:} URL, which may follow {@code optional:} as in Boot. */
  FollowedFile(String location) {
    boolean optional = location.startsWith(OPTIONAL);
    try {
      path = ResourceUtils.getFile(location.substring(optional ? OPTIONAL.length() : 0)).toPath();
    } catch (FileNotFoundException | InvalidPathException notAFile) {
      // Without the location: a URL may hold a password.
      throw new SettingsException("millrace.settings.file is not a path in the file system.");
    }
    // The machine that builds a native image has no ConfigMap.
    boolean building = SpringProperties.getFlag(AbstractAotProcessor.AOT_PROCESSING);
    awaited = (optional || building) && Files.notExists(path);
    content = new SettledFile(path);
  }

  Path path() {
    return path;
  }

  /** Returns the file's keys, or throws a {@link SettingsException} that names it. */
  SettingsLayer read() {
    try {
      return SettingsLayer.of(content.read(), path.toString());
    } catch (SettingsException unusable) {
      if (awaited) {
        return SettingsLayer.EMPTY;
      }
      throw unusable;
    }
  }

  /** Calls back whenever there is something new to {@link #read}. */
  Poller follow(Runnable onChange) {
    return new Poller(
        "millrace-settings-" + path.getFileName(),
        SettledFile.POLL_INTERVAL,
        () -> {
          if (content.poll()) {
            awaited = false;
            onChange.run();
          }
        });
  }
}
