package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_GONE;

import java.security.SecureRandom;
import java.util.HexFormat;

/**
 * Names a pool in a URL, as in {@code 5f0c93a1be27-3}. Every JVM numbers its pools from 1, so an id
 * alone may be another pool's after a restart. A ref therefore starts with the JVM that it is for.
 * That part is in the path, where a console that does not check it finds no pool.
 */
final class PoolRef {
  /** A ref, or an id alone, which a script uses to mean the JVM that answers. */
  static final String SYNTAX = "(?:[0-9a-f]{12}-)?\\d{1,18}";

  /** Random, because a container's process id repeats, and its clock may. */
  static final String THIS_JVM = HexFormat.of().toHexDigits(new SecureRandom().nextLong(), 12);

  private PoolRef() {}

  static String of(long poolId) {
    return THIS_JVM + "-" + poolId;
  }

  static boolean namesJvm(String ref) {
    return ref.contains("-");
  }

  /** Returns the pool's id, unless the ref is for another JVM. */
  static long idInThisJvm(String ref) throws HttpException {
    if (namesJvm(ref) && !ref.startsWith(THIS_JVM)) {
      throw new HttpException(
          HTTP_GONE, "The JVM has restarted, and this pool belonged to the earlier one.");
    }
    return Long.parseLong(ref.substring(ref.indexOf('-') + 1));
  }
}
