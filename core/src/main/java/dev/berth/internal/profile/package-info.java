/** The profile file, its keys, and the rules that it sets for a site. */
@NullMarked
package dev.berth.internal.profile;

import org.jspecify.annotations.NullMarked;
