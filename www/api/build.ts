/** A hash of the engine and the scripts, which the bundler fills in. Files of two builds cannot work together. */
declare const STAMP: string;

export const build = STAMP;
