// The TUI half: what a server plugin cannot see or show by itself. OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`.
import { PLUGIN_ID } from "./rpc.js";
import { tui } from "./tui1.js";
import { setup } from "./tui2.js";

export default { id: PLUGIN_ID, tui, setup };
