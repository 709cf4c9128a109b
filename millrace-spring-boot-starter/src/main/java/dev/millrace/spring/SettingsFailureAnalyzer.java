package dev.millrace.spring;

import dev.millrace.settings.SettingsException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Has Boot report a bad setting in a few lines, instead of a stack trace. */
final class SettingsFailureAnalyzer extends AbstractFailureAnalyzer<SettingsException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, SettingsException refusal) {
    return new FailureAnalysis(
        refusal.getMessage(), "Correct or remove that property, and start again.", refusal);
  }
}
