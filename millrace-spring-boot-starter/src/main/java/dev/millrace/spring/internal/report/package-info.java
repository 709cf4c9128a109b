/**
 * What the actuator endpoint answers, as records that any Jackson writes. Not API, but their JSON
 * is.
 *
 * <p>A null component is left out of the JSON. It calls no other package of the starter.
 */
@NullMarked
package dev.millrace.spring.internal.report;

import org.jspecify.annotations.NullMarked;
