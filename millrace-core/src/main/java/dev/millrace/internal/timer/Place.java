package dev.millrace.internal.timer;

/** What a pending timer knows as its container: enough to find the lock that guards it. */
abstract class Place {
  final Stripe stripe;

  Place(Stripe stripe) {
    this.stripe = stripe;
  }
}
