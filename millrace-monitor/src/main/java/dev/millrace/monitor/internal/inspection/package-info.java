/**
 * Reads one pool, of either type: {@code PoolSnapshot} has its figures, {@code RecentKinds} scans
 * its kinds within a {@code ScanBudget}, and {@code Culprits} picks the one behind its trouble.
 *
 * <p>A getter that throws costs only its own figure. Only an {@code Inspection}, which lasts for
 * one reading, holds the pool. It imports {@code support}.
 */
package dev.millrace.monitor.internal.inspection;
