/**
 * Decides which of a pool's alarms are up, and so how healthy it is. At each reading {@code
 * PoolAlarms} has {@code AlarmGauges} measure each kind, and gives the value to that kind's {@code
 * AlarmState}. {@code SourceAlarms} has the one alarm that belongs to no pool.
 *
 * <p>Only the monitor's thread changes an alarm. No CLEARED notice is sent without a RAISED one
 * before it. Nothing here keeps a pool or a task. It imports {@code inspection} and {@code
 * support}.
 */
package dev.millrace.monitor.internal.alarm;
