/** Which files of a project git ignores, so that a sync leaves them out. */
package dev.berth.internal.gitignore;
