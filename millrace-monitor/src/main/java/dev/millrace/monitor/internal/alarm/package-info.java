/**
 * Decides which of a pool's alarms are up, and so how healthy it is. At each reading {@code
 * PoolAlarms} has {@code AlarmGauges} measure each kind, and gives the value to that kind's {@code
 * AlarmState}.
 *
 * <p>Only the monitor's thread changes an alarm. A CLEARED notice always follows a RAISED one.
 * Nothing here keeps a pool or a task. It imports {@code support}.
 */
package dev.millrace.monitor.internal.alarm;
