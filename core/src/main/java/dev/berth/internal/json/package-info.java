/** Specs and results as JSON, in the format that docs/json.md describes. */
package dev.berth.internal.json;
