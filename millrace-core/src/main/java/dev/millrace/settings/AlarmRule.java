package dev.millrace.settings;

import java.time.Duration;

/**
 * When one of a pool's alarms is raised. A pool only keeps its rules; a monitor acts on them.
 *
 * @param enabled whether it is raised at all
 * @param threshold the least value that is alarming, in the unit that its {@link AlarmKind} gives
 * @param duration for how long the value must stay there
 * @param quietPeriod the least time between two notices that it is raised
 */
public record AlarmRule(
    boolean enabled, double threshold, Duration duration, Duration quietPeriod) {}
