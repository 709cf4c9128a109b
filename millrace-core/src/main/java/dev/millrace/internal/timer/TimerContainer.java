package dev.millrace.internal.timer;

/** The heap or chunk that holds a pending timer. It leads to the stripe whose lock guards both. */
abstract class TimerContainer {
  final Stripe stripe;

  TimerContainer(Stripe stripe) {
    this.stripe = stripe;
  }
}
