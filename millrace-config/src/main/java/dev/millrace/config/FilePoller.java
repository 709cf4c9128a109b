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
  private final SettlingRule rule;

  /** Applies the file as it is now, or throws a {@link SettingsException} that names it. */
  FilePoller(Path file, SettingsApplier applier) {
    this.file = file;
    this.applier = applier;
    FileSnapshot first = FileSnapshot.of(file);
    rule = new SettlingRule(first);
    try {
      applier.apply(first, first.parse());
    } catch (SettingsException e) {
      throw new SettingsException(file + ": " + e.getMessage());
    }
  }

  void poll() {
    applier.checkNewPools();
    FileSnapshot current = FileSnapshot.of(file);
    int linesInForce =
        applier.appliedRevision() instanceof FileSnapshot applied ? applied.lines() : 0;
    if (rule.hasSettled(current, linesInForce)) {
      applier.applyIfNew(current, file.toString(), current::parse);
      applier.logMissingPools();
    }
  }

  Optional<String> error() {
    return Optional.ofNullable(applier.error()).map(reason -> file + ": " + reason);
  }
}
