package dev.millrace.bench.measure;

import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Checks a command's options. */
public final class Options {
  private Options() {}

  /** Refuses any whole number below 1. */
  public static void checkPositive(CommandSpec command) {
    for (var option : command.options()) {
      if (option.getValue() instanceof Integer value && value < 1) {
        throw new ParameterException(
            command.commandLine(), option.longestName() + " must be 1 or more, but was " + value);
      }
    }
  }
}
