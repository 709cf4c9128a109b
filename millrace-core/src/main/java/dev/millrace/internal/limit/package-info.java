/**
 * The arithmetic of a rate limit and of refusal by delay. Neither class knows a task or a thread,
 * and this package calls nothing else.
 */
package dev.millrace.internal.limit;
