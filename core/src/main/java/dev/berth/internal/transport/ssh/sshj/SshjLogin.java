package dev.berth.internal.transport.ssh.sshj;

import dev.berth.ConnectionException;
import dev.berth.Prompt;
import dev.berth.internal.transport.ssh.auth.Identity;
import dev.berth.internal.transport.ssh.auth.KeyBlob;
import dev.berth.internal.transport.ssh.auth.LoginErrors;
import dev.berth.internal.transport.ssh.auth.LoginPrompts;
import dev.berth.internal.transport.ssh.auth.ServerMessages;
import dev.berth.internal.transport.ssh.config.HostConfig;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.transport.ssh.sshj.AuthExchange.AuthReply;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import net.schmizz.sshj.common.Buffer.PlainBuffer;
import net.schmizz.sshj.common.Message;
import net.schmizz.sshj.common.SSHPacket;
import net.schmizz.sshj.common.SSHRuntimeException;
import net.schmizz.sshj.transport.TransportException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Authenticates to one host, for as many steps as it asks. */
final class SshjLogin {
  private static final Logger LOG = LoggerFactory.getLogger(SshjLogin.class);
  private static final String KEY = "publickey";
  private static final String INTERACTIVE = "keyboard-interactive";
  private static final String PASSWORD = "password";
  private static final int MOST_STEPS = 200;

  private final HostConfig host;
  private final AuthExchange exchange;
  private final LoginPrompts prompts;
  private final boolean canUseOpenSsh;
  private final Deque<Identity> identities = new ArrayDeque<>();
  private final Set<String> tried = new LinkedHashSet<>();
  private final ServerMessages messages;
  private List<String> offered = List.of();
  private int interactiveTries;
  private int passwordTries;
  private boolean done;
  private boolean partialSuccess;
  private boolean unusableKey;

  /**
   * Prepares a login.
   *
   * @param trusted whether passwords and codes may be sent to this server
   * @param canUseOpenSsh whether the system's ssh can take over
   */
  SshjLogin(
      HostConfig host,
      AuthExchange exchange,
      LoginPrompts prompts,
      boolean trusted,
      boolean canUseOpenSsh) {
    this.host = host;
    this.exchange = exchange;
    this.messages = exchange.messages();
    this.prompts = prompts;
    this.canUseOpenSsh = canUseOpenSsh;
    if (trusted && !host.isOn("batchmode", false)) {
      passwordTries = host.positive("numberofpasswordprompts", 3);
      interactiveTries = passwordTries;
    }
  }

  void run() throws IOException {
    try {
      recordOutcome(exchange.call(exchange.newRequest("none")));
      messages.endBanner();
      identities.addAll(Identity.all(host, prompts));
      for (int steps = 0; !done; steps++) {
        if (steps > MOST_STEPS || !step()) {
          throw refusal();
        }
      }
    } catch (TransportException e) {
      String why = LoginErrors.describe(e);
      // sshd has no reason code for MaxAuthTries, only this text.
      if (why.contains("authentication failures")) {
        throw refused(why + ". IdentitiesOnly yes stops the agent's other keys being offered");
      }
      if (!offered.isEmpty() && messages.reportClosedAccount()) {
        throw LoginErrors.accountClosed(host, messages);
      }
      // A disconnect before the first attempt is no refusal, even after a jump host's 2FA.
      if ((!offered.isEmpty() || messages.mayWaitForBrowser()) && prompts.mayHaveInvolvedUser()) {
        throw LoginErrors.hungUp(host, messages.after(why));
      }
      throw e;
    }
  }

  private List<String> usableMethods() {
    String preferred =
        host.value("preferredauthentications").orElse(KEY + "," + INTERACTIVE + "," + PASSWORD);
    return Stream.of(preferred.split(",", -1))
        .filter(offered::contains)
        .filter(this::canTry)
        .toList();
  }

  private boolean canTry(String method) {
    return switch (method) {
      case KEY -> host.isOn("pubkeyauthentication", true) && !identities.isEmpty();
      case INTERACTIVE -> host.isOn("kbdinteractiveauthentication", true) && interactiveTries > 0;
      case PASSWORD -> host.isOn("passwordauthentication", true) && passwordTries > 0;
      default -> false;
    };
  }

  private boolean step() throws IOException {
    List<String> methods = usableMethods();
    if (methods.isEmpty() || !methods.get(0).equals(KEY)) {
      switchToOpenSshIfThatMayHelp();
    }
    for (String method : methods) {
      if (method.equals(KEY)) {
        offer(identities.remove());
        return true;
      }
      if (prompts.mayStartInteractive(host)) {
        tried.add(method);
        recordOutcome(method.equals(PASSWORD) ? sendPassword() : keyboardInteractive());
        return true;
      }
    }
    return false;
  }

  private void switchToOpenSshIfThatMayHelp() {
    boolean kerberos =
        host.isOn("gssapiauthentication", false)
            && offered.stream().anyMatch(method -> method.startsWith("gssapi"));
    if (kerberos || (unusableKey && offered.contains(KEY))) {
      switchToOpenSsh(kerberos ? "the server offers Kerberos" : "sshj cannot use a key");
    }
  }

