/**
 * Reads pools, and adds their figures up for the meters. It knows nothing of Micrometer. Not API.
 */
@NullMarked
package dev.millrace.micrometer.internal;

import org.jspecify.annotations.NullMarked;
