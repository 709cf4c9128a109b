package dev.millrace.config;

/** Counts the polls for which a file has stayed the same. {@link FilePoller} says why. */
final class SettlingRule {
  private FileSnapshot previous;
  private long unchangedPolls;

  SettlingRule(FileSnapshot first) {
    previous = first;
  }

  /** Records one poll, and returns whether what it found can be taken for complete. */
  boolean hasSettled(FileSnapshot current, int linesInForce) {
    unchangedPolls = current.equals(previous) ? unchangedPolls + 1 : 0;
    previous = current;
    return unchangedPolls
        >= (current.lines() < linesInForce
            ? FilePoller.POLLS_TO_SETTLE_IF_SHORTER
            : FilePoller.POLLS_TO_SETTLE);
  }
}
