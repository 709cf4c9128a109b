package dev.millrace.config;

import dev.millrace.config.internal.SettingsApplier;
import dev.millrace.settings.SettingsException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Decides when a changed file is applied. One thread at a time polls.
 *
 * <p>A half-written file can be valid and yet lack keys, or digits of its last value. So new
 * content is applied only after several polls in a row have found it unchanged, and after more of
 * them if it has fewer lines than the content last applied.
 */
final class FilePoller {
  static final int POLLS_TO_SETTLE = 2;
  static final int POLLS_TO_SETTLE_IF_SHORTER = 10;

  private final Path file;
  private final SettingsApplier applier;

  private FileSnapshot previous;
  private long unchangedPolls;

  /** Applies the file as it is now, or throws a {@link SettingsException} that names it. */
  FilePoller(Path file, SettingsApplier applier) {
    this.file = file;
    this.applier = applier;
    previous = FileSnapshot.of(file);
    try {
      applier.apply(previous, previous.parse());
    } catch (SettingsException e) {
      throw new SettingsException(file + ": " + e.getMessage());
    }
  }

  void poll() {
    applier.checkNewPools();
    FileSnapshot current = FileSnapshot.of(file);
    unchangedPolls = current.equals(previous) ? unchangedPolls + 1 : 0;
    previous = current;
    boolean shorter =
        applier.appliedRevision() instanceof FileSnapshot applied
            && current.lines() < applied.lines();
    if (unchangedPolls >= (shorter ? POLLS_TO_SETTLE_IF_SHORTER : POLLS_TO_SETTLE)) {
      applier.applyIfNew(current, file.toString(), current::parse);
      applier.logMissingPools();
    }
  }

  Optional<String> error() {
    return Optional.ofNullable(applier.error()).map(reason -> file + ": " + reason);
  }
}
