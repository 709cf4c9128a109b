/**
 * The threads that are not workers: each pool's helper executors, and the JVM's housekeeper.
 *
 * <p>All are daemons that exist only while they have work, inherit nothing from their creator, and
 * survive whatever their tasks throw. User code never runs on the housekeeper or on a pool's
 * deadline thread. While a pool has something to log, a shutdown hook writes it if the JVM exits.
 * This package calls {@code state}, and calls back into a pool through {@code Maintenance.Ticker}
 * and {@code Helpers.ErrorHandler}.
 */
package dev.millrace.engine.helper;
