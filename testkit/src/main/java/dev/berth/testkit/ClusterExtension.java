package dev.berth.testkit;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** What {@link ClusterTest} and {@link Disruptive} do. */
final class ClusterExtension
    implements ExecutionCondition, BeforeEachCallback, AfterEachCallback, ParameterResolver {

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    return Boolean.parseBoolean(System.getenv("CI")) || Docker.isAvailable()
        ? ConditionEvaluationResult.enabled("There is a Docker engine, or there has to be.")
        : ConditionEvaluationResult.disabled(Docker.MISSING);
  }

  // A constructor then gets the cluster of the method that its instance is made for.
  @Override
  public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
    return ExtensionContextScope.TEST_METHOD;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    cluster(context);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (isDisruptive(context)) {
      TestCluster cluster = TestCluster.disruptible();
      cluster.faults().restore();
      cluster.hosts().control(ClusterContainers.LOGIN, "empty_queues");
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == TestCluster.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return cluster(context);
  }

  private static TestCluster cluster(ExtensionContext context) {
    return isDisruptive(context) ? TestCluster.disruptible() : TestCluster.shared();
  }

  private static boolean isDisruptive(ExtensionContext context) {
    return AnnotationSupport.isAnnotated(context.getElement(), Disruptive.class)
        || context.getParent().filter(ClusterExtension::isDisruptive).isPresent();
  }
}
