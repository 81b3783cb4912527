package headroom.spark;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

/** Reflection on Spark. Whatever is not as expected is a reason to decline. */
final class Internals {
  private Internals() {}

  /** Finds a private field, also under the longer name that scalac gives one that closures use. */
  static Field field(Class<?> owner, String name, Class<?> type) {
    for (Field field : owner.getDeclaredFields()) {
      boolean named = field.getName().equals(name) || field.getName().endsWith("$$" + name);
      if (named && field.getType() == type) {
        field.setAccessible(true);
        return field;
      }
    }
    throw differs(owner, "has no field " + name + " of type " + type.getSimpleName());
  }

  static <T> T get(Field field, Object owner, Class<T> type) {
    try {
      return type.cast(field.get(owner));
    } catch (IllegalAccessException e) {
      throw new Declined("cannot read " + field, e);
    }
  }

  static void set(Field field, Object owner, Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new Declined("cannot write " + field, e);
    }
  }

  static <T> void copyFields(Class<T> type, T from, T to) {
    for (Field field : type.getDeclaredFields()) {
      if (!Modifier.isStatic(field.getModifiers())) {
        field.setAccessible(true);
        set(field, to, get(field, from, Object.class));
      }
    }
  }

  /** Finds a field that holds a Scala {@code Seq}, which is another type in 2.13 than in 2.12. */
  static Field seqField(Class<?> owner, String name) {
    boolean scala212 = scala.util.Properties.versionNumberString().startsWith("2.12.");
    return field(
        owner, name, scala212 ? scala.collection.Seq.class : scala.collection.immutable.Seq.class);
  }

  static void prepend(Field seq, Object owner, Object element) {
    scala.collection.Seq<?> elements = get(seq, owner, scala.collection.Seq.class);
    set(seq, owner, elements.toList().$colon$colon(element));
  }

  /**
   * Checks that each public method of a class overrides one of its parent's, in one overload at
   * least. Where Spark has changed a signature, ours would otherwise just never be called.
   */
  static void checkOverrides(Class<?> type) {
    Set<String> idle = new TreeSet<>();
    Set<String> overriding = new HashSet<>();
    for (Method method : type.getDeclaredMethods()) {
      if (Modifier.isPublic(method.getModifiers()) && !method.isSynthetic()) {
        (overrides(method, type.getSuperclass()) ? overriding : idle).add(method.getName());
      }
    }
    idle.removeAll(overriding);
    if (!idle.isEmpty()) {
      throw differs(type.getSuperclass(), "has changed or dropped " + String.join(", ", idle));
    }
  }

  static boolean overrides(Method method, Class<?> parent) {
    return Arrays.stream(parent.getMethods())
        .anyMatch(
            theirs ->
                theirs.getName().equals(method.getName())
                    && theirs.getReturnType() == method.getReturnType()
                    && Arrays.equals(theirs.getParameterTypes(), method.getParameterTypes()));
  }

  private static Declined differs(Class<?> type, String how) {
    return new Declined("this Spark's internals differ: " + type.getName() + " " + how);
  }
}
