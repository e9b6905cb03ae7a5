package dev.berth.spi;

/**
 * Why a job waits.
 *
 * @param text the cause and what to do, in whole sentences, with the estimated start if there is
 *     one
 * @param hopeless whether the job can never start as it is
 */
public record Explanation(String text, boolean hopeless) {}
