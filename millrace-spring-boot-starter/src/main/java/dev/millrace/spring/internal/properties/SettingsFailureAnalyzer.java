package dev.millrace.spring.internal.properties;

import dev.millrace.settings.SettingsException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Makes Boot report a bad setting in a few lines, instead of a stack trace. */
final class SettingsFailureAnalyzer extends AbstractFailureAnalyzer<SettingsException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, SettingsException invalid) {
    return new FailureAnalysis(
        invalid.getMessage(), "Correct or remove that property, and start again.", invalid);
  }
}
