/** What a scheduler or an environment implements. Later releases only add to it. */
@NullMarked
package dev.berth.spi;

import org.jspecify.annotations.NullMarked;
