/**
 * Changes of a live pool's settings, by its setters, by an operator or from a file.
 *
 * <p>A change is applied atomically or refused, and loses no task. Every change of settings starts
 * in this package, which calls {@code watch}, {@code sizing} and the packages below it.
 */
package dev.millrace.engine.tuning;
