package dev.millrace.internal.support;

/** In a GraalVM native image, reflection sees only the members that some metadata names. */
public final class NativeImage {
  private NativeImage() {}

  /** Returns whether this code is in a native image, or in the build of one. */
  public static boolean isRunning() {
    return System.getProperty("org.graalvm.nativeimage.imagecode") != null;
  }
}
