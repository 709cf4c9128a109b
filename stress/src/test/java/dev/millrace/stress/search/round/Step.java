package dev.millrace.stress.search.round;

import java.util.regex.Pattern;

/**
 * Two points that one thread reaches in succession. Threads are held at a step and not at a point,
 * so that each caller of a much used accessor is a place of its own.
 */
record Step(String from, String to) {
  private static final Pattern READ =
      Pattern.compile("\\(read |\\.(get|getVolatile|getAcquire|getOpaque|is\\w+|size|sum)\\)");

  boolean leadsToRead() {
    return READ.matcher(to).find();
  }

  @Override
  public String toString() {
    return "before " + to + ", after " + from;
  }
}
