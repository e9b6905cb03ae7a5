/** Building environments, and the bash that enters one and starts a command. */
@NullMarked
package dev.berth.internal.environment;

import org.jspecify.annotations.NullMarked;
