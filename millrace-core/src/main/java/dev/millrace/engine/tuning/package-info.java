/**
 * Changes of a live pool's settings, by its setters, by an operator or from a file.
 *
 * <p>A change is whole or refused, and loses no task. This is the only package that replaces a
 * pool's settings. It calls {@code sizing} and what lies below that.
 */
package dev.millrace.engine.tuning;
