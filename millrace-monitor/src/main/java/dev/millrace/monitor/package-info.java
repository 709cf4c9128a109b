/**
 * Watches every pool in the JVM. A {@link dev.millrace.monitor.Monitor} keeps percentiles and
 * history and raises alarms, and a {@link dev.millrace.monitor.Console} shows them in a browser.
 *
 * <p>This package is the whole API. It checks the settings and wires together the packages under
 * {@code internal}, none of which imports it.
 */
@NullMarked
package dev.millrace.monitor;

import org.jspecify.annotations.NullMarked;
