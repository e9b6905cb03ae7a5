/** Which files of a project git ignores, so that a sync leaves them out. */
@NullMarked
package dev.berth.internal.gitignore;

import org.jspecify.annotations.NullMarked;
