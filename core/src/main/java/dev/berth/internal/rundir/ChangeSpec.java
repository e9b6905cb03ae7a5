package dev.berth.internal.rundir;

import java.util.List;
import java.util.Map;

/**
 * What {@code change.json} holds: the shapes with which some points of a sweep run again.
 *
 * @param shapeByPoint an index into the shapes, by each point's position in the grid
 */
public record ChangeSpec(List<JobShape> shapes, Map<Integer, Integer> shapeByPoint) {}
