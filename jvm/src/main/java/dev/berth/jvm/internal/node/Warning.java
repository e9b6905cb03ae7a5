package dev.berth.jvm.internal.node;

import java.lang.reflect.Proxy;

/** The signal that a resumable job gets ahead of its end. */
public final class Warning {
  /** HotSpot uses Berth's usual USR2 itself. */
  public static final String SIGNAL = "USR1";

  private static volatile boolean hasCome;

  private Warning() {}

  public static boolean hasCome() {
    return hasCome;
  }

  // This uses reflection because javac's warning about sun.misc.Signal cannot be turned off.
  static void listen() {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object note =
          Proxy.newProxyInstance(
              Warning.class.getClassLoader(),
              new Class<?>[] {handler},
              (proxy, method, arguments) -> hasCome = true);
      signal
          .getMethod("handle", signal, handler)
          .invoke(null, signal.getConstructor(String.class).newInstance(SIGNAL), note);
    } catch (ReflectiveOperationException e) {
      System.err.println("berth: this Java handles no signals, so isWarned() stays false: " + e);
    }
  }
}
