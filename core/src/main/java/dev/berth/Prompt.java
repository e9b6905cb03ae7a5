package dev.berth;

import java.util.Objects;

/** One question of a login, put to a {@link Prompter}. Immutable. */
public final class Prompt {
  /** What is asked for. More kinds may come. */
  public enum Kind {
    /** The account's password. The answer is kept in memory for reconnects. */
    PASSWORD,
    /** The passphrase of a private key. The answer is kept in memory for reconnects. */
    PASSPHRASE,
    /** Anything else that the server asks, such as a one-time code. The answer is never reused. */
    CHALLENGE,
    /** Whether to trust an unknown host key. {@code yes} or the key's fingerprint accepts it. */
    HOST_KEY
  }

  private final Kind kind;
  private final String host;
  private final String text;
  private final String instruction;
  private final boolean echoes;

  private Prompt(Kind kind, String host, String text, String instruction, boolean echoes) {
    this.kind = Objects.requireNonNull(kind, "kind");
    this.host = Objects.requireNonNull(host, "host");
    this.text = Objects.requireNonNull(text, "text");
    this.instruction = Objects.requireNonNull(instruction, "instruction");
    this.echoes = echoes;
  }

  /** Makes a question with no instruction. Only a {@code HOST_KEY} question echoes. */
  public static Prompt of(Kind kind, String host, String text) {
    return new Prompt(kind, host, text, "", kind == Kind.HOST_KEY);
  }

  /** Returns what is asked for. */
  public Kind kind() {
    return kind;
  }

  /** Returns the host that is being logged in to, which may be a jump host. */
  public String host() {
    return host;
  }

  /** Returns the question. It may have several lines, as a menu of second factors does. */
  public String text() {
    return text;
  }

  /** Returns what to show above the question, or an empty string. */
  public String instruction() {
    return instruction;
  }

  /** Returns a copy with the given text above the question. */
  public Prompt instruction(String instruction) {
    return new Prompt(kind, host, text, instruction, echoes);
  }

  /** Tells whether the answer may be shown while it is typed. */
  public boolean echoes() {
    return echoes;
  }

  /** Returns a copy whose answer may, or may not, be shown while it is typed. */
  public Prompt echoes(boolean echoes) {
    return new Prompt(kind, host, text, instruction, echoes);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Prompt that
        && kind == that.kind
        && host.equals(that.host)
        && text.equals(that.text)
        && instruction.equals(that.instruction)
        && echoes == that.echoes;
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, host, text, instruction, echoes);
  }

  @Override
  public String toString() {
    return kind + " for " + host + ": " + text.strip();
  }
}
