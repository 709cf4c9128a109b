/**
 * Small helpers that know nothing of pools: guards against a full heap or stack, deadlines, two
 * data structures, and text for messages. This package calls only the JDK.
 */
package dev.millrace.internal.support;
