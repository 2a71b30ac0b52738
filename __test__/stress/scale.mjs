// How long the long runs are.

const SCALE = Number(process.env.STRESS_SCALE ?? 1);
if (!(SCALE > 0 && SCALE <= 100)) throw new Error(`STRESS_SCALE is "${process.env.STRESS_SCALE}". Give a number above 0 and up to 100, such as 0.1.`);

/** `count` times STRESS_SCALE, and no fewer than `least`. */
export const scaled = (count, least = 1) => Math.max(least, Math.round(count * SCALE));
