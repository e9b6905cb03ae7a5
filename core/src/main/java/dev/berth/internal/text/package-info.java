/** The decoding of users' files. It uses nothing else of Berth, so every package may use it. */
@NullMarked
package dev.berth.internal.text;

import org.jspecify.annotations.NullMarked;
