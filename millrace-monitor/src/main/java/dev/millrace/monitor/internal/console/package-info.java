/**
 * Answers the console's HTTP requests. {@code Routes} has {@code Access} check each one, and serves
 * a file from {@code Assets} or JSON from {@code Views}.
 *
 * <p>Every request passes the Host check, and all but the page's files need the token if there is
 * one. It imports {@code sampling}, {@code alarm} and {@code support}.
 */
package dev.millrace.monitor.internal.console;
