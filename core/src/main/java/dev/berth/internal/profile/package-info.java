/** The profile file, its keys, and the rules that it sets for a site. */
package dev.berth.internal.profile;
