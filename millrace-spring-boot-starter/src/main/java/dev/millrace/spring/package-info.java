/**
 * Runs a Spring Boot 3.5 or 4 application on Millrace. Adding the jar is enough; {@link
 * dev.millrace.spring.MillraceProperties} and {@link dev.millrace.spring.PoolProperties} describe
 * its keys.
 */
@NullMarked
package dev.millrace.spring;

import org.jspecify.annotations.NullMarked;
