package dev.berth;

import dev.berth.internal.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** How to start Jupyter. Immutable: each fluent method returns a copy. */
public final class JupyterSpec {
  private static final JupyterSpec DEFAULTS = new JupyterSpec(Command.of("jupyter"), List.of(), 0);

  /** Holds and checks what a command also has: the folder, the variables and the environment. */
  private final Command command;

  private final List<String> arguments;
  private final int localPort;

  private JupyterSpec(Command command, List<String> arguments, int localPort) {
    this.command = command;
    this.arguments = arguments;
    this.localPort = localPort;
  }

  /** Returns the Jupyter on the node's {@code PATH}, where a login starts, on any local port. */
  public static JupyterSpec defaults() {
    return DEFAULTS;
  }

  /**
   * Sets the environment whose Python is the kernel. It needs {@code ipykernel}, and Jupyter either
   * in it or on its {@code PATH}. Its first use builds it.
   */
  public JupyterSpec in(Environment environment) {
    return new JupyterSpec(command.in(environment), arguments, localPort);
  }

  /** Returns the environment to run in. */
  public Optional<Environment> environment() {
    return command.environment();
  }

  /** Sets the folder that Jupyter shows. It expands as in {@link Command#directory(String)}. */
  public JupyterSpec directory(String path) {
    return new JupyterSpec(command.directory(path), arguments, localPort);
  }

  /** Returns the folder, as it was given. */
  public Optional<String> directory() {
    return command.directory();
  }

  /** Sets a variable for the server and its kernels. */
  public JupyterSpec env(String name, String value) {
    return new JupyterSpec(command.env(name, value), arguments, localPort);
  }

  /** Returns the variables that are not secret. */
  public Map<String, String> env() {
    return command.env();
  }

  /**
   * Sets a variable that stays out of command lines and logs, as {@link Command#secretEnv} does.
   */
  public JupyterSpec secretEnv(String name, String value) {
    return new JupyterSpec(command.secretEnv(name, value), arguments, localPort);
  }

  /** Returns the secret variables. */
  public Map<String, String> secretEnv() {
    return command.secretEnv();
  }

  /**
   * Adds a word to Jupyter's command line, such as {@code --ServerApp.base_url=/lab1}. The address,
   * the port and the token are Berth's to set, and are refused.
   */
  public JupyterSpec argument(String word) {
    if (Words.filled("Jupyter's argument", word).matches("(?s)--(\\w+\\.)?(ip|port|token)(=.*)?")) {
      throw new IllegalArgumentException(
          "Berth sets Jupyter's address, port and token itself. Use localPort(n), or the profile's \"jupyter.ports\".");
    }
    List<String> more = new ArrayList<>(arguments);
    more.add(word);
    return new JupyterSpec(command, List.copyOf(more), localPort);
  }

  /** Returns the added words. */
  public List<String> arguments() {
    return arguments;
  }

  /** Sets the port of {@link Notebook#url()}, which must be free on this machine. */
  public JupyterSpec localPort(int port) {
    if (port < 1 || port > 65_535) {
      throw new IllegalArgumentException("A port must be from 1 to 65535, not " + port + ".");
    }
    return new JupyterSpec(command, arguments, port);
  }

  /** Returns the local port, if one is set. */
  public OptionalInt localPort() {
    return localPort == 0 ? OptionalInt.empty() : OptionalInt.of(localPort);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof JupyterSpec that
        && command.equals(that.command)
        && arguments.equals(that.arguments)
        && localPort == that.localPort;
  }

  @Override
  public int hashCode() {
    return Objects.hash(command, arguments, localPort);
  }

  @Override
  public String toString() {
    return command
        + (arguments.isEmpty() ? "" : " " + arguments)
        + (localPort == 0 ? "" : " on local port " + localPort);
  }
}