  private void switchToOpenSsh(String reason) {
    if (canUseOpenSsh && prompts.questions() == 0) {
      throw new NeedsOpenSshException(reason);
    }
  }

  private ConnectionException refusal() {
    if (!usableMethods().isEmpty() && !prompts.mayPrompt()) {
      return LoginErrors.needsUser(host.hostName());
    }
    String kerberos =
        offered.toString().contains("gssapi") ? ". Kerberos needs the system's ssh" : "";
    return refused("The server accepts " + String.join(", ", offered) + kerberos);
  }

  private ConnectionException refused(String serverSays) {
    prompts.refused(host);
    return LoginErrors.refused(host, List.copyOf(tried), messages.after(serverSays));
  }

  private void recordOutcome(AuthReply reply) throws IOException {
    done = reply.type() == Message.USERAUTH_SUCCESS;
    partialSuccess = false;
    if (reply.type() == Message.USERAUTH_FAILURE) {
      offered = List.of(reply.body().readString().split(",", -1));
      partialSuccess = reply.body().readBoolean();
    } else if (!done) {
      throw new TransportException("unexpected " + reply.type() + " during the login");
    }
  }

  private void offer(Identity identity) throws IOException {
    try {
      KeyBlob key = identity.key().get();
      String signature = signatureAlgorithm(key.plain().type());
      String algorithm = key.type().replace(key.plain().type(), signature);
      if (!identity.signsSilently()) {
        AuthReply reply = exchange.call(keyRequest(false, algorithm, key));
        if (reply.type() != Message.USERAUTH_60) {
          tried.add(identity.name());
          recordOutcome(reply);
          return;
        }
      }
      if (identity.needsPassphrase() && LocalMachine.MAC) {
        switchToOpenSsh("the passphrase may be in the keychain");
      }
      SSHPacket request = keyRequest(true, algorithm, key);
      request.putString(identity.signer().sign(signature, exchange.bytesToSign(request)));
      recordOutcome(exchange.call(request));
      tried.add(identity.name() + (partialSuccess ? " (accepted)" : ""));
    } catch (TransportException e) {
      throw e;
    } catch (IOException | SSHRuntimeException e) {
      unusableKey |= !identity.needsPassphrase();
      tried.add(identity.name() + " (" + LoginErrors.describe(e) + ")");
    }
  }

  private String signatureAlgorithm(String keyType) {
    if (!keyType.equals("ssh-rsa")) {
      return keyType;
    }
    if (exchange.serverAccepts("rsa-sha2-512")) {
      return "rsa-sha2-512";
    }
    // An older server takes only SHA-1, which the system's ssh may be configured to use.
    unusableKey |= !exchange.serverAccepts("rsa-sha2-256");
    return "rsa-sha2-256";
  }

  private SSHPacket keyRequest(boolean signed, String algorithm, KeyBlob key) {
    return exchange.newRequest(KEY).putBoolean(signed).putString(algorithm).putBytes(key.bytes());
  }

  private AuthReply sendPassword() throws IOException {
    passwordTries--;
    String text = host.user() + "@" + host.hostName() + "'s password: ";
    Prompt prompt = Prompt.of(Prompt.Kind.PASSWORD, host.hostName(), text);
    String password = prompts.answer(host, prompt.instruction(messages.takeInstruction()));
    AuthReply reply =
        exchange.callAllowingForUser(
            exchange.newRequest(PASSWORD).putBoolean(false).putString(password));
    if (reply.type() == Message.USERAUTH_60) {
      throw refused("The password has expired. Change it by logging in with ssh");
    }
    return reply;
  }

  private AuthReply keyboardInteractive() throws IOException {
    interactiveTries--;
    if (partialSuccess) {
      prompts.noteSecondFactor();
    }
    int before = prompts.questions();
    AuthReply reply =
        exchange.callAllowingForUser(exchange.newRequest(INTERACTIVE).putString("").putString(""));
    for (int rounds = 0; reply.type() == Message.USERAUTH_60 && rounds < MOST_STEPS; rounds++) {
      reply = exchange.callAllowingForUser(answers(reply.body()));
    }
    if (prompts.questions() == before) {
      // There was no prompt, so a second try would only send a second 2FA push.
      interactiveTries = 0;
      if (reply.type() == Message.USERAUTH_SUCCESS) {
        prompts.noteSecondFactor();
      }
    }
    return reply;
  }

  private SSHPacket answers(PlainBuffer round) throws IOException {
    String said = (round.readString() + "\n" + round.readString()).strip();
    round.readString(); // the language
    long count = round.readUInt32();
    messages.add(said);
    if (count == 0 && !said.isEmpty()) {
      LOG.info("{} says: {}", host.hostName(), said);
      prompts.noteSecondFactor();
    }
    SSHPacket answers = new SSHPacket(Message.USERAUTH_INFO_RESPONSE).putUInt32(count);
    for (long i = 0; i < count; i++) {
      String text = round.readString();
      Prompt prompt =
          Prompt.of(LoginPrompts.kindOf(text), host.hostName(), text)
              .instruction(messages.takeInstruction())
              .echoes(round.readBoolean());
      answers.putString(prompts.answer(host, prompt));
    }
    return answers;
  }
}
