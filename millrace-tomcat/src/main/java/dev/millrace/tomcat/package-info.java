/**
 * Runs the requests of Tomcat 10.1 or 11 on a Millrace pool. Start with {@link
 * dev.millrace.tomcat.MillraceTomcatExecutor}.
 *
 * <p>Only Tomcat starts and stops the pools. While an {@link dev.millrace.tomcat.OverloadValve}
 * runs, what the main pool has no room for goes to an {@code OverflowPool}, on whose threads no new
 * request reaches an application. The package calls only core's public classes and Tomcat.
 */
@NullMarked
package dev.millrace.tomcat;

import org.jspecify.annotations.NullMarked;
