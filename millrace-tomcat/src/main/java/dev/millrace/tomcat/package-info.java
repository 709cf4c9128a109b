/**
 * Runs the requests of Tomcat 10.1 or 11 on a Millrace pool. Start with {@link
 * dev.millrace.tomcat.MillraceTomcatExecutor}.
 */
@NullMarked
package dev.millrace.tomcat;

import org.jspecify.annotations.NullMarked;
