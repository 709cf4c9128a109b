/**
 * Runs a Spring Boot 3.5 or 4 application on Millrace. Adding the jar is enough.
 *
 * <p>This package is the wiring: {@link dev.millrace.spring.MillraceAutoConfiguration} decides
 * which beans exist. Tomcat, MVC, the actuator, Micrometer, Spring Cloud and the monitor are
 * optional, so only this package names them, in classes that load only if the library is present.
 *
 * <p>Each package calls only those that follow it here: this one, {@code internal.adoption}, {@code
 * internal.executor}, {@code internal.context}, {@code internal.properties}. Beside them stand
 * {@code internal.naming}, {@code internal.routes} and {@code internal.report}.
 */
@NullMarked
package dev.millrace.spring;

import org.jspecify.annotations.NullMarked;
