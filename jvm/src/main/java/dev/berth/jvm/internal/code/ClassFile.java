package dev.berth.jvm.internal.code;

import java.lang.invoke.MethodHandleInfo;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a class file refers to. Unlike a library's reader, this accepts any version. */
final class ClassFile {
  /** What code does to a class or one of its members. */
  enum Action {
    READ,
    WRITE,
    CALL,
    CREATE
  }

  /** A use of a static field, of a method or, with no name, of a class. */
  record Use(Action action, String owner, String name, String descriptor) {}

  /**
   * A method, whose code is empty if it is abstract or native.
   *
   * @param parameters the names that the compiler kept, by slot
   */
  record Method(
      int access,
      String name,
      String descriptor,
      ByteBuffer code,
      Map<Integer, String> parameters) {
    boolean isStatic() {
      return Modifier.isStatic(access);
    }
  }

  private record Attribute(String name, ByteBuffer content) {}

  private final ConstantPool pool;
  private final List<Method> methods = new ArrayList<>();

  /** For each bootstrap method, the constants that are its handle and its arguments. */
  private final List<List<Integer>> bootstraps = new ArrayList<>();

  ClassFile(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    skip(in, 8);
    pool = new ConstantPool(in);
    skip(in, 6);
    skip(in, 2 * in.getChar());
    for (int fields = in.getChar(); fields > 0; fields--) {
      skip(in, 6);
      attributes(in);
    }
    for (int count = in.getChar(); count > 0; count--) {
      methods.add(readMethod(in));
    }
    for (Attribute attribute : attributes(in)) {
      if (attribute.name().equals("BootstrapMethods")) {
        readBootstraps(attribute.content());
      }
    }
  }

  /** Returns the oldest Java that loads a class file, such as 17. */
  static int javaVersion(byte[] bytes) {
    return ByteBuffer.wrap(bytes).getChar(6) - 44;
  }

  Set<String> classNames() {
    return pool.classNames();
  }

  List<Method> methods() {
    return methods;
  }

  Optional<Method> method(String name, String descriptor) {
    return methods.stream()
        .filter(method -> method.name().equals(name) && method.descriptor().equals(descriptor))
        .findFirst();
  }

  /** Returns what a method's code uses, itself or through the lambdas and handles that it makes. */
  Set<Use> uses(Method method) {
    Set<Use> uses = new LinkedHashSet<>();
    ByteBuffer code = method.code();
    for (int at = 0; at < code.limit(); at = Instructions.next(code, at)) {
      switch (Instructions.opcode(code, at)) {
        case Instructions.GETSTATIC -> uses.add(member(Action.READ, code.getChar(at + 1)));
        case Instructions.PUTSTATIC -> uses.add(member(Action.WRITE, code.getChar(at + 1)));
        case Instructions.INVOKEVIRTUAL,
            Instructions.INVOKESPECIAL,
            Instructions.INVOKESTATIC,
            Instructions.INVOKEINTERFACE ->
            uses.add(member(Action.CALL, code.getChar(at + 1)));
        case Instructions.LDC -> addConstant(Byte.toUnsignedInt(code.get(at + 1)), uses);
        case Instructions.LDC_W,
            Instructions.LDC2_W,
            Instructions.NEW,
            Instructions.INVOKEDYNAMIC ->
            addConstant(code.getChar(at + 1), uses);
        default -> {}
      }
    }
    return uses;
  }

  /** Returns what a method handle of some {@link MethodHandleInfo} kind does. */
  static Action action(int handleKind) {
    return switch (handleKind) {
      case MethodHandleInfo.REF_getStatic -> Action.READ;
      case MethodHandleInfo.REF_putStatic -> Action.WRITE;
      case MethodHandleInfo.REF_newInvokeSpecial -> Action.CREATE;
      default -> Action.CALL;
    };
  }

  private void addConstant(int index, Set<Use> uses) {
    switch (pool.tag(index)) {
      // A class literal counts too, since a library may be given it to make objects of.
      case ConstantPool.CLASS -> uses.add(new Use(Action.CREATE, pool.className(index), "", ""));
      case ConstantPool.METHOD_HANDLE ->
          uses.add(member(action(pool.handleKind(index)), pool.handleTarget(index)));
      case ConstantPool.DYNAMIC, ConstantPool.INVOKE_DYNAMIC ->
          bootstraps.get(pool.first(index)).forEach(constant -> addConstant(constant, uses));
      default -> {}
    }
  }

  private Use member(Action action, int index) {
    int nameAndType = pool.second(index);
    return new Use(
        action,
        pool.className(pool.first(index)),
        pool.text(pool.first(nameAndType)),
        pool.text(pool.second(nameAndType)));
  }

  private Method readMethod(ByteBuffer in) {
    int access = in.getChar();
    String name = pool.text(in.getChar());
    String descriptor = pool.text(in.getChar());
    ByteBuffer code = ByteBuffer.allocate(0);
    Map<Integer, String> parameters = new HashMap<>();
    for (Attribute attribute : attributes(in)) {
      if (attribute.name().equals("Code")) {
        ByteBuffer content = attribute.content();
        skip(content, 4);
        code = take(content);
        skip(content, 8 * content.getChar());
        for (Attribute inner : attributes(content)) {
          if (inner.name().equals("LocalVariableTable")) {
            readParameters(inner.content(), parameters);
          }
        }
      }
    }
    return new Method(access, name, descriptor, code, parameters);
  }

  private void readParameters(ByteBuffer in, Map<Integer, String> parameters) {
    for (int count = in.getChar(); count > 0; count--) {
      int start = in.getChar();
      skip(in, 2);
      int name = in.getChar();
      skip(in, 2);
      int slot = in.getChar();
      if (start == 0) {
        parameters.put(slot, pool.text(name));
      }
    }
  }

  private void readBootstraps(ByteBuffer in) {
    for (int count = in.getChar(); count > 0; count--) {
      List<Integer> constants = new ArrayList<>();
      constants.add((int) in.getChar());
      for (int arguments = in.getChar(); arguments > 0; arguments--) {
        constants.add((int) in.getChar());
      }
      bootstraps.add(constants);
    }
  }

  private List<Attribute> attributes(ByteBuffer in) {
    List<Attribute> attributes = new ArrayList<>();
    for (int count = in.getChar(); count > 0; count--) {
      attributes.add(new Attribute(pool.text(in.getChar()), take(in)));
    }
    return attributes;
  }

  /** Reads a length, and returns that many bytes. */
  private static ByteBuffer take(ByteBuffer in) {
    int length = in.getInt();
    ByteBuffer content = in.slice(in.position(), length);
    skip(in, length);
    return content;
  }

  private static void skip(ByteBuffer in, int count) {
    in.position(in.position() + count);
  }
}
