// Both hosts supply these to a TUI plugin, so they are no dependencies of ours.
declare module "solid-js";
declare module "@opentui/solid";
