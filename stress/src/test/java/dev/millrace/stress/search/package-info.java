/**
 * A seeded search for races: it runs small scenarios on the shipped classes, holds threads where
 * they touch shared state, and checks the pool's promises.
 *
 * <p>This package is the command line and the instrumentation, and is loaded once. Each parallel
 * job has a class loader with its own copy of the core, of {@code round} and of {@code scenario},
 * so jobs share no static state, not even a housekeeper.
 *
 * <p>The instrumentation adds fences, so the search finds wrong orders of operations, and not a
 * missing {@code volatile}. Those are for jcstress.
 */
package dev.millrace.stress.search;
