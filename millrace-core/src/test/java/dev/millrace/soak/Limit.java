package dev.millrace.soak;

/**
 * One value in the history of a limit that is retuned while tasks run. A task cannot tell under
 * which value it was started, but it was one of those in force since the task was offered.
 */
final class Limit {
  private final int value;
  private volatile Limit next;

  Limit(int value) {
    this.value = value;
  }

  /** Records the value that follows this one. It must be called before the pool is told. */
  Limit followedBy(int newValue) {
    Limit following = new Limit(newValue);
    next = following;
    return following;
  }

  /** Returns the highest of this value and the later ones. */
  int highestSince() {
    int highest = value;
    for (Limit later = next; later != null; later = later.next) {
      highest = Math.max(highest, later.value);
    }
    return highest;
  }
}
